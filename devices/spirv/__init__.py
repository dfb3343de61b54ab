"""What runs SPIR-V without a driver: an interpreter of binaries, and the `llvm` path's code."""

"""MLIR's SPIR-V dialect: its toolchain, its lowering paths, and readers of what they make."""

"""The SPIR-V family: modules in MLIR's `spirv` dialect, and their way through its paths."""

"""The SPIR-V family: MLIR modules, lowered down four paths."""

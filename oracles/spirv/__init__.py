"""The questions that are asked of a SPIR-V case, and their order."""

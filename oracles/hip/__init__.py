"""The questions that are asked of a HIP case, and their order."""

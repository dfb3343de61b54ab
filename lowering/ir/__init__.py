"""Read the textual LLVM IR that the front ends write."""

"""The families of instructions: how the operands of each are read, and its results written."""

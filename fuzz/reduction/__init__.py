"""Shrink a failing program, and name the cause of its failure."""

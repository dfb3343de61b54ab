"""Shrink a failing program."""

"""Shrink a generated HIP program. Each pass has a file, and `edits` applies what they offer."""

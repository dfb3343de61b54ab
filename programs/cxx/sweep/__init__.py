"""Every image builtin with every immediate, and the load and sample intrinsics as plain IR."""

"""Toolchains, the lowering paths, and readers of what they emit."""

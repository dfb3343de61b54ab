"""Generators, the reducer, and the jobs that drive the layers below."""

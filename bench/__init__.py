"""Benchmarks. Each module has `measure(quick)`, which gives rows of a label and a figure."""

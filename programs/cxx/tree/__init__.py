"""The tree of a generated HIP program: its types, its nodes, their values and their layout."""

"""The tree of a generated HIP program: its types, its nodes, and how to walk and rebuild it."""

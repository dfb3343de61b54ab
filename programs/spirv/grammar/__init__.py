"""Draw valid, terminating, fully defined modules, in which any type can meet any operation."""

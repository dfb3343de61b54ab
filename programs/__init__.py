"""Each family's programs: tree, grammar, printer, inputs and shrinking edits. It runs no tool."""

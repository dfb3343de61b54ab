"""One module for each question that is asked of a pair of lowerings."""

"""Things that run a binary, and the texture unit that they share."""

"""The `run` command: hand out seeds, and store what the workers find."""

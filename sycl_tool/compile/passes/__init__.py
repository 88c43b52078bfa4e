"""From options to the command of each pass."""

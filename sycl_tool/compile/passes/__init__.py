"""Turns a command's options into the command of each pass."""

"""Holds the code that depends on DPC++'s internals: its jobs, output and run time."""

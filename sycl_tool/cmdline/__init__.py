"""Turns a GCC-style command line into a typed command."""

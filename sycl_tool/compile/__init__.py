"""Compiles one source file into a fat object."""

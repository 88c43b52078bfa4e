"""Finds, probes and installs compilers."""

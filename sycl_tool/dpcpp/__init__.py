"""Reads DPC++'s jobs and text, lays out its run time, and holds our headers in front of its own."""

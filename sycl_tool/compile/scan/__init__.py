"""Learns from the preprocessor what a source needs, before any pass runs."""

"""The names and layouts that host and device must share."""

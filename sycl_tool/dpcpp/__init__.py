"""All that depends on the version of DPC++: its jobs, its text, and our headers before its own."""

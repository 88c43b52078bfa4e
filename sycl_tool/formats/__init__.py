"""File formats: bytes in, values out. Nothing here starts a process."""

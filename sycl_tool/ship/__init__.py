"""Makes programs, libraries and wheels that run where there is no toolchain."""

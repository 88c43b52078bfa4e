"""SYCL for any C++ project. The Python modules are private; docs/reference.md is the interface."""

# Every cache key holds it, so raise it whenever a release changes what the cache stores.
__version__ = "0.4.0"

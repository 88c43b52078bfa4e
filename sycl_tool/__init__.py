"""SYCL for any C++ project. The Python modules are private; docs/reference.md is the interface."""

__version__ = "0.2.0"

"""Precompiles what a source really begins with, in its own order.

`prelude` has the preprocessor show a source up to its include of SYCL. `prefix` cuts that at each
include on the way there. `checker` proves that a prefix can be read ahead of the source without
changing anything, and `header` decides which one is worth precompiling.
"""

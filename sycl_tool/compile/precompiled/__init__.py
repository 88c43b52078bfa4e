"""Precompiles the headers that a source begins with, in the source's own order.

`prelude` preprocesses a source up to its include of SYCL. `prefix` cuts that output at
each include that leads to SYCL. `checker` proves that a prefix can be read ahead of the
source without changing anything, `choice` decides which one is worth precompiling, and
`header` makes it.
"""

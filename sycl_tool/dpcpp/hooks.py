"""Locates sycl-tool's own headers, which come before DPC++'s on the include path."""

from sycl_tool import files

OVERLAY = files.PACKAGE / "dpcpp/include"

"""Where our headers are, which stand in front of DPC++'s own."""

from sycl_tool import files

OVERLAY = files.PACKAGE / "dpcpp/include"

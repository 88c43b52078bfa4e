import pytest

from sycl_tool.errors import SyclToolError
from sycl_tool.formats import elf
from sycl_tool.link import omitted_kernels

from made_links import group_of
from support import part


def test_a_kernel_that_an_image_lacks_is_an_error_unless_the_device_cannot_run_it(monkeypatch):
    group, image = group_of(part("k", "Absent", target="spir64_x86_64")), elf.empty_object()
    monkeypatch.setattr(omitted_kernels, "_unfit", lambda *_: ["Absent"])
    assert b"Absent" in omitted_kernels.accounted_for(None, group, image)
    monkeypatch.setattr(omitted_kernels, "_unfit", lambda *_: [])
    with pytest.raises(SyclToolError, match="though the device can run them"):
        omitted_kernels.accounted_for(None, group, image)

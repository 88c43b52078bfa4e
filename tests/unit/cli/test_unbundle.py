from pathlib import Path

import pytest

from sycl_tool.errors import SyclToolError
from sycl_tool.formats.fat import Binary

from replay import STEPS


def test_unbundle_writes_the_device_code_and_the_host_code(sycl_tool):
    device, host = map(Path, sycl_tool("unbundle libk.a -o parts").split())
    assert device.read_bytes() == (STEPS / "device.bc").read_bytes()
    assert Binary.at(host).parts == []
    with pytest.raises(SyclToolError, match="app is already linked"):
        sycl_tool("unbundle app -o parts")

from pathlib import Path

import pytest

from sycl_tool.errors import SyclToolError
from sycl_tool.formats import fat
from sycl_tool.formats.parts import Part
from sycl_tool.formats.symbols import DeviceSymbol, Linkage, Role
from sycl_tool.formats.target import Target
from sycl_tool.link import device_side
from sycl_tool.link.sycl_images import GroupImage

from made_links import group_of, selected
from replay import STEPS
from support import part


def test_a_device_variable_that_nothing_defines_is_refused():
    user = part("k", "K")
    user.symbols.append(DeviceSymbol("counter", Linkage.UNDEFINED, Role.VARIABLE))
    with pytest.raises(SyclToolError, match="nothing defines counter"):
        device_side._audited(group_of(user), GroupImage(Path("image"), []), {}, selected())


def test_device_code_of_another_language_is_refused(tools):
    hip = Part(Target("hip", "amdgcn-amd-amdhsa"), (STEPS / "device.bc").read_bytes(), "hip.o")
    Path("hip.o").write_bytes(fat.carrier([hip]))
    with pytest.raises(SyclToolError, match="holds hip device code"):
        tools.drive("hip.o -o app")

import shutil
import zipfile
from pathlib import Path

import pytest

from sycl_tool.errors import SyclToolError
from sycl_tool.formats import dynamic
from sycl_tool.ship import wheel

from replay import linked
from support import write


def test_a_wheel_requires_intels_wheels_and_finds_them_from_site_packages(devices, run_time):
    module = linked("k.so", run_time / "libsycl.so.8", "-rpath", run_time)
    write({"tree/k-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: k\n\nText"})
    shutil.move(module, "tree")
    assert "intel-sycl-rt~=2025.3.2" in wheel._repair(Path("k.whl"), Path("tree"), "")
    assert dynamic.read(Path("tree/k.so")).search_path == ["$ORIGIN/../..", "$ORIGIN/k.libs"]
    lines = Path("tree/k-1.dist-info/METADATA").read_text().splitlines()
    assert lines[1] == "Requires-Dist: intel-sycl-rt~=2025.3.2"


def test_a_damaged_wheel_is_named(tools):
    zipfile.ZipFile("k-1-py3-none-any.whl", "w").close()
    with pytest.raises(SyclToolError, match=r"cannot unpack the wheel k-1-py3-none-any.whl"):
        wheel.bundle([Path("k-1-py3-none-any.whl")], Path("dist"), "")


def test_a_wheel_may_hold_an_image_for_another_machine(devices, run_time):
    module = Path(linked("k.so", run_time / "libsycl.so.8", "-rpath", run_time))
    write({"tree/k-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: k\n"})
    for_amd = module.read_bytes()[:18] + b"\xe0\0" + module.read_bytes()[20:]
    Path("tree/k.hsaco").write_bytes(for_amd)
    shutil.move(module, "tree")
    assert wheel._repair(Path("k.whl"), Path("tree"), "")
    assert Path("tree/k.hsaco").read_bytes() == for_amd

import shutil
from pathlib import Path

import pytest

from sycl_tool import settings
from sycl_tool.errors import SyclToolError
from sycl_tool.formats import dynamic
from sycl_tool.ship import folder

from support import write


def bundle(*files, cpu_device=False):
    return folder.bundle(files, Path("dist"), settings.load().compiler, cpu_device=cpu_device)


def test_a_bundle_holds_what_is_needed_or_opened_and_keeps_other_projects_private(app):
    report = bundle(app, cpu_device=True)
    held = Path("dist", folder.MANIFEST).read_text().split()
    wanted = "bin/app lib/libown.so lib/libur_adapter_opencl.so.0 lib/private/libhwloc.so.15"
    assert {*wanted.split(), "lib/private/libintelocl.so"} < set(held)
    assert dynamic.read(Path("dist/bin/app")).search_path == ["$ORIGIN/../lib"]
    assert "  intel: Intel's terms for DPC++" in report


def test_a_bundle_that_would_not_work_leaves_no_folder(app, devices):
    devices.clear()
    with pytest.raises(SyclToolError, match="does not find its CPU device"):
        bundle(app, cpu_device=True)
    assert not Path("dist").exists()


def test_what_cannot_be_bundled_is_named(app):
    with pytest.raises(SyclToolError, match=r"libown.so has no SYCL"):
        bundle(Path("own/libown.so"))
    write({"dist/notes.txt": ""})
    with pytest.raises(SyclToolError, match=r"other files, such as notes.txt"):
        bundle(app)
    shutil.rmtree("own")
    with pytest.raises(SyclToolError, match=r"app needs libown.so, which was not found"):
        bundle(app)

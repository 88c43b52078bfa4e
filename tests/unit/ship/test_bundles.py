"""What goes into a bundle or a wheel, with a run time of empty libraries."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest

from sycl_tool import process, settings
from sycl_tool.dpcpp import adapters, runtime_layout
from sycl_tool.errors import SyclToolError
from sycl_tool.formats import dynamic
from sycl_tool.ship import diagnosis, folder, readiness, wheel
from sycl_tool.toolchain.dpcpp import Dpcpp

from replay import linked
from support import write

LOADER = ["-pie", "-dynamic-linker", "/lib64/ld-linux-x86-64.so.2"]
TABLE = "--defsym=urGetDeviceProcAddrTable=0"


@pytest.fixture
def devices(tools, run_time, monkeypatch):
    """The devices that the run time will say it has."""
    found, answer = ["opencl:cpu"], tools.run

    def run(command, *arguments, **options):
        if not any(str(word).endswith("load_probe.py") for word in command):
            return answer(command, *arguments, **options)
        said = json.dumps({"devices": found, "parts": [], "errors": []})
        return process.Result(command, 0, said.encode(), b"")

    monkeypatch.setattr(process, "run", run)
    linked(run_time / "libur_adapter_opencl.so.0", TABLE, linked(run_time / "libhwloc.so.15"))
    linked(run_time / "intel-ocl-cpu/libintelocl.so")
    write({"licensing/terms.txt": "terms"}, tools.prefix)
    return found


@pytest.fixture
def app(tools, devices):
    own = linked("own/libown.so").absolute()
    tools.drive("-fsycl -c launches.cpp")
    options = f"-Wl,{','.join(LOADER)},-rpath,{own.parent},-u,x,--no-as-needed"
    tools.drive(f"launches.o {options} {own} {tools.prefix}/lib/libsycl.so -o app")
    return Path("app")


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


def test_a_diagnosis_compares_a_files_images_with_the_devices(app, devices):
    assert "The spir64 images of app have a device" in diagnosis.diagnose(app)
    devices[:] = ["cuda:gpu"]
    with pytest.raises(SyclToolError, match=r"no image for the devices here \(cuda:gpu\)"):
        diagnosis.diagnose(app)
    devices.clear()
    with pytest.raises(SyclToolError, match="It has no CPU device"):
        diagnosis.diagnose(app)


def test_a_target_is_said_to_compile_link_and_run_apart(tools, devices):
    tools.fail("-fsycl-link", "-fsycl-targets=intel_gpu_pvc", saying="ocloc: not found")
    toolchain, names = Dpcpp.at(tools.prefix), ["spir64", "intel_gpu_pvc", "nvidia_gpu_sm_80"]
    runtime_layout.lay_out(toolchain)
    cpu, intel, nvidia = dict(readiness.of_targets(toolchain, settings.load(), names)).values()
    assert cpu == "compiles; links; can run here"
    assert intel.startswith("compiles; does not link (it needs an ocloc")
    assert nvidia.startswith("compiles; links; cannot run here: the run time has no CUDA adapter")


def test_an_adapter_is_added_only_if_it_fits_and_then_reaches_programs(tools, devices):
    toolchain, name = Dpcpp.at(tools.prefix), "libur_adapter_cuda.so.0"
    assert [runtime_layout.lay_out(toolchain), runtime_layout.lay_out(toolchain)] == [True, False]
    with pytest.raises(SyclToolError, match="is not an adapter"):
        adapters.add(toolchain, linked(name))
    with pytest.raises(SyclToolError, match="it has the function urGetNewProcAddrTable"):
        adapters.add(toolchain, linked(name, TABLE, TABLE.replace("Device", "New")))
    adapters.add(toolchain, linked(name, TABLE))
    assert runtime_layout.lay_out(toolchain)
    assert adapters.is_in(toolchain.runtime, "cuda")


def test_a_wheel_may_hold_an_image_for_another_machine(devices, run_time):
    module = Path(linked("k.so", run_time / "libsycl.so.8", "-rpath", run_time))
    write({"tree/k-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: k\n"})
    for_amd = module.read_bytes()[:18] + b"\xe0\0" + module.read_bytes()[20:]
    Path("tree/k.hsaco").write_bytes(for_amd)
    shutil.move(module, "tree")
    assert wheel._repair(Path("k.whl"), Path("tree"), "")
    assert Path("tree/k.hsaco").read_bytes() == for_amd

"""Says whether a linked file finds a device for its images, by loading its run time."""

import json
import os
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sycl_tool import files, process
from sycl_tool.dpcpp import installer_layout, opencl, runtime_layout
from sycl_tool.errors import SyclToolError
from sycl_tool.formats import dynamic
from sycl_tool.ship import devices, needed_libraries

# A process has one of each, and the run time must make do with it. Each needs only those before it.
_SHARED = (
    "libgcc_s.so.1", "libstdc++.so.6", "libz.so.1", "libOpenCL.so.1", "libtbb.so.12",
    "libhwloc.so.15", "libumf.so.0", "libumf.so.1",
)  # fmt: skip
_LISTED = re.compile(r"^\t(.+?) => (.+?)(?: \(0x\w+\))?$", re.MULTILINE)
_REPAIR = "Run `sycl-tool install`, which repairs its toolchain, and link again."


class Loaded(NamedTuple):
    """What a process gets that loads a file and asks SYCL for its devices."""

    # Each library's path, by the name that asks for it.
    libraries: dict[str, str]
    # The folder of libsycl.
    folder: Path
    # The kinds of device that it finds, such as opencl:cpu.
    devices: list[str]
    # The adapters and the CPU device, and the loader's error for each that does not load.
    parts: list[str]
    errors: list[list[str]]


def load(path: Path, *, bare: bool = False) -> Loaded:
    """Loads a file's run time in a new process.

    With `bare`, no variable is set, as on another machine.
    """
    variables = {**dict.fromkeys(os.environ if bare else ()), "LANGUAGE": "C"}
    file = dynamic.read(path)
    listing = process.run([shutil.which("ldd") or "ldd", str(path.absolute())], variables)
    loaded = dict(_LISTED.findall(listing.output))
    if missing := [name for name, place in loaded.items() if place == "not found"]:
        raise SyclToolError(
            f"{path} does not load: {missing[0]}: cannot open shared object file. That library has "
            "moved or is on another machine. Link again, or ship it with `sycl-tool bundle`."
        )
    if versions := re.search(r".*version `.*' not found.*", listing.output + listing.messages):
        raise SyclToolError(f"{path} does not load: {versions[0]}\nLink it on an older system.")
    sycl = next((place for name, place in loaded.items() if runtime_layout.is_sycl(name)), None)
    sycl = str(path.absolute()) if runtime_layout.is_sycl(path.name) else sycl
    if not sycl:
        raise SyclToolError(f"{path} has no SYCL. If it opens a SYCL plugin, name that instead.")
    if not file.is_program:
        # Whatever opens a library has mostly loaded the system's libstdc++ by then.
        system = needed_libraries.system_libraries()
        loaded |= {name: str(system[name]) for name in _SHARED[:3] if name in system}
    earlier = [loaded[name] for name in _SHARED if name in loaded]
    if not bare and (device := installer_layout.cpu_device_named_in(path)):
        variables["OCL_ICD_FILENAMES"] = os.environ.get("OCL_ICD_FILENAMES", device)
    probe = [sys.executable, "-I", "-S", str(files.PACKAGE / "ship/load_probe.py"), sycl, *earlier]
    said = process.run(probe, variables).check("loading the run time").output
    return Loaded(loaded, Path(sycl).parent, **json.loads(said.splitlines()[-1]))


def diagnose(path: Path) -> str:
    """Returns a report of the devices that a linked file finds for its images.

    It raises an error with the causes if there is no device, or none that fits the images.
    """
    found = load(path)
    own = (
        Path(place)
        for name, place in found.libraries.items()
        if not runtime_layout.is_systems(name)
    )
    holders = [path, *(library for library in own if not runtime_layout.is_intels(library.name))]
    rows, stranded = [], []
    for holder in holders:
        targets = devices.targets_in(holder)
        obstacles = [devices.obstacle(t.machine, found.devices, found.folder) for t in targets]
        for target, obstacle in zip(targets, obstacles, strict=True):
            verdict = f"cannot run here: {obstacle}" if obstacle else "have a device of their kind"
            rows.append(f"\n  The {target.name} images of {holder.name} {verdict}.")
        stranded += [holder] if targets and all(obstacles) else []
    where = f"with the run time in {found.folder}"
    if not found.devices:
        causes = "".join(f"\n  {c}" for c in _causes(found.parts, found.errors, found.libraries))
        raise SyclToolError(f"{path} finds no device, {where}:{causes}{''.join(rows)}")
    listed = ", ".join(dict.fromkeys(found.devices))
    if stranded:
        raise SyclToolError(
            f"{stranded[0]} has no image for the devices here ({listed}), {where}:{''.join(rows)}"
            "\nInstall the device, driver or adapter named above, or compile it for spir64 too."
        )
    return f"{path} finds a device ({listed}), {where}{''.join(rows)}"


def _causes(parts: list[str], errors: list[list[str]], loaded: dict[str, str]) -> Iterator[str]:
    for part, error in errors:
        yield f"{os.path.basename(part)} does not load: {error}"
    if errors:
        yield f"{_REPAIR} With another toolchain, load a newer copy of that library first."
    selector = os.environ.get("ONEAPI_DEVICE_SELECTOR")
    if selector:
        yield f"ONEAPI_DEVICE_SELECTOR is {selector!r}. Unset it, or name a device that is here."
    if any(" " in part for part in parts) and not errors:
        yield "Intel's own CPU device fails in a folder with a space in its path. Move it."
    if not any(part.endswith(opencl.CPU_DEVICE) for part in parts):
        yield "It has no CPU device, and no GPU's driver answers. Bundle it with --cpu-device."
    elif not errors and not selector:
        loader = loaded.get("libOpenCL.so.1", "in this process")
        yield f"The OpenCL loader ({loader}) does not know the CPU device. {_REPAIR}"

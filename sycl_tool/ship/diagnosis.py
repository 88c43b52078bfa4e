"""Says why a linked file finds no device, by loading the run time as that file would."""

import json
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from sycl_tool import files, process
from sycl_tool.dpcpp import opencl, runtime
from sycl_tool.errors import SyclToolError
from sycl_tool.formats import dynamic
from sycl_tool.ship import libraries

# A process has one of each, and the run time must make do with it. Each needs only those before it.
_SHARED = ("libgcc_s.so.1", "libstdc++.so.6", "libz.so.1", "libOpenCL.so.1", "libtbb.so.12")
_LISTED = re.compile(r"^\t(.+?) => (.+?)(?: \(0x\w+\))?$", re.MULTILINE)
_REPAIR = "Run `sycl-tool install`, which repairs its toolchain, and link again."


def diagnose(path: Path) -> str:
    """Returns what is well, or raises what is not."""
    file = dynamic.read(path)
    listing = process.run(["ldd", str(path.absolute())], {"LANGUAGE": "C"})
    loaded = dict(_LISTED.findall(listing.output))
    if missing := [name for name, place in loaded.items() if place == "not found"]:
        raise SyclToolError(
            f"{path} does not load: {missing[0]}: cannot open shared object file. That library has "
            "moved or is on another machine. Link again, or ship it with `sycl-tool bundle`."
        )
    if versions := re.search(r".*version `.*' not found.*", listing.output + listing.messages):
        raise SyclToolError(f"{path} does not load: {versions[0]}\nLink it on an older system.")
    sycl = next((place for name, place in loaded.items() if runtime.is_sycl(name)), None)
    if not sycl:
        raise SyclToolError(f"{path} has no SYCL. If it opens a SYCL plugin, name that instead.")
    if not file.is_program:
        # Whatever opens a library has mostly loaded the system's libstdc++ by then.
        system = libraries.system_libraries()
        loaded |= {name: str(system[name]) for name in _SHARED[:3] if name in system}
    earlier = [loaded[name] for name in _SHARED if name in loaded]
    probe = [sys.executable, "-I", "-S", str(files.PACKAGE / "ship/load_probe.py"), sycl, *earlier]
    report = json.loads(process.run(probe).check("loading the run time").output.splitlines()[-1])
    if report["platforms"]:
        return f"{path} finds a device, with the run time in {os.path.dirname(sycl)}"
    causes = "\n".join(f"  {cause}" for cause in _causes(report["parts"], report["errors"], loaded))
    raise SyclToolError(
        f"{path} finds no device, with the run time in {os.path.dirname(sycl)}:\n{causes}"
    )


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

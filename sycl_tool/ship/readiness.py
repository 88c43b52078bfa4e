"""Tries, for each target, whether code compiles, links and could run on this machine."""

import tempfile
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from sycl_tool import jobserver, process
from sycl_tool.errors import SyclToolError
from sycl_tool.settings import Settings
from sycl_tool.ship import devices, diagnosis
from sycl_tool.toolchain import gpu_tools, probe, targets
from sycl_tool.toolchain.dpcpp import Dpcpp

# A kernel that needs no header, and so compiles in a moment.
_SOURCE = """\
template <class Name, class F> [[clang::sycl_kernel]] void launch(const F &f) { f(); }
void use(int *out) { launch<class Name>([=] { *out = 1; }); }
"""
_MACHINES = {"intel_gpu_": "spir64_gen", "nvidia_gpu_": "nvptx64", "amd_gpu_": "amdgcn"}
_OCLOC = "it needs an ocloc that knows this GPU, from Intel's GPU driver"


def of_targets(dpcpp: Dpcpp, settings: Settings, names: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Yields each target's name, and a line that says how far it gets."""
    found = diagnosis.load(dpcpp.runtime / "libsycl.so")
    wanted = list(dict.fromkeys(names))
    tasks = [partial(_build, dpcpp, name, settings.device_flags) for name in wanted]
    for name, built in zip(wanted, jobserver.run_all(tasks, settings.jobs), strict=True):
        machine = next((m for p, m in _MACHINES.items() if name.startswith(p)), name.split("-")[0])
        obstacle = devices.obstacle(machine, found.devices, found.folder)
        yield name, f"{built}; " + (f"cannot run here: {obstacle}" if obstacle else "can run here")


def _build(dpcpp: Dpcpp, name: str, flags: Iterable[str]) -> str:
    words = ["-fsycl", "-w", targets.OLD_DRIVER, *targets.options_for(dpcpp, [name]), *flags]
    command = [str(dpcpp.compiler), *words, *gpu_tools.options_for(dpcpp, words)]
    with tempfile.TemporaryDirectory(prefix="sycl-doctor-") as folder:
        source, compiled = Path(folder, "kernel.cpp"), f"{folder}/kernel.o"
        source.write_text(_SOURCE)
        result = process.run([*command, "-c", str(source), "-o", compiled])
        if result.code:
            return f"does not compile, and so does not link ({_cause(result)})"
        command += ["-fsycl-link", compiled, "-o", f"{folder}/image.o"]
        try:
            gpu_tools.require_fitting_cuda(process.run([*command, "-###"]).messages)
        except SyclToolError as error:
            return f"compiles; does not link ({error})"
        result = process.run(command)
    return f"compiles; does not link ({_cause(result)})" if result.code else "compiles; links"


def _cause(result: process.Result) -> str:
    said = result.output + result.messages
    if "ocloc" in said or "gen compiler" in said:
        return _OCLOC
    first = next(iter(probe.driver_errors(said)), said.strip().partition("\n")[0])
    return gpu_tools.hint(said).strip(" .") or first

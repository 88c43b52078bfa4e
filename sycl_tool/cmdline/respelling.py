"""Spells Intel's options as g++ does, and DPC++'s newer ones as its older driver does."""

import re

from sycl_tool.cmdline.command import Command, Option, parse_options
from sycl_tool.cmdline.table import FOR_PROCESSOR, Route
from sycl_tool.errors import OwnLimitError

MS_VISIBILITY = "-fvisibility-ms-compat"
_FOR_GCC = {
    "-fiopenmp": "-fopenmp",
    "-qopenmp": "-fopenmp",
    "-qopenmp-simd": "-fopenmp-simd",
    "-qno-openmp": "-fno-openmp",
}
# The other processors have one name in both.
_MARCH = {
    "host": "native", "sse2": "x86-64", "sse3": "nocona", "ssse3": "core2", "sse4.1": "core2",
    "sse4.2": "nehalem", "avx": "sandybridge", "avx2": "haswell", "avx512": "x86-64-v4",
    "core-avx512": "skylake-avx512",
    "common-avx512": "x86-64-v4", "atom-ssse3": "bonnell", "atom-sse4.2": "silvermont",
    "amberlake": "skylake", "coffeelake": "skylake", "kabylake": "skylake",
    "whiskeylake": "skylake",
}  # fmt: skip
_FOR_DRIVER = {
    "--offload-device-only": ["-fsycl-device-only"],
    "--offload-host-only": ["-fsycl-host-only"],
    "--offload-host-device": [],
    # Files that share no device code are linked apart in any case.
    "-fno-sycl-rdc": [],
    "-fno-gpu-rdc": [],
}
# From --offload-arch to the CPU back end's -march.
_CPUS = {
    "corei7": "sse4.2", "corei7-avx": "avx", "core-avx2": "avx2", "skylake-avx512": "avx512",
    "westmere": "wsm", "sandybridge": "snb", "ivybridge": "ivyb", "broadwell": "bdw",
    "coffeelake": "cfl", "alderlake": "adl", "skylake": "skylake", "skx": "skx",
    "cascadelake": "clk", "icelake-client": "icl", "icelake-server": "icx",
    "sapphirerapids": "spr", "graniterapids": "gnr",
}  # fmt: skip
_CPU = "spir64_x86_64"
_FAMILIES = {"nvidia_gpu_": "nvptx64", "amd_gpu_": "amdgcn", "intel_gpu_": "spir64_gen"}

# Intel's own drivers accept these as they are.
_OTHER_LIBRARIES = ("-qactypes", "-qdaal", "-qipp")


def has_intels(command: Command) -> bool:
    return command.has(FOR_PROCESSOR, *_FOR_GCC, *_OTHER_LIBRARIES) or bool(
        command.routed(Route.LIBRARY)
    )


def for_gcc(command: Command) -> Command:
    """Respells Intel's own options for a host compiler that is not Intel's."""
    _leave_to_dpcpp(command.named(*_OTHER_LIBRARIES))

    def respelled(option: Option) -> list[str] | None:
        if option.name == FOR_PROCESSOR:
            name = option.words[0].removeprefix("-x").lower().replace("_", "-")
            return [f"-march={_MARCH.get(name, name)}", *(["-msse4.1"] if name == "sse4.1" else [])]
        return [_FOR_GCC[option.name]] if option.name in _FOR_GCC else None

    return command.respelled(respelled)


def with_visible_vtables(command: Command) -> Command:
    """Replaces -fvisibility-ms-compat.

    Clang exports vtables under it, which g++ can do only by exporting everything.
    """
    wider = ["-fvisibility=default", "-fvisibility-inlines-hidden"]
    return command.respelled(lambda option: wider if option.name == MS_VISIBILITY else None)


def for_sycl(command: Command) -> Command:
    _leave_to_dpcpp(
        [o for o in command.routed(Route.WHOLE_COMMAND) if o.name not in _OTHER_LIBRARIES]
    )

    def respelled(option: Option) -> list[str] | None:
        if option.name == "--offload-targets=":
            return [f"-fsycl-targets={option.value}"]
        if option.name == "-Xoffload-linker":
            triple = option.words[0].removeprefix(option.name).lstrip("-=")
            return [f"-Xsycl-target-linker={triple}".rstrip("="), option.value]
        return _FOR_DRIVER.get(option.name)

    if command.sycl:
        command = command.with_own_openmp()
    return _with_architectures(command.respelled(respelled))


def _with_architectures(command: Command) -> Command:
    if not (given := command.named("--offload-arch=")):
        return command
    targets, words = [], []
    for name in (name for option in given for name in option.value.split(",")):
        if name == "native":
            _leave_to_dpcpp(given)
        if name in _CPUS:
            words += [f"-Xsycl-target-backend={_CPU}", f"-march={_CPUS[name]}"]
        targets.append(_CPU if name in _CPUS else _gpu(name))
    # A triple beside them only says whose the architectures are.
    said = tuple(t for start, t in _FAMILIES.items() if any(n.startswith(start) for n in targets))
    others = [name for name in command.settings().targets if not name.startswith(said)]
    words.append(f"-fsycl-targets={','.join(others + targets)}")
    rest = command.without("-fsycl-targets=", "--offload-arch=")
    return rest._replace(options=(*rest.options, *parse_options(words)))


def _gpu(name: str) -> str:
    if re.match("sm_|gfx", name):
        return ("nvidia_gpu_" if name.startswith("sm_") else "amd_gpu_") + name
    return f"intel_gpu_{name.replace('-', '_')}"


def _leave_to_dpcpp(options: list[Option]) -> None:
    if options:
        raise OwnLimitError(f"only DPC++ itself can act on {options[0].words[0]}")

"""Hands a command to DPC++'s own driver, where only a limit of sycl-tool's would stop it."""

from sycl_tool.cmdline.command import Command, Stage, words_of
from sycl_tool.errors import StrictHostError
from sycl_tool.reasons import SWITCHES, Why
from sycl_tool.settings import Settings
from sycl_tool.toolchain.dpcpp import Dpcpp, rpath

_OURS = ("-fsycl-host-compiler=", "-fsycl-host-compiler-options=", "-ccc-gcc-name", *SWITCHES)
# Its objects for link-time optimization could be linked by nothing else.
_LTO = ("-flto", "-ffat-lto-objects")
_MATH_MODELS = ("-fp-model", "-ffp-model", "-ffast-math", "-Ofast")


def announce(cause: object, settings: Settings) -> None:
    note = f"{cause}, so DPC++'s own driver does this work, without sycl-tool's checks."
    if settings.strict_host:
        raise StrictHostError(note)
    Why.OWN_LIMIT.tell(note)


def command_for(command: Command, settings: Settings, dpcpp: Dpcpp) -> list[str]:
    """Returns the command for DPC++'s own driver, with sycl-tool's settings as options."""
    words = words_of(command.without(*_OURS, *_LTO).options)
    first = ["-fPIE", "-Qunused-arguments", "-Wno-unknown-warning-option"]
    if not any(word.startswith(_MATH_MODELS) for word in words):
        first += ["-fp-model=precise", "-Wno-overriding-option"]
    if command.sycl:
        first += ["-fsycl", *(w for flag in settings.device_flags for w in ("-Xarch_device", flag))]
    if command.sycl and settings.targets and not command.has("-fsycl-targets="):
        first.append(f"-fsycl-targets={','.join(settings.targets)}")
    last = rpath(dpcpp.runtime) if command.stage is Stage.LINK else []
    return [str(dpcpp.compiler), *first, *words, *last]

"""Chooses the targets for -fsycl-targets=native, from the devices that DPC++ lists here."""

import os
import re
import shutil
from collections.abc import Callable, Collection
from functools import cache
from typing import NamedTuple

from sycl_tool import process
from sycl_tool.cmdline.command import Command
from sycl_tool.reasons import Why
from sycl_tool.toolchain import targets
from sycl_tool.toolchain.dpcpp import Dpcpp

NAME = "native"
_CPU = "spir64_x86_64"
_FIELD = re.compile(r"^ +(Type|Name|Architecture) *: (.*)$", re.MULTILINE)


class Device(NamedTuple):
    kind: str
    name: str
    architecture: str


class Choice(NamedTuple):
    targets: tuple[str, ...]
    devices: tuple[str, ...]

    def __str__(self) -> str:
        reason = (
            f"for {' and '.join(self.devices)}" if self.devices else "since no device was found"
        )
        return f"the target native means {','.join(self.targets)}, {reason}."


def devices_in(listing: str) -> list[Device]:
    """Reads the output of `sycl-ls --verbose`."""
    found = []
    for text in listing.split("Device [#")[1:]:
        # The next platform has a name too, so the first of each field counts.
        fields = dict(reversed(_FIELD.findall(text)))
        found.append(Device(*(fields.get(f, "").strip() for f in ("Type", "Name", "Architecture"))))
    return found


def choice_for(devices: Collection[Device], buildable: Collection[str]) -> Choice:
    """A device that cannot be built for ahead of time gets the target that any device compiles."""
    chosen = []
    for device in devices:
        target = _CPU if device.kind == "cpu" else device.architecture
        chosen.append(target if target in buildable else targets.DEFAULT)
    names = dict.fromkeys(device.name for device in devices)
    return Choice(tuple(sorted(set(chosen))) or (targets.DEFAULT,), tuple(names))


@cache
def choose(dpcpp: Dpcpp) -> Choice:
    lister = dpcpp.tool("sycl-ls")
    listing = process.run([lister, "--verbose"]).output if os.path.exists(lister) else ""
    devices = devices_in(listing)
    buildable = [_CPU] if os.path.exists(dpcpp.tool("opencl-aot")) else []
    if gpus := {device.architecture for device in devices if device.kind == "gpu"}:
        known = gpus.intersection(targets.known(dpcpp))
        buildable += [gpu for gpu in known if not gpu.startswith("intel_") or _ocloc_knows(gpu)]
    return choice_for(devices, buildable)


def _ocloc_knows(target: str) -> bool:
    name = target.removeprefix("intel_gpu_").replace("_", "-")
    return bool(shutil.which("ocloc")) and not process.run(["ocloc", "ids", name]).code


def resolved(command: Command, dpcpp: Callable[[], Dpcpp]) -> Command:
    """Returns the command with the chosen targets in place of the word, so that keys hold them."""
    settings = command.settings()
    if NAME not in settings.targets:
        return command
    chosen = settings.native or _announced(dpcpp())
    names = ",".join(replaced(settings.targets, chosen))
    if command.has("-fsycl-targets="):
        option = [f"-fsycl-targets={names}"]
        return command.respelled(lambda o: option if o.name == "-fsycl-targets=" else None)
    return command._replace(given={**command.given, "TARGETS": names})


def replaced(names: Collection[str], chosen: Collection[str]) -> list[str]:
    found: list[str] = []
    for name in names:
        found += chosen if name == NAME else [name]
    return list(dict.fromkeys(found))


@cache
def _announced(dpcpp: Dpcpp) -> tuple[str, ...]:
    Why.NATIVE.tell(choose(dpcpp))
    return choose(dpcpp).targets

"""Reads what include/sycl_tool/launches.hpp leaves in a host object."""

import re
from typing import NamedTuple

from sycl_tool.errors import FormatError
from sycl_tool.formats import dwarf_types, finished_images
from sycl_tool.formats.elf import Elf
from sycl_tool.formats.layouts import Type
from sycl_tool.toolchain.demangle import demangle

_OURS = "_ZN11__sycl_tool12_GLOBAL__N_1"
_KEYED = re.compile(_OURS + r"5keyedILy(\d+)E")
_KEPT = _OURS + "4keptI"
_LAUNCHED = re.compile(r"launched<(\d+)\w*, (\d+)\w*, (\d+)\w*, ")
_SHOWN = re.compile(r".*?::keyed<\d+ull, (.*?) ?>::mark")


class Launch(NamedTuple):
    key: int
    # Hashes of the device's name that it was compiled with, and of DPC++'s own name for it.
    bound: int
    stable: int
    # Whether it was looked up by its key, since the header does not spell its name.
    is_keyed: bool
    # If so, the type that names it, as C++. Empty if that cannot be demangled.
    name: str
    object: Type


class Launches(NamedTuple):
    made: list[Launch]
    # Types that SYCL asked about, and that no hook saw launched.
    only_asked: list[str]
    # The kernels' names among the object's strings.
    named: set[str]
    # The types of device_global variables and specialization constants.
    globals: list[Type]


def read(elf: Elf) -> Launches:
    symbols = [symbol.name for symbol in elf.symbols() if symbol.name.startswith(_OURS)]
    keyed = {int(match[1]): name for name in symbols if (match := _KEYED.match(name))}
    texts = demangle(keyed.values())
    shown = {key: _SHOWN.match(texts[name]) for key, name in keyed.items()}
    names = {key: match[1] if match else "" for key, match in shown.items()}
    count = sum(name.startswith(_KEPT) for name in symbols)
    made = []
    for found in dwarf_types.classes_in(elf, "__sycl_tool", "launched<") if count else ():
        numbers = _LAUNCHED.match(found.name)
        if numbers and found.parts:
            key, bound, stable = map(int, numbers.groups())
            name, kernel = names.get(key, ""), found.parts[0].type
            made.append(Launch(key, bound, stable, key in names, name, kernel))
    if len(made) != count:
        raise FormatError("its debug information does not show every launch")
    variables = [launch.object for launch in made if not launch.bound]
    made = [launch for launch in made if launch.bound]
    launched = {launch.key for launch in made}
    only_asked = [name for key, name in names.items() if key not in launched]
    return Launches(made, only_asked, finished_images.kernel_strings(elf), variables)

"""Finds out what each kernel needs of a device, in the words of DPC++'s image properties."""

import os
import string
import struct
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from sycl_tool.dpcpp.device_link import as_bitcode
from sycl_tool.formats.image_table import REQUIREMENTS
from sycl_tool.formats.parts import Part
from sycl_tool.workspace import Workspace

# The numbers of sycl::aspect are part of the run time's interface.
_ASPECTS = {5: "fp16", 6: "fp64", 28: "atomic64"}
_DIGITS = string.ascii_uppercase + string.ascii_lowercase + string.digits + "+/"
_LENGTH_SIZE = 8


class Needs(NamedTuple):
    aspects: list[str]
    sub_group_size: int | None
    work_group_size: list[int] | None


def from_properties(values: Mapping[str, int | bytes]) -> Needs:
    def numbers(name: str, code: str) -> list[int]:
        value = values.get(name, b"")
        if isinstance(value, int):
            return [value]
        whole = len(value) - len(value) % struct.calcsize(code)
        return [number for (number,) in struct.iter_unpack(code, value[_LENGTH_SIZE:whole])]

    aspects = [_ASPECTS.get(number, f"aspect {number}") for number in numbers("aspects", "<I")]
    sizes = numbers("reqd_work_group_size_uint64_t", "<Q") or numbers("reqd_work_group_size", "<I")
    dimensions = next(iter(numbers("work_group_num_dim", "<I")), len(sizes))
    sub_group = next(iter(numbers("reqd_sub_group_size", "<I")), None)
    # They are stored from the fastest dimension on, and SYCL writes that one last.
    return Needs(aspects, sub_group, sizes[:dimensions][::-1] or None)


def of_part(workspace: Workspace, part: Part) -> dict[str, tuple[int, Needs]]:
    """Returns for each kernel the size of its bitcode, with all that it calls, and its needs."""
    module = as_bitcode(workspace, part)
    table = module.with_name("kernels.table")
    command = [workspace.dpcpp.tool("sycl-post-link"), "-split=kernel", "-properties", "-symbols"]
    workspace.run([*command, str(module), "-o", str(table)]).check("sycl-post-link")
    found = {}
    for row in os.fsdecode(table.read_bytes()).splitlines()[1:]:
        code, properties, symbols = map(Path, row.rsplit("|", 2))
        needs = from_properties(_requirements(os.fsdecode(properties.read_bytes())))
        for name in os.fsdecode(symbols.read_bytes()).split():
            found[name] = code.stat().st_size, needs
    return found


def _requirements(text: str) -> dict[str, int | bytes]:
    rows = text.partition(f"[{REQUIREMENTS}]\n")[2].partition("[")[0].splitlines()
    found: dict[str, int | bytes] = {}
    for name, _, typed in (row.partition("=") for row in rows):
        kind, _, value = typed.partition("|")
        found[name] = int(value) if kind == "1" else _decoded(value)
    return found


def _decoded(text: str) -> bytes:
    """Decodes base 64 that has its lowest bits first. Standard decoders expect the highest."""
    number = sum(_DIGITS.index(digit) << 6 * index for index, digit in enumerate(text))
    return number.to_bytes(len(text), "little")[: len(text) * 6 // 8]

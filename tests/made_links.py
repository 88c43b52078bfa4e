"""Inputs for the decisions of a link, made without a compiler."""

from sycl_tool.formats import elf
from sycl_tool.formats.fat import Binary
from sycl_tool.formats.inputs import Input
from sycl_tool.formats.view import View
from sycl_tool.link import groups, linkers
from sycl_tool.link.device_options import Chooser
from sycl_tool.link.resolve import resolve
from sycl_tool.link.selection import Selection

CPU = "spir64_x86_64"


def binary(held, *sections):
    view = View.of_bytes(
        elf.with_sections(elf.empty_object(), [elf.NewSection(s, b"") for s in sections])
    )
    made = Binary.open(Input(held.origin, None, view))
    vars(made).update(
        parts=[held], notes=[held.note] if held.note else [], host_definitions=[held.origin]
    )
    vars(made)["listed_device_symbols"] = set(held.defines)
    return made


def chosen(taken, spare=(), shared=()):
    return Selection(
        [*map(binary, taken)], [*map(binary, spare)], [*shared], {}, [], linkers.GNU_LD
    )


def grouped(*taken, spare=()):
    (resolution,) = resolve(chosen(taken, spare), [])
    return groups.split(resolution, Chooser([], [], str, bool), exports=False)


def selected(*taken, shared=()):
    return Selection([*taken], [], [*shared], {}, [], linkers.GNU_LD)


def group_of(held):
    return groups.Group(held.target, [groups.Member(held, {})], held.target.name, [])

"""The rows of `sycl-tool inspect --kernels`: one for each kernel of a file."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from sycl_tool import settings
from sycl_tool.dpcpp import requirements
from sycl_tool.dpcpp.requirements import Needs
from sycl_tool.dpcpp.short_names import short_name
from sycl_tool.errors import SyclToolError
from sycl_tool.formats import elf, image_table, inputs, kernel_code, kernel_tags, notes
from sycl_tool.formats.fat import Binary
from sycl_tool.formats.kernel_code import KernelCode
from sycl_tool.formats.target import SYCL
from sycl_tool.toolchain.demangle import demangle
from sycl_tool.toolchain.host_compiler import Compiler
from sycl_tool.workspace import Workspace, open_workspace

Row = dict[str, Any]
# A kernel's symbol, its target, its code there and its needs, if those are known.
_Found = tuple[str, str, KernelCode, Needs | None]


def rows(path: str) -> list[Row]:
    found = []
    with open_workspace(settings.load(), Compiler(("g++",))) as workspace:
        for item in inputs.open_inputs(path):
            if item.member is None or item.view.head(4) == elf.MAGIC:
                with inputs.reading(item.label):
                    found += _rows_of(workspace, Binary.open(item))
    return found


def _rows_of(workspace: Workspace, binary: Binary) -> list[Row]:
    is_object = binary.elf.type == elf.ET_REL
    kernels = list(_in_parts(workspace, binary) if is_object else _in_images(binary))
    launches = {name: launch for note in binary.notes for name, launch in note.launches.items()}
    shown = demangle(symbol for symbol, *_ in kernels)
    by_symbol: dict[str, Row] = {}
    for symbol, target, code, needs in kernels:
        launch = launches.get(notes.digest(kernel_tags.as_compiled(symbol)))
        name, file, line = launch or (short_name(shown[symbol]), "", 0)
        place = {"file": file or None, "line": line or None, "member": binary.input.member}
        row = {"name": name, "symbol": symbol, **place, "needs": needs and needs._asdict()}
        targets = by_symbol.setdefault(symbol, {**row, "targets": []})["targets"]
        targets.append({"target": target, **code._asdict()})
    return list(by_symbol.values())


def _in_parts(workspace: Workspace, binary: Binary) -> Iterator[_Found]:
    for part in binary.parts:
        described = {}
        with suppress(SyclToolError):  # Without DPC++, the names and targets are still known.
            if part.kernels and part.target.language == SYCL:
                described = requirements.of_part(workspace, part)
        for symbol in part.kernels:
            size, needs = described.get(symbol, (None, None))
            yield symbol, part.target.name, KernelCode(size), needs


def _in_images(binary: Binary) -> Iterator[_Found]:
    listed = binary.listed_device_symbols
    for image in image_table.images(binary.elf):
        code, needs = kernel_code.read(image.data), requirements.from_properties(image.requirements)
        # A back end may add kernels of its own, and an image may list plain functions.
        is_kernel = (n for n in image.kernels if n.startswith("_ZTS") or "__sycl_kernel_" in n)
        for symbol in (name for name in is_kernel if not listed or name in listed):
            yield symbol, image.target.name, code.get(symbol, KernelCode()), needs


def table(found: list[Row]) -> Iterator[str]:
    cells = [["kernel", "launch", "size", "needs", "GPU resources"]]
    for row in sorted(found, key=lambda row: -max(t["size"] or 0 for t in row["targets"])):
        place = ":".join(str(value) for value in (row["file"], row["line"]) if value)
        sizes = ", ".join(f"{t['target']} {t['size'] or '?'}" for t in row["targets"])
        resources = "; ".join(filter(None, map(_resources, row["targets"])))
        cells.append([row["name"], place or row["member"] or "?", sizes, _needs(row), resources])
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    if not any(row[-1] for row in cells[1:]):
        cells[0][-1] = ""
    for line in cells:
        yield "  ".join(map(str.ljust, line, widths)).rstrip()


def _needs(row: Row) -> str:
    if not (needs := row["needs"]):
        return "?"
    words = list(needs["aspects"])
    if needs["sub_group_size"]:
        words.append(f"sub-group size {needs['sub_group_size']}")
    if needs["work_group_size"]:
        words.append(f"work-group size {'x'.join(map(str, needs['work_group_size']))}")
    return ", ".join(words) or "-"


def _resources(target: Row) -> str:
    if target["registers"] is None:
        return ""
    return (
        f"{target['target']}: {target['registers']} registers, {target['spills']} bytes spilled, "
        f"{target['local_memory']} bytes of local memory"
    )

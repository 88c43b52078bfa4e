"""Write out each device part and the host part of an object, or of an archive's members."""

import os
from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path

from sycl_tool import files
from sycl_tool.errors import SyclToolError
from sycl_tool.formats import elf, fat, inputs, parts
from sycl_tool.formats.fat import Binary

EXAMPLE = "sycl-tool unbundle libblur.a -o parts"
_SUFFIXES = {parts.BITCODE: ".bc", parts.SPIRV: ".spv", parts.ELF: ".o"}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE")
    parser.add_argument("-o", dest="folder", required=True, type=Path, metavar="DIR")


def run(arguments: Namespace) -> None:
    pieces = []
    for item in inputs.open_inputs(arguments.file):
        if item.member is not None and item.view.head(4) != elf.MAGIC:
            continue
        binary = Binary.open(item)
        if binary.elf.type != elf.ET_REL:
            raise SyclToolError(f"{item.label} is already linked. Name an object or an archive.")
        stem = _plain(Path(item.member or item.path).stem)
        with inputs.reading(item.label):
            for part in binary.parts:
                name = f"{stem}-{_plain(part.target.bundle_id)}"
                pieces.append((name, _SUFFIXES[part.encoding], part.data))
            pieces.append((f"{stem}-host", ".o", fat.host_part(binary)))
    arguments.folder.mkdir(parents=True, exist_ok=True)
    totals, seen = Counter(name for name, _, _ in pieces), Counter[str]()
    for name, suffix, data in pieces:
        seen[name] += 1
        number = f".{seen[name]:0{len(str(totals[name]))}}" if totals[name] > 1 else ""
        path = arguments.folder / f"{name}{number}{suffix}"
        files.check_output(str(path), [arguments.file])
        files.write(path, data)
        print(path)


def _plain(name: str) -> str:
    """Returns a safe file name.

    A name from inside a file must not lead out of the folder, or be too long for it.
    """
    return os.fsdecode(os.fsencode(name.replace("/", "_").replace("\0", "_"))[:100])

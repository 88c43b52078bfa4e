"""Reads what a linked file asks of the dynamic loader. No compile or link imports this."""

from pathlib import Path
from typing import NamedTuple

from elftools.common.exceptions import ELFError
from elftools.elf.dynamic import DynamicSegment
from elftools.elf.elffile import ELFFile
from elftools.elf.enums import ENUM_E_MACHINE, ENUM_E_TYPE

from sycl_tool.errors import DamagedFileError, SyclToolError
from sycl_tool.formats import elf


class Dynamic(NamedTuple):
    path: Path
    is_program: bool
    soname: str
    needed: list[str]
    # The folders of its rpath as they are written, with any $ORIGIN.
    search_path: list[str]
    # Whether that is an RPATH, which serves the libraries below this file too.
    is_inherited: bool

    def folders(self, origin: Path | None = None) -> list[Path]:
        here = str(origin or self.path.parent)
        expanded = (e.replace("${ORIGIN}", here).replace("$ORIGIN", here) for e in self.search_path)
        return [Path(entry) for entry in expanded if entry]


def is_elf(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(elf.MAGIC)) == elf.MAGIC


def is_linked_for_host(path: Path) -> bool:
    """Says whether a file is a program or library for x86-64, and no object or GPU's image."""
    with path.open("rb") as file:
        head = file.read(20)
    kind, machine = (int.from_bytes(head[at : at + 2], "little") for at in (16, 18))
    is_linked = kind in (ENUM_E_TYPE["ET_EXEC"], ENUM_E_TYPE["ET_DYN"])
    return head.startswith(elf.MAGIC_64) and is_linked and machine == ENUM_E_MACHINE["EM_X86_64"]


def read(path: Path) -> Dynamic:
    if not is_elf(path):
        raise SyclToolError(
            f"{path} is not an ELF file. Name a program, a shared library or a wheel."
        )
    try:
        with path.open("rb") as file:
            parsed = ELFFile(file)
            segments = list(parsed.iter_segments())
            if parsed["e_machine"] != "EM_X86_64" or parsed["e_type"] == "ET_REL":
                raise SyclToolError(f"{path} is not a linked file for x86-64. Link it first.")
            if any(s["p_offset"] + s["p_filesz"] > path.stat().st_size for s in segments):
                raise DamagedFileError(str(path), "it is cut short")
            tags = []
            for segment in segments:
                if isinstance(segment, DynamicSegment):
                    tags += segment.iter_tags()
    except (ELFError, ValueError, OverflowError, AssertionError) as error:
        raise DamagedFileError(str(path), f"it is corrupt ({error})") from None

    def values(name: str) -> list[str]:
        return [getattr(tag, name) for tag in tags if hasattr(tag, name)]

    soname = "".join(values("soname"))
    return Dynamic(
        path,
        not soname and any(segment["p_type"] == "PT_INTERP" for segment in segments),
        soname,
        values("needed"),
        [entry for text in values("runpath") or values("rpath") for entry in text.split(":")],
        not values("runpath"),
    )

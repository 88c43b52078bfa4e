"""Handles a precompiled header that the project asks for, which only g++'s host pass can read.

A trailer after g++'s own data names the header, since the device pass needs its text. It also has a
digest of that text, so that the two passes never read different versions.
"""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sycl_tool import disk_cache
from sycl_tool.cmdline.command import Command, Option, parse_options
from sycl_tool.compile.passes.commands import Pass
from sycl_tool.compile.passes.precompiled import Precompiled
from sycl_tool.compile.scan.scan import Origin, Scan, real_path
from sycl_tool.compile.unit import Unit
from sycl_tool.formats.preprocessed import File

_MAGIC = b"sycl-tool header 1\n"
_LENGTH_SIZE = 8
_ABOUT_THE_FILE = ("#pragma once", "#pragma GCC system_header", "#include")


class Trailer(NamedTuple):
    header: str
    # It is "" if no precompiled form comes before the trailer.
    digest: str
    read: list[str]

    def as_bytes(self) -> bytes:
        text = json.dumps(self).encode()
        return text + len(text).to_bytes(_LENGTH_SIZE, "little") + _MAGIC


def trailer_for(scan: Scan, read: list[str], *, is_precompiled: bool) -> Trailer:
    """`scan` is that of the command which precompiles the header."""
    # CMake compiles an empty source, and names the header with -include.
    is_empty = not any(text.text.strip() for text in scan.tree.own_texts if text.is_source)
    header = (is_empty and _first_header(scan)) or scan.tree
    digest = _digest(scan, scan.tree.walk()) if is_precompiled else ""
    return Trailer(os.path.abspath(header.path), digest, [*map(os.path.abspath, read)])


def with_texts(command: Command) -> Command:
    """Names each header that the command would find only in its precompiled form, as Meson's do."""
    options: list[Option] = []
    for option in command.options:
        trailer = _trailer(option.value) if option.name == "-include-pch" else None
        if option.name == "-include":
            places = list(_places(command, option.value))
            if not any(map(os.path.exists, places)):
                trailer = next(filter(None, (_trailer(f"{path}.gch") for path in places)), None)
        options += parse_options(["-include", trailer.header]) if trailer else [option]
    return command._replace(options=tuple(options))


def for_pass(scan: Scan, run: Pass, unit: Unit) -> Precompiled | None:
    """Returns the precompiled form of the header that the source begins with, if it is current."""
    if not run.kind.reads_projects_header or not (first := _first_header(scan)):
        return None
    named = unit.command.values("-include")[:1]
    for path in (*(place for name in named for place in _places(unit.command, name)), first.path):
        trailer = _trailer(f"{path}.gch")
        if trailer and trailer.digest == _digest(scan, first.walk()):
            given = next((o for o in run.preprocessor if o.name == "-include"), None)
            # The first -include may name a system header, and then this one is not the first.
            is_given = given and os.path.basename(given.value) == os.path.basename(first.path)
            # g++ takes a precompiled header only as the very first, and ours would come earlier.
            if is_given or (not given and scan.means_the_same_after(first.path, unit.source)):
                read = trailer.read if unit.lists_system_headers else _own_files(first)
                return Precompiled(Path(path), ["-include", path], read, given, is_ours=False)
    return None


def _own_files(header: File) -> list[str]:
    return [file.path.removeprefix("./") for file in header.walk() if not file.is_system]


def _first_header(scan: Scan) -> File | None:
    return next((file for file in scan.files_of(Origin.USER) if file is not scan.tree), None)


def _places(command: Command, name: str) -> Iterator[str]:
    yield name
    for folder in (*command.values("-iquote"), *command.values("-I"), *command.values("-isystem")):
        yield os.path.join(folder, name)


def _numbered_lines(file: File) -> list[str]:
    lines = []
    for text in file.own_texts:
        for number, line in text.lines() if text.is_source else ():
            if not line.startswith(_ABOUT_THE_FILE):
                # __FILE__ is spelled as the file was reached.
                lines.append(f"{number} {line}".replace(f'"{file.path}"', ""))
    return lines


def _digest(scan: Scan, files: Iterable[File]) -> str:
    passes, lines = scan.passes, []
    for file in files:
        own = _numbered_lines(file) if scan.origins.get(file) is Origin.USER else []
        if own:
            lines += [real_path(file.path), *own]
    edited = passes.edited_headers and passes.edited_headers.texts
    return disk_cache.key(
        disk_cache.digest([os.fsencode("\n".join(lines))]), edited, passes.plan.identity
    )


def _trailer(path: str) -> Trailer | None:
    with suppress(OSError, ValueError, TypeError), open(path, "rb") as file:
        end = file.seek(-len(_MAGIC) - _LENGTH_SIZE, os.SEEK_END)
        length = int.from_bytes(file.read(_LENGTH_SIZE), "little")
        if file.read() == _MAGIC:
            file.seek(end - length)
            return Trailer(*json.loads(file.read(length)))
    return None

"""Finds the licence texts of the files that a bundle takes from the toolchain."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from sycl_tool.toolchain.dpcpp import OWN_FOLDER, Dpcpp

_IS_TEXT = re.compile(r"licen[cs]|copying|third-party|eula", re.IGNORECASE)
_INTELS = "intel"


class Licence(NamedTuple):
    # The name of the package that it covers.
    name: str
    title: str
    texts: list[Path]


def of(toolchain: Dpcpp, sources: Iterable[Path]) -> list[Licence]:
    taken = {source.resolve() for source in sources}
    kept = toolchain.prefix / OWN_FOLDER / "licences"
    places = [
        toolchain.prefix / "licensing",
        *toolchain.prefix.glob("share/doc/compiler/licensing"),
    ]
    for component in toolchain.components:
        if any(source.is_relative_to(component.resolve()) for source in taken):
            places += [component / "licensing", *component.glob("share/doc/*/licensing")]
    found = [Licence(_INTELS, "Intel's terms for DPC++", [*_texts(*places)])]
    if any(source.name.startswith("libmkl") for source in taken):
        texts = _texts(kept / "mkl", toolchain.prefix / "share/doc/mkl/licensing")
        found.append(Licence("mkl", "Intel's terms for oneMKL", [*texts]))
    for record in sorted(toolchain.prefix.glob("conda-meta/*.json")):
        package = json.loads(record.read_bytes())
        paths = [toolchain.prefix / name for name in package["files"]]
        if not package["name"].startswith((_INTELS, "dpcpp")) and not taken.isdisjoint(paths):
            own = [path for path in paths if _IS_TEXT.search(path.name) and path.is_file()]
            own = own or [*_texts(kept / package["name"])]
            found.append(Licence(package["name"], package.get("license", "unknown"), own))
    return found


def _texts(*folders: Path) -> Iterator[Path]:
    for folder in folders:
        yield from filter(Path.is_file, sorted(folder.rglob("*")))

"""Keeps what is known of one library's headers, and chooses those that a file needs."""

import json
import os
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sycl_tool import disk_cache, files
from sycl_tool.dpcpp.header_index.indexed import Library
from sycl_tool.dpcpp.header_index.rules import Rule, needed
from sycl_tool.toolchain import dpcpp
from sycl_tool.workspace import Workspace

_FORMAT = 2
_FILE = "index.json"


class Choice(NamedTuple):
    unneeded: set[str]
    # What the other headers may name of SYCL.
    words: set[str]


class Index(NamedTuple):
    library: Library
    # The toolchain's folder of headers, and the one that has their skeletons under the same names.
    include: Path
    skeletons: Path
    # For each header that the top one may include, those that it includes itself. It is empty if
    # the survey has failed.
    includes: Mapping[str, Sequence[str]]
    # The headers that every file needs.
    core: frozenset[str]
    # The JSON of `_Details`, which a file that does not include the library need not parse.
    details: bytes

    def choose(self, words: set[str], macros: Iterable[str], named: Iterable[str]) -> Choice:
        """Tells which headers cannot matter to a file.

        The file has these words, sets these macros, and includes these headers by name.
        """
        details = _Details(*json.loads(self.details))
        # Under such a macro, a header may declare what the index has not seen.
        start = {header for macro in macros for header in details.testers.get(macro, ())}
        start |= self.core | (self.includes.keys() & named)
        possible = (Rule(*rule) for rule in details.rules if words.issuperset(rule[1]))
        found = needed(possible, self.includes, start)
        brought = set[str]().union(*(details.words.get(header, ()) for header in found))
        return Choice(self.includes.keys() - found, brought)

    def name_of(self, path: str) -> str:
        """Returns the name of the header whose skeleton is at this path, or ""."""
        return path.partition(f"/{self.skeletons.name}/")[2]


class _Details(NamedTuple):
    rules: list[Rule]
    # For a macro, the headers outside the core that test it.
    testers: dict[str, list[str]]
    words: dict[str, list[str]]


def of(workspace: Workspace, library: Library, *, make: bool = True) -> Index | None:
    """Returns the index of one of the toolchain's libraries, which the first caller makes.

    It is None if the toolchain lacks the library, if DPC++ cannot list its headers, or if there is
    nowhere to keep it.
    """
    found = workspace.dpcpp
    folders = (found.include, *(component / "include" for component in found.components))
    include = next((folder for folder in folders if (folder / library.top).exists()), None)
    index = include and _stored_or_made(workspace, library, include, make=make)
    return index if index and index.includes else None


def _stored_or_made(
    workspace: Workspace, library: Library, include: Path, *, make: bool
) -> Index | None:
    places = _places(workspace, library)
    for folder in places:
        if stored := _stored(library, include, folder):
            return stored
    for folder in places if make else ():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            with workspace.cache.lock(folder, wait=True):
                stored = _stored(library, include, folder)
                return stored or _store(workspace, library, include, folder)
    return None


def _places(workspace: Workspace, library: Library) -> list[Path]:
    """It is kept outside the cache if possible, since a file's object depends on having it."""
    found, name = workspace.dpcpp, disk_cache.key(str(workspace.dpcpp.prefix), library.top)
    places = [found.prefix / dpcpp.OWN_FOLDER] if found.is_laid_out else []
    places.append(dpcpp.installs_folder().parent)
    places += [workspace.cache.root] if workspace.cache.enabled else []
    return [place / "indexes" / name for place in places]


def _stored(library: Library, include: Path, folder: Path) -> Index | None:
    with suppress(OSError, ValueError, TypeError):
        seal, headers, details = (folder / _FILE).read_bytes().split(b"\n")
        includes, core = json.loads(headers)
        index = Index(library, include, folder, includes, frozenset(core), details)
        if seal == _seal(index, headers):
            return index
    return None


def _seal(index: Index, headers: bytes) -> bytes:
    """Changes with the headers, and with any damage. It outlasts a copy that keeps the times."""
    include, folder, names = str(index.include), str(index.skeletons), sorted(index.includes)
    originals = (os.stat(f"{include}/{name}") for name in (index.library.top, *names))
    states = [(status.st_size, int(status.st_mtime)) for status in originals]
    sizes = [os.path.getsize(f"{folder}/{name}") for name in names]
    # A survey that has failed is tried again in the next hour.
    hour = None if names else time.time() // 3600
    digest = disk_cache.digest([headers, index.details])
    return disk_cache.key(_FORMAT, include, states, sizes, hour, digest).encode()


def _store(workspace: Workspace, library: Library, include: Path, folder: Path) -> Index:
    # It runs once for each toolchain.
    from sycl_tool.dpcpp.header_index import skeletons, survey

    (folder / _FILE).touch()  # Do not survey the headers for a folder that cannot be written.
    made = skeletons.below(include, library)
    for name, skeleton in made.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        files.write(folder / name, os.fsencode(skeleton.text))
    includes = {name: skeleton.includes for name, skeleton in made.items()}
    found = survey.of(workspace, library, include, includes)
    if not found:
        includes, found = {}, survey.Survey(set(), [], {})
    testers: dict[str, list[str]] = {}
    for name in sorted(includes.keys() - found.core):
        for macro in made[name].tested:
            testers.setdefault(macro, []).append(name)
    headers = json.dumps([includes, sorted(found.core)], sort_keys=True).encode()
    details = json.dumps(_Details(found.rules, testers, found.words), sort_keys=True).encode()
    index = Index(library, include, folder, includes, frozenset(found.core), details)
    files.write(folder / _FILE, b"\n".join([_seal(index, headers), headers, details]))
    return index

"""Keeps what is known of one toolchain's headers, and chooses those that a file needs."""

import json
import os
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sycl_tool import disk_cache, files
from sycl_tool.dpcpp.header_index import rules
from sycl_tool.dpcpp.header_index.rules import Rule
from sycl_tool.toolchain import dpcpp
from sycl_tool.workspace import Workspace

ALL = "sycl/sycl.hpp"
_FORMAT = 1
_FILE = "index.json"


class Index(NamedTuple):
    # DPC++'s folder of headers, and the one that has their skeletons under the same names.
    include: Path
    skeletons: Path
    # For each header that sycl.hpp may include, those that it includes itself.
    includes: Mapping[str, Sequence[str]]
    # The headers that every file needs.
    core: frozenset[str]
    rules: Sequence[Rule]
    # For a macro, the headers outside the core that test it.
    testers: Mapping[str, Sequence[str]]

    def unneeded(self, words: set[str], macros: Iterable[str], named: Iterable[str]) -> set[str]:
        """Returns the headers that cannot matter to a file.

        The file has these words, sets these macros, and includes these headers by name.
        """
        # Under such a macro, a header may declare what the index has not seen.
        start = {header for macro in macros for header in self.testers.get(macro, ())}
        start |= self.core | (self.includes.keys() & named)
        possible = (rule for rule in self.rules if words.issuperset(rule.words))
        return self.includes.keys() - rules.needed(possible, self.includes, start)


def of(workspace: Workspace) -> Index | None:
    """Returns the index of the toolchain, which the first caller makes.

    It is None if DPC++ cannot list its headers, or if there is nowhere to keep it.
    """
    places = _places(workspace)
    for folder in places:
        if stored := _stored(workspace, folder):
            return _loaded(workspace, folder, stored)
    for folder in places:
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            with workspace.cache.lock(folder, wait=True):
                stored = _stored(workspace, folder) or _store(workspace, folder)
            return _loaded(workspace, folder, stored)
    return None


def _places(workspace: Workspace) -> list[Path]:
    """It is kept outside the cache if possible, since a file's object depends on having it."""
    found, name = workspace.dpcpp, disk_cache.key(str(workspace.dpcpp.prefix))
    places = [found.prefix / dpcpp.OWN_FOLDER] if found.is_laid_out else []
    places.append(dpcpp.installs_folder().parent)
    places += [workspace.cache.root] if workspace.cache.enabled else []
    return [place / "indexes" / name for place in places]


class _Stored(NamedTuple):
    includes: dict[str, list[str]]
    core: list[str]
    rules: list[Rule]
    testers: dict[str, list[str]]


def _loaded(workspace: Workspace, folder: Path, stored: _Stored) -> Index | None:
    if not stored.core:
        return None
    include, core = workspace.dpcpp.include, frozenset(stored.core)
    return Index(include, folder, stored.includes, core, stored.rules, stored.testers)


def _stored(workspace: Workspace, folder: Path) -> _Stored | None:
    with suppress(OSError, ValueError, LookupError, TypeError):
        seal, _, text = (folder / _FILE).read_bytes().partition(b"\n")
        stored = _Stored(*json.loads(text))
        if seal == _seal(workspace, folder, stored, text):
            return stored._replace(rules=list(map(Rule._make, stored.rules)))
    return None


def _seal(workspace: Workspace, folder: Path, stored: _Stored, text: bytes) -> bytes:
    """Changes with the headers, and with any damage. It outlasts a copy that keeps the times."""
    include, names = str(workspace.dpcpp.include), sorted(stored.includes)
    originals = (os.stat(f"{include}/{name}") for name in (ALL, *names))
    states = [(status.st_size, int(status.st_mtime)) for status in originals]
    sizes = [os.path.getsize(f"{folder}/{name}") for name in names]
    # A survey that has failed is tried again in the next hour.
    hour = None if stored.core else time.time() // 3600
    return disk_cache.key(_FORMAT, include, states, sizes, hour, disk_cache.digest([text])).encode()


def _store(workspace: Workspace, folder: Path) -> _Stored:
    # It runs once for each toolchain.
    from sycl_tool.dpcpp.header_index import skeletons, survey

    (folder / _FILE).touch()  # Do not survey the headers for a folder that cannot be written.
    made = skeletons.below(workspace.dpcpp.include, ALL)
    for name, skeleton in made.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        files.write(folder / name, os.fsencode(skeleton.text))
    includes = {name: skeleton.includes for name, skeleton in made.items()}
    core, found = survey.core_and_rules(workspace, includes)
    testers: dict[str, list[str]] = {}
    for name in sorted(made.keys() - core):
        for macro in made[name].tested:
            testers.setdefault(macro, []).append(name)
    stored = _Stored(includes, sorted(core), found, testers)
    text = json.dumps(stored, sort_keys=True).encode()
    files.write(folder / _FILE, _seal(workspace, folder, stored, text) + b"\n" + text)
    return stored

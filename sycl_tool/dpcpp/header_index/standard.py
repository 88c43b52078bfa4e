"""Keeps skeletons of the host compiler's libstdc++, which make a scan a third faster.

Only scans read them. A scan wants the standard headers' macros and includes, and not their code.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from sycl_tool import disk_cache, files
from sycl_tool.toolchain import dpcpp
from sycl_tool.workspace import Workspace

_FORMAT = 1
_SEAL = "seal"


class Skeletons(NamedTuple):
    # The library's folders, in the order in which they are searched.
    folders: Sequence[str]
    # Each skeleton lies below this, at its header's full path.
    root: Path

    def in_place_of(self, word: str) -> str:
        return f"{self.root}{word}" if word in self.folders else word

    def with_originals(self, output: bytes) -> bytes:
        """Returns a preprocessor's output as if it had read the headers themselves."""
        # Each compiler escapes a path in its own way.
        before, name, _ = output.partition(os.fsencode(f"/{self.root.name}/"))
        spelled = before[before.rfind(b' "') :] + name
        return output.replace(spelled, b' "/') if name else output


def of(workspace: Workspace, include_folders: Sequence[str]) -> Skeletons | None:
    """Returns None for another library, or if they cannot be had at once."""
    folders = list(takewhile(_is_of_library, include_folders))
    if not any(os.path.exists(f"{folder}/bits/c++config.h") for folder in folders):
        return None
    root = dpcpp.installs_folder().parent / "indexes" / disk_cache.key(folders)
    with suppress(OSError):
        if not _is_sealed(root, folders):
            root.mkdir(parents=True, exist_ok=True)
            with workspace.cache.lock(root, wait=False) as is_ours:
                if not is_ours:
                    return None
                _store(root, folders)
        return Skeletons(folders, root)
    return None


def _is_of_library(folder: str) -> bool:
    """The library's folders come first, and the compiler's own follows them."""
    return "/c++/" in folder + "/" and not os.path.exists(f"{folder}/stddef.h")


def _is_sealed(root: Path, folders: Sequence[str]) -> bool:
    seal = _seal(_states("", folders), _states(str(root), folders))
    return files.contents(str(root / _SEAL)) == seal


def _store(root: Path, folders: Sequence[str]) -> None:
    # It runs once for each compiler.
    from sycl_tool.dpcpp.header_index import skeletons

    originals = _states("", folders)
    for path in originals:
        text = skeletons.only_directives(path, os.fsdecode(files.contents(path)))
        os.makedirs(os.path.dirname(f"{root}{path}"), exist_ok=True)
        files.write(f"{root}{path}", os.fsencode(text))
    for path in _states(str(root), folders).keys() - originals.keys():
        os.unlink(f"{root}{path}")
    files.write(root / _SEAL, _seal(originals, _states(str(root), folders)))


def _seal(*states: dict[str, int]) -> bytes:
    return disk_cache.key(_FORMAT, states).encode()


def _states(root: str, folders: Sequence[str]) -> dict[str, int]:
    """Returns the time of each file's last change, by its path below `root`."""
    outer = (f for f in folders if not any(f.startswith(f"{other}/") for other in folders))
    found = (entry for folder in outer for entry in _files_below(root + folder))
    return {entry.path[len(root) :]: entry.stat().st_ctime_ns for entry in found}


def _files_below(folder: str) -> Iterator[os.DirEntry[str]]:
    for entry in os.scandir(folder) if os.path.isdir(folder) else ():
        # People precompile bits/stdc++.h in place, and a preprocessor does not read that.
        if not entry.name.endswith(".gch"):
            yield from _files_below(entry.path) if entry.is_dir() else [entry]

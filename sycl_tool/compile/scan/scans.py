"""Scans a source as each of its passes will read it."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from threading import Lock

from sycl_tool import jobserver
from sycl_tool.compile.passes import leniency
from sycl_tool.compile.passes.commands import Passes
from sycl_tool.compile.scan import compiler_macros
from sycl_tool.compile.scan.scan import Scan
from sycl_tool.workspace import Workspace


@dataclass(frozen=True)
class Scans:
    host: Scan
    # One for each target.
    device: list[Scan]
    # The passes run in threads, and share what `unneeded` has made.
    _folders: dict[frozenset[str], Path] = field(default_factory=dict, init=False)
    _lock: Lock = field(default_factory=Lock, init=False)

    @classmethod
    def of(cls, passes: Passes, source: str) -> "Scans":
        tasks = [partial(compiler_macros.scan_for_host, passes, passes.host(), source)]
        tasks += [partial(Scan.of, passes, run, source) for run in passes.device()]
        host, *device = jobserver.run_all(tasks, passes.settings.jobs)
        if host.includes_sycl:
            host = host.with_run(leniency.with_sycls_exceptions(host.run))
        return cls(host, device)

    @classmethod
    def of_skeletons(cls, passes: Passes, source: str) -> "Scans":
        """Scans with skeletons in the place of the toolchain's headers, where it has an index."""
        scans = cls.of(passes.with_indexes(), source)
        if scans.passes.mkl_index or not scans.host.includes_mkl:
            return scans
        # The object must not depend on whether an earlier file has needed that index.
        indexed = passes.with_indexes(uses_mkl=True)
        return cls.of(indexed, source) if indexed.mkl_index else scans

    @property
    def passes(self) -> Passes:
        return self.host.passes

    @cached_property
    def words(self) -> set[str]:
        """Every pass gets the words of all, so that they read the same parts of SYCL."""
        return self.host.words.union(*(scan.words for scan in self.device))

    def unneeded(self, more_words: set[str]) -> Path:
        """Returns a folder with a skeleton for each header that cannot matter to this source."""
        words = frozenset(more_words)
        with self._lock:
            if words not in self._folders:
                self._folders[words] = _linked(self.passes.workspace, self._skeletons(more_words))
            return self._folders[words]

    def _skeletons(self, more_words: set[str]) -> dict[str, str]:
        scans = self.host, *self.device
        macros = set[str]().union(*(scan.own_macros for scan in scans))
        named = set[str]().union(*(scan.named_headers for scan in scans))
        words = self.words | more_words
        found: dict[str, str] = {}
        # What is read of oneMKL has a say in what is read of SYCL.
        for index in reversed(self.passes.indexes):
            # A project may have its own copy of a header, which then stays.
            seen = {index.name_of(file.path) for scan in scans for file in scan.origins} - {""}
            if seen:
                choice = index.choose(words, macros, named)
                found |= {name: f"{index.skeletons}/{name}" for name in choice.unneeded & seen}
                words |= choice.words
        return found


def _linked(workspace: Workspace, skeletons: Mapping[str, str]) -> Path:
    folder = workspace.folder("unneeded")
    for parent in {os.path.dirname(name) for name in skeletons}:
        os.makedirs(f"{folder}/{parent}", exist_ok=True)
    for name, skeleton in skeletons.items():
        os.symlink(skeleton, f"{folder}/{name}")
    return folder

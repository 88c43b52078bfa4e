"""Precompiles the standard library and SYCL's core, once for each set of options.

No line of the user's is in such a header. Its name is a digest of its preprocessed text, so it
cannot go stale.
"""

import json
import os
import shutil
import zlib
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from sycl_tool import disk_cache, files, process
from sycl_tool.cmdline.command import Option, words_of
from sycl_tool.cmdline.table import SEARCH_OPTIONS
from sycl_tool.compile.passes import debug, diagnostics
from sycl_tool.compile.passes.commands import Pass
from sycl_tool.compile.scan.preamble import NAME, Preamble
from sycl_tool.compile.scan.scan import Origin, Scan, real_path, written_words
from sycl_tool.compile.unit import Unit
from sycl_tool.dpcpp.hooks import OVERLAY
from sycl_tool.formats import depfile, preprocessed
from sycl_tool.formats.layouts import Place
from sycl_tool.reasons import Reason, Why

_KIND = "headers"
_ROOM_NEEDED = 300 << 20
# A header is made for a second source, or once one source is compiled this often.
_EDIT_LOOP = 3
# After a failure, every so many compiles try again.
_RETRY = 32


class Precompiled(NamedTuple):
    # The header that the precompiled form stands for, and the options that read it.
    path: Path
    options: list[str]
    # The files in it, which a depfile lacks.
    read: Sequence[str]
    # The user's option that it replaces.
    replaces: Option | None = None
    is_ours: bool = True

    def discard(self) -> None:
        if self.is_ours:
            with suppress(OSError):
                (self.path.parent / "ready").unlink()
                Path(f"{self.path}.gch").unlink()
                (self.path.parent / "failed").touch()


class _Survey(NamedTuple):
    """What the preprocessor has shown of a header."""

    digest: str
    # Every word in its files, and those of the user's macros that are among them.
    words: str
    macros: list[str]
    read: list[str]
    stamps: str
    # The standard headers' paths and definitions. A scan must show the same.
    standard: list[str]


def find_or_make(scan: Scan, run: Pass, unit: Unit, before: Preamble) -> Precompiled | Reason:
    store, place = scan.workspace.cache, Place(unit.source, 0, 0)
    if not store.enabled:
        return Why.CACHE_OFF.at(place)
    if run.kind.shows_precompiled_header and debug.is_asked_for(run.options):
        cause = "clang's debug information would show whether a header was precompiled"
        return Why.NEEDS_TEXT.at(place, cause, "nothing, or build without -g")
    if run.kind.keeps_lto and debug.optimizes_at_link(run):
        cause = "under -flto, g++ would write the precompiled header's path into the object"
        return Why.NEEDS_TEXT.at(place, cause, "nothing, or have the project precompile a header")
    try:
        header = _Header.of(scan, run, before)
        is_ready = bool(header and header.is_ready())
        store.count(_KIND, hit=is_ready)
        if not header:
            return Why.NOT_MADE.at(place)
        if not is_ready and (reason := header.make_if_due(place)):
            return reason
    except OSError as error:
        cause = f"the cache cannot be written ({error.strerror})"
        return Why.CACHE_OFF.at(place, cause, "free disk space")
    store.touch(header.folder)
    options = run.kind.precompiled_header_options(str(header.folder / NAME))
    options += ["-include", str(OVERLAY / "after_precompiled_device.hpp")] if run.device else []
    read = header.survey.read if unit.lists_system_headers else []
    return Precompiled(header.folder / NAME, options, read)


class _Header(NamedTuple):
    scan: Scan
    run: Pass
    preamble: Preamble
    survey: _Survey
    folder: Path

    @classmethod
    def of(cls, scan: Scan, run: Pass, before: Preamble) -> "_Header | None":
        store = scan.workspace.cache
        name = disk_cache.key("survey", _command(run), run.identity, os.getcwd(), before.includes)
        stored = store.get("probes", name)
        survey = _Survey(*json.loads(stored)) if stored else None
        if not (survey and _holds(survey, scan, before)):
            if not (survey := _survey(scan, run, before)):
                return None
            store.put("probes", name, json.dumps(survey).encode())
        compilers = [store.content_of(word) for word in run.identity]
        key = disk_cache.key(survey.digest, survey.macros, compilers, run.program, _options(run))
        relevant = before.only_with(set(survey.words.split()))
        return cls(scan, run, relevant, survey, store.root / _KIND / key)

    @property
    def _compiled(self) -> Path:
        return self.folder / f"{NAME}.gch"

    def is_ready(self) -> bool:
        with suppress(OSError):
            stamp, _, checksum = os.fsdecode((self.folder / "ready").read_bytes()).rpartition(" ")
            if (self.folder / NAME).read_bytes() != self.preamble.text(device=self.run.device):
                return False
            if stamp == files.stamp(self._compiled):
                return True
            # A cache that was copied or restored has other times and inodes.
            if checksum == _checksum(self._compiled):
                self._mark_ready(checksum)
                return True
        return False

    def make_if_due(self, place: Place) -> Reason | None:
        store = self.scan.workspace.cache
        self.folder.mkdir(exist_ok=True)
        asked = _appended(self.folder / "asked", disk_cache.key(os.path.abspath(place.file)))
        if len(set(asked)) == 1 and len(asked) < _EDIT_LOOP:
            return Why.FIRST_USE.at(place)
        if (self.folder / "failed").exists() and len(asked) % _RETRY:
            return Why.NOT_MADE.at(place)
        if min(shutil.disk_usage(self.folder).free, store.limit) < _ROOM_NEEDED:
            cause = f"the cache or its disk has under {_ROOM_NEEDED >> 20} MB for the header"
            return Why.CACHE_FULL.at(place, cause)
        with store.lock(self.folder, wait=False) as is_ours:
            if not is_ours:
                return Why.BEING_MADE.at(place)
            if not (self.is_ready() or self._compile()):
                (self.folder / "failed").touch()
                return Why.NOT_MADE.at(place)
            store.trim()
        return None

    def _compile(self) -> bool:
        # It has only the macros that its files name, and those must give the same text.
        alone = _survey(self.scan, self.run, self.preamble)
        if not alone or alone.digest != self.survey.digest:
            return False
        files.write(self.folder / NAME, self.preamble.text(device=self.run.device))
        with files.removed_after(self.folder / f"draft-{os.urandom(4).hex()}") as draft:
            action = [*self.run.kind.emit_precompiled_header, "-o", str(draft)]
            run = partial(_run, self.scan, self.run, self.preamble, self.folder, "precompile")
            # In a host pass, instantiating early would change the order of the object's functions.
            # A launch, as under SYCL_FALLBACK_ASSERT, can only be instantiated with the source.
            made = run([*action, "-fpch-instantiate-templates"]) if self.run.device else None
            made = run(action) if not made or made.code else made
            # A pass that read the header would not repeat a warning in it.
            is_clean = not made.code and not diagnostics.headlines(made.messages)
            if not is_clean or _stamps(self.survey.read) != self.survey.stamps:
                return False
            draft.replace(self._compiled)
        self._mark_ready(_checksum(self._compiled))
        (self.folder / "failed").unlink(missing_ok=True)
        return True

    def _mark_ready(self, checksum: str) -> None:
        files.write(self.folder / "ready", os.fsencode(f"{files.stamp(self._compiled)} {checksum}"))


def _holds(survey: _Survey, scan: Scan, before: Preamble) -> bool:
    """Says whether the preprocessor would still show what a stored survey has."""
    if _macros(before.only_with(set(survey.words.split()))) != survey.macros:
        return False
    return _stamps(survey.read) == survey.stamps and _standard(scan).issuperset(survey.standard)


def _survey(scan: Scan, run: Pass, before: Preamble) -> _Survey | None:
    folder = scan.workspace.folder("survey")
    before.written(folder, device=run.device)
    action = ["-E", "-dD", *run.kind.depfile_options(folder / "rule", system_headers=True)]
    said = _run(scan, run, before, folder, "preprocess", action)
    if said.code:
        return None
    listed = depfile.prerequisites(os.fsdecode((folder / "rule").read_bytes()))
    read = [path for path in listed if not path.endswith((NAME, "precompiled_device.hpp"))]
    seen, words = Scan(scan.passes, run, said.output, False), written_words(read)
    predefined = (text.text for text in seen.predefined)
    toolchain = [*predefined, *(file.own_output for file in seen.origins if file is not seen.tree)]
    digest = disk_cache.digest(map(os.fsencode, toolchain))
    standard = sorted(_standard(seen))
    macros = _macros(before.only_with(words))
    return _Survey(digest, " ".join(words), macros, read, _stamps(read), standard)


def _standard(scan: Scan) -> set[str]:
    """Shows which standard headers were found, and what they found with __has_include."""
    headers = [file for file in scan.files_of(Origin.STANDARD) if "/c++/" in file.path]
    text = "".join(file.own_output for file in headers)
    folders_and_names = (file.path.rpartition("/") for file in headers)
    paths = (f"{real_path(folder)}/{name}" for folder, _, name in folders_and_names)
    return {*paths, *preprocessed.macro_lines(text)}


def _run(
    scan: Scan, run: Pass, before: Preamble, folder: Path, step: str, action: list[str]
) -> process.Result:
    arguments = [*_command(run)[len(run.program) :], *map(_as_option, before.given.values())]
    arguments += ["-include", str(OVERLAY / "precompiled_device.hpp")] if run.device else []
    arguments += [*action, "-x", "c++-header", str(folder / NAME)]
    workspace = scan.workspace
    command = [*run.program, *workspace.shortened(arguments)]
    return workspace.run(command, own_includes=True, step=step, is_wordy=True)


def _options(run: Pass) -> list[str]:
    return [*run.options, *run.describing]


def _command(run: Pass) -> list[str]:
    search = words_of(option for option in run.preprocessor if option.name in SEARCH_OPTIONS)
    # g++ passes over a header in silence if a warning option, such as -Wpedantic, changes a macro.
    # A pass that shows #warning may read it too.
    warnings = [*(word for word in run.diagnostics if word != "-w"), "-Wcpp"]
    return [*run.program, *_options(run), *search, *warnings]


def _as_option(directive: str) -> str:
    keyword, name, *body = directive.split(" ", 2)
    return f"-U{name}" if keyword == "#undef" else f"-D{name}={''.join(body)}"


def _macros(before: Preamble) -> list[str]:
    return [*before.given.values(), "", *before.macros.values()]


def _stamps(paths: Sequence[str]) -> str:
    return disk_cache.digest([os.fsencode("\n".join(map(files.stamp, paths)))])


def _appended(path: Path, word: str) -> list[bytes]:
    """Adds a word to a file, which needs no lock, and returns the words up to that one."""
    with path.open("ab", buffering=0) as file:
        file.write(word[:8].encode() + b"\n")
        return path.read_bytes()[: file.tell()].split()


def _checksum(path: Path) -> str:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return str(checksum)

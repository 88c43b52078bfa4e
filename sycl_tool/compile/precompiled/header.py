"""Decides which of a source's prefixes is worth precompiling, and makes and finds the result."""

import os
import re
import resource
import shutil
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sycl_tool import cache, files, process
from sycl_tool.compile import diagnostics
from sycl_tool.compile.passes import debug
from sycl_tool.compile.passes.commands import Pass
from sycl_tool.compile.precompiled import branches
from sycl_tool.compile.precompiled.checker import CheckedPrefix, PrefixChecker, RefusedError
from sycl_tool.compile.precompiled.prefix import Prefix
from sycl_tool.compile.precompiled.prelude import Prelude
from sycl_tool.compile.precompiled.written import NAME
from sycl_tool.compile.reason import Reason
from sycl_tool.dpcpp.hooks import OVERLAY
from sycl_tool.formats.layouts import Place
from sycl_tool.workspace import Workspace

_KIND = "headers"
_ROOM_NEEDED = 300 << 20
# After a failure, these are the compiles that try again; the last one repeats.
_RETRIES = (4, 16, 64, 256)
_NAMES_HEADER = re.compile(r"precompiled header|PCH|AST file|\.gch|internal compiler error")
_USUAL_FAILURE = 1
_INSTANTIATE = "-fpch-instantiate-templates"
# Making a header takes about as long as reading it twice. A prefix is precompiled once the text
# that its requests would have been spared is this many times its size: the first time, in place of
# a shorter one that exists, and after an edit to a header that few files include.
_FIRST, _LONGER, _EDITED = 2, 6, 8
_WAIT = "nothing; a later compile makes or uses it"


class Header(NamedTuple):
    """A precompiled prefix, whether or not it has been made."""

    workspace: Workspace
    run: Pass
    checked: CheckedPrefix
    folder: Path

    @property
    def options(self) -> list[str]:
        reading = self.run.kind.precompiled_header_options(str(self.folder / NAME))
        after = ["-include", str(OVERLAY / "after_precompiled_device.hpp")]
        if any(path.endswith("/sycl/aspects.hpp") for path in self.checked.files):
            after.append("-D__SYCL_TOOL_PRECOMPILED_ASPECTS")
        return [*reading, *after] if self.run.device else reading

    @property
    def messages(self) -> bytes:
        """Returns the warnings that reading the prefix as text would have printed."""
        with suppress(OSError):
            return (self.folder / "messages").read_bytes()
        return b""

    @property
    def is_ready(self) -> bool:
        try:
            stamp, _, checksum = os.fsdecode((self.folder / "checked").read_bytes()).rpartition(" ")
            if stamp == files.stamp(self._compiled):
                return True
            # A cache that was copied or restored has other times and inodes.
            if is_intact := checksum == _checksum(self._compiled):
                self._mark_ready(checksum)
        except OSError:
            return False
        return is_intact

    def may_be_to_blame(self, result: process.Result) -> bool:
        """Says whether the precompiled header may have caused a failure or a false warning.

        The pass must then run again without it. Ordinary errors in the source do not count.
        """
        if result.code not in (0, _USUAL_FAILURE) or (
            result.code and _NAMES_HEADER.search(result.messages)
        ):
            return True
        # g++ forgets a precompiled header's pragmas, and may then warn where they forbid it.
        is_forgetful = self.checked.has_warning_pragmas and self.run.kind.forgets_pragmas
        return is_forgetful and "[-W" in diagnostics.plain(result.messages)

    def discard(self) -> None:
        with suppress(OSError):
            (self.folder / "checked").unlink()
            self._compiled.unlink()
            self._failures.touch()

    def make(self) -> bool:
        written = self.checked.written
        if self.run.device:
            before = ["-include", str(OVERLAY / "precompiled_device.hpp")]
            written = written._replace(options=[*before, *written.options])
        action = [*_warning_options(self.run), *self.run.kind.emit_precompiled_header]
        with files.removed_after(self.folder / "draft") as draft:
            action += ["-Wfatal-errors", "-o", str(draft), "-x", "c++-header"]
            result = written.run(self.workspace, self.run, action, "precompile", self.folder)
            if result.code == _USUAL_FAILURE and self.run.device:
                # A launch, as under SYCL_FALLBACK_ASSERT, can only be instantiated with the source.
                action.remove(_INSTANTIATE)
                result = written.run(self.workspace, self.run, action, "precompile", self.folder)
            if result.code:
                self._failures.touch()
                return False
            draft.replace(self._compiled)
        # Where g++ finds the precompiled form unfit, it reads this file, which then adds nothing.
        (self.folder / NAME).touch()
        ours = re.compile(
            rb"(?m)^(In file included)? +from (<stdin>|.*/text|.*" + NAME.encode() + rb"):.*\n"
        )
        files.write(self.folder / "messages", ours.sub(b"", result.stderr))
        self._mark_ready(_checksum(self._compiled))
        self._failures.unlink(missing_ok=True)
        return True

    def may_be_made(self) -> bool:
        """Says whether to try to precompile this header now.

        After a failure it says so ever more rarely, unless the resource limits have changed.
        """
        if not self._failures.exists():
            return True
        with self._failures.open("ab") as counter:
            counter.write(b".")
            return counter.tell() in _RETRIES or counter.tell() % _RETRIES[-1] == 0

    @property
    def _compiled(self) -> Path:
        return self.folder / f"{NAME}.gch"

    @property
    def _failures(self) -> Path:
        """Returns the file whose length counts the compiles since precompiling failed.

        There is one such file for each set of resource limits.
        """
        kinds = resource.RLIMIT_AS, resource.RLIMIT_DATA, resource.RLIMIT_FSIZE, resource.RLIMIT_CPU
        return self.folder / f"tried-{cache.key([resource.getrlimit(kind) for kind in kinds])}"

    def _mark_ready(self, checksum: str) -> None:
        files.write(
            self.folder / "checked", os.fsencode(f"{files.stamp(self._compiled)} {checksum}")
        )


class _Candidate(NamedTuple):
    header: Header
    # How often this very content has been asked for, and how often that must be.
    requests: int
    needed: int


def choose(workspace: Workspace, run: Pass, source: str, prelude: Prelude) -> Header | Reason:
    """Returns the longest prefix that is precompiled, or is worth precompiling now."""
    sycl = [str(workspace.dpcpp.include / name) for name in ("sycl/", "CL/sycl")]
    libraries = [
        f"{folder}/" for folder in (*run.folders, OVERLAY, workspace.cache.root, workspace.scratch)
    ]
    found = Prefix.all_in(prelude.tree, libraries, [*sycl, f"{OVERLAY}/sycl/"])
    # DPC++ would not check the user's precompiled functions against the rules for device code.
    # Clang's debug information shows what was precompiled, so that must not depend on the cache.
    is_fixed = _shows_in_object(run)
    checkers = [
        PrefixChecker(workspace, run, source, p)
        for p in (found[-1:] if run.device or is_fixed else found)
    ]
    place = checkers[-1].last_place if checkers else Place(source, 0, 0)
    if any(option.name == "-imacros" for option in run.preprocessor):
        return Reason("not-standalone", place, "the command has -imacros", "use -include instead")
    if not checkers:
        cause = "the preprocessor's output does not show where SYCL is included"
        return Reason("not-standalone", place, cause, "remove options such as -P")
    try:
        if is_fixed:
            return _always(checkers[0], place)
        if not workspace.cache.enabled:
            return Reason(
                "cache-off",
                place,
                "the cache is off or cannot be written",
                "turn it on, in a writable folder",
            )
        return _if_it_pays(checkers, place)
    except RefusedError as error:
        return error.reason
    except OSError as error:
        return Reason(
            "cache-off", place, f"the cache cannot be written ({error.strerror})", "free disk space"
        )


def _if_it_pays(checkers: Sequence[PrefixChecker], place: Place) -> Header | Reason:
    store = checkers[0].workspace.cache
    reason = Reason("first-use", place, "no earlier compile began with these includes", _WAIT)
    waiting: list[_Candidate] = []
    ready = None
    for checker in checkers:
        # Counting comes first, since a check takes time and most beginnings occur once.
        name = _name_of(checker)
        if store.tally(name) == 1:
            continue
        try:
            header = _header(checker)
        except RefusedError as error:
            reason = error.reason
            continue
        if header.is_ready:
            store.tally(header.checked.key)
            ready = header
            break
        waiting.append(_candidate(header, name))
        if waiting[-1].needed == _EDITED:
            cause = (
                "a header up to this include has been edited, and few files have needed it since"
            )
            reason = Reason("header-edited", place, cause, _WAIT)
    store.count(_KIND, hit=bool(ready))
    made = _make_best(waiting, ready, place)
    chosen = made if isinstance(made, Header) else ready or made or reason
    if isinstance(chosen, Header):
        store.touch(chosen.folder)
    return chosen


def _candidate(header: Header, name: str) -> _Candidate:
    store, checked = header.workspace.cache, header.checked
    if store.tally(name, add=False) == _FIRST:
        store.tally(checked.key)  # For the first request, which was not checked.
    # The keys of the last two contents that this beginning has had.
    record = cache.key("contents", name, checked.written)
    history = os.fsdecode(store.get("probes", record) or b"").split()
    if checked.key not in history[-1:]:
        history = [*history[-1:], checked.key]
        store.put("probes", record, " ".join(history).encode())
    is_popular = len(history) == 1 or store.tally(history[0], add=False) >= _EDITED
    return _Candidate(header, store.tally(checked.key), _FIRST if is_popular else _EDITED)


def _make_best(
    waiting: Sequence[_Candidate], ready: Header | None, place: Place
) -> Header | Reason | None:
    def spared(one: _Candidate) -> int:
        return one.requests * (one.header.checked.size - (ready.checked.size if ready else 0))

    due = [
        c
        for c in waiting
        if spared(c) >= max(c.needed, _LONGER if ready else 0) * c.header.checked.size
    ]
    if not due:
        return None
    # Only the best is tried: what stops it, such as an error in a header, mostly stops the rest.
    header = max(due, key=spared).header
    store = header.workspace.cache
    header.folder.mkdir(exist_ok=True)
    if min(shutil.disk_usage(header.folder).free, store.limit) < _ROOM_NEEDED:
        cause = f"the cache or its disk has under {_ROOM_NEEDED >> 20} MB for the header"
        return Reason("cache-full", place, cause, "raise SYCL_TOOL_CACHE_SIZE, or free space")
    with store.lock(header.folder, wait=False) as is_ours:
        if not is_ours:
            return Reason("being-made", place, "another job was precompiling it", _WAIT)
        if header.is_ready or (header.may_be_made() and header.make()):
            store.trim()
            return header
    return _failed(place)


def _always(checker: PrefixChecker, place: Place) -> Header | Reason:
    """Precompiles the header on first use: in the cache if it fits, else in a temporary folder."""
    header, workspace = _header(checker), checker.workspace
    if header.checked.lines:
        cause = "code comes before this include, and with -g it cannot be precompiled"
        return Reason("code-before-sycl", place, cause, "include SYCL's header above that code")
    if workspace.cache.enabled and workspace.cache.limit >= _ROOM_NEEDED:
        with suppress(OSError):
            header.folder.mkdir(exist_ok=True)
            with workspace.cache.lock(header.folder, wait=True):
                workspace.cache.count(_KIND, hit=(is_ready := header.is_ready))
                if is_ready or header.make():
                    workspace.cache.touch(header.folder)
                    return header
    header = header._replace(folder=workspace.folder("header"))
    return header if header.make() else _failed(place)


def _failed(place: Place) -> Reason:
    cause = "the compiler could not precompile the headers up to here"
    fix = "rebuild with SYCL_TOOL_VERBOSE=1, then run the precompile command that it prints"
    return Reason("not-made", place, cause, fix)


def _header(checker: PrefixChecker) -> Header:
    workspace, run = checker.workspace, checker.run
    checked = checker.check()
    branches.require_same(checker, checked)
    compilers = [workspace.cache.content_of(word) for word in run.identity]
    name = cache.key(checked.key, compilers, run.program, run.options, _warning_options(run))
    return Header(workspace, run, checked._replace(key=name), workspace.cache.root / _KIND / name)


def _name_of(checker: PrefixChecker) -> str:
    """Returns a cheap key for a prefix, from the pass's options and the included paths.

    Computing it needs no further run of the preprocessor.
    """
    prefix, run = checker.prefix, checker.run
    entered = [
        event.entered.path for event in prefix.events(prefix.macro_headers()) if event.entered
    ]
    return cache.key("wanted", run.program, run.options, [*map(os.path.abspath, entered)])


def _warning_options(run: Pass) -> list[str]:
    return [word for word in run.diagnostics if "color" not in word]


def _shows_in_object(run: Pass) -> bool:
    is_kept = debug.is_asked_for(run.options) and not run.is_stripped
    return is_kept and run.kind.shows_precompiled_header


def _checksum(path: Path) -> str:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return str(checksum)

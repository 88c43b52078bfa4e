"""Decides which of a source's prefixes is worth precompiling."""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from sycl_tool import cache
from sycl_tool.compile.passes import debug
from sycl_tool.compile.passes.commands import Pass
from sycl_tool.compile.precompiled.checker import PrefixChecker, RefusedError
from sycl_tool.compile.precompiled.header import CACHE_KIND, Header
from sycl_tool.compile.precompiled.prefix import Prefix
from sycl_tool.compile.precompiled.prelude import Prelude
from sycl_tool.compile.reason import Reason
from sycl_tool.dpcpp.hooks import OVERLAY
from sycl_tool.formats.layouts import Place
from sycl_tool.workspace import Workspace

_ROOM_NEEDED = 300 << 20
# Making a header takes about as long as reading it twice. A prefix is precompiled once the text
# that its requests would have been spared is this many times its size: the first time, in place of
# a shorter one or for one source alone, and after an edit to a header that few files include.
_FIRST, _LONGER, _EDITED = 2, 6, 8
_WAIT = "nothing; a later compile makes or uses it"


class _Candidate(NamedTuple):
    header: Header
    name: str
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
    """Chooses among a source's prefixes, which are given longest first.

    Checking a prefix takes a second, so the counts of requests first rule out those that cannot
    be chosen.
    """
    store = checkers[0].workspace.cache
    reason = Reason("first-use", place, "too few compiles have begun with these includes", _WAIT)
    names = [_name_of(checker) for checker in checkers]
    was_made = [store.get("probes", name) is not None for name in names]
    run, source = checkers[0].run, os.path.abspath(checkers[0].source)
    project = cache.key("has a header", run.program, run.options, os.getcwd())
    is_new = not any(was_made)
    # The project has a header, but this source begins in another way.
    is_odd = is_new and store.get("probes", project) is not None
    waiting: list[_Candidate] = []
    ready = None
    for index, (checker, name) in enumerate(zip(checkers, names, strict=True)):
        requests = store.tally(name)
        is_unshared = is_new and requests == store.tally(cache.key(name, source))
        # Otherwise a project's second build would make a header for each odd source.
        is_extra = any(was_made[index + 1 :]) or (is_unshared and is_odd)
        # To win, it also needs more requests than a longer prefix has.
        rivals = [longer.requests for longer in waiting if longer.needed == _FIRST]
        if requests <= max([_LONGER if is_extra else 1, *rivals]) and not was_made[index]:
            continue
        try:
            header = Header.of(checker)
        except RefusedError as error:
            reason = error.reason
            continue
        if header.is_ready:
            ready = _Candidate(header, name, store.tally(header.checked.key), 0)
            break
        waiting.append(_candidate(header, name))
        if waiting[-1].needed == _EDITED:
            cause = (
                "a header up to this include has been edited, and few files have needed it since"
            )
            reason = Reason("header-edited", place, cause, _WAIT)
    store.count(CACHE_KIND, hit=bool(ready))
    made = _make_best(waiting, ready, place)
    chosen = made if isinstance(made, _Candidate) else ready or made or reason
    if isinstance(chosen, Reason):
        return chosen
    if not was_made[names.index(chosen.name)]:
        store.put("probes", chosen.name, b"made")
        store.put("probes", project, b"made")
    store.touch(chosen.header.folder)
    return chosen.header


def _candidate(header: Header, name: str) -> _Candidate:
    store, checked = header.workspace.cache, header.checked
    # The keys of the last two contents that this beginning has had.
    record = cache.key("contents", name, checked.written)
    history = os.fsdecode(store.get("probes", record) or b"").split()
    # Before the first check of a beginning, only its name was counted.
    is_first_check = store.tally(cache.key("checks", name)) == 1
    requests = store.tally(checked.key, add=store.tally(name, add=0) if is_first_check else 1)
    if checked.key not in history[-1:]:
        history = [*history[-1:], checked.key]
        store.put("probes", record, " ".join(history).encode())
    is_popular = len(history) == 1 or store.tally(history[0], add=0) >= _EDITED
    return _Candidate(header, name, requests, _FIRST if is_popular else _EDITED)


def _make_best(
    waiting: Sequence[_Candidate], ready: _Candidate | None, place: Place
) -> _Candidate | Reason | None:
    spared_already = ready.header.checked.size if ready else 0

    def spared(one: _Candidate) -> int:
        return one.requests * (one.header.checked.size - spared_already)

    due = [
        c
        for c in waiting
        if spared(c) >= max(c.needed, _LONGER if ready else 0) * c.header.checked.size
    ]
    if not due:
        return None
    # Only the best is tried: what stops it, such as an error in a header, mostly stops the rest.
    best = max(due, key=spared)
    header, store = best.header, best.header.workspace.cache
    header.folder.mkdir(exist_ok=True)
    if min(shutil.disk_usage(header.folder).free, store.limit) < _ROOM_NEEDED:
        cause = f"the cache or its disk has under {_ROOM_NEEDED >> 20} MB for the header"
        return Reason("cache-full", place, cause, "raise SYCL_TOOL_CACHE_SIZE, or free space")
    with store.lock(header.folder, wait=False) as is_ours:
        if not is_ours:
            return Reason("being-made", place, "another job was precompiling it", _WAIT)
        if header.is_ready or (header.may_be_made() and header.make()):
            store.trim()
            return best
    return _failed(place)


def _always(checker: PrefixChecker, place: Place) -> Header | Reason:
    """Precompiles the header on first use: in the cache if it fits, else in a temporary folder."""
    header, workspace = Header.of(checker), checker.workspace
    if header.checked.lines:
        cause = "code comes before this include, and with -g it cannot be precompiled"
        return Reason("code-before-sycl", place, cause, "include SYCL's header above that code")
    if workspace.cache.enabled and workspace.cache.limit >= _ROOM_NEEDED:
        with suppress(OSError):
            header.folder.mkdir(exist_ok=True)
            with workspace.cache.lock(header.folder, wait=True):
                workspace.cache.count(CACHE_KIND, hit=(is_ready := header.is_ready))
                if is_ready or header.make():
                    workspace.cache.touch(header.folder)
                    return header
    header = header._replace(folder=workspace.folder("header"))
    return header if header.make() else _failed(place)


def _failed(place: Place) -> Reason:
    cause = "the compiler could not precompile the headers up to here"
    fix = "rebuild with SYCL_TOOL_VERBOSE=1, then run the precompile command that it prints"
    return Reason("not-made", place, cause, fix)


def _name_of(checker: PrefixChecker) -> str:
    """Returns a cheap key for a prefix, from the pass's options and the included paths.

    Computing it needs no further run of the preprocessor.
    """
    prefix, run = checker.prefix, checker.run
    entered = [
        event.entered.path for event in prefix.events(prefix.macro_headers()) if event.entered
    ]
    return cache.key("wanted", run.program, run.options, [*map(os.path.abspath, entered)])


def _shows_in_object(run: Pass) -> bool:
    is_kept = debug.is_asked_for(run.options) and not run.is_stripped
    return is_kept and run.kind.shows_precompiled_header

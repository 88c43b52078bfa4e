"""Proves, with the preprocessor, that a prefix can be read ahead of its source.

The written prefix must read the same files as the source does, and reading those a second time
must add nothing.
"""

import os
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from sycl_tool import cache, files
from sycl_tool.cmdline.command import Option, words_of
from sycl_tool.compile.passes.commands import Pass
from sycl_tool.compile.precompiled import device_functions, pragmas, prelude
from sycl_tool.compile.precompiled.prefix import Event, Prefix, code_in
from sycl_tool.compile.precompiled.prelude import STOP
from sycl_tool.compile.precompiled.trace import Trace
from sycl_tool.compile.precompiled.written import Written
from sycl_tool.compile.reason import Reason
from sycl_tool.formats import preprocessed
from sycl_tool.formats.layouts import Place
from sycl_tool.workspace import Workspace

# A table for bytes.translate, which is ten times as fast as a regular expression.
_ONLY_WORDS = re.sub(rb"\W", b" ", bytes(range(256)))
_TESTED_INCLUDE = re.compile(rb'(?:has_include|HAS_INCLUDE)\w*[ \t(]*[<"]([^>"\n]+)')
_INCLUDE = re.compile(r'(?m)^#include(?:_next)? *[<"](.*?)[>"]')
# Their values would be those of another file, or of another time.
_UNREPEATABLE = ("__BASE_FILE__", "__INCLUDE_LEVEL__", "__DATE__", "__TIME__", "__TIMESTAMP__")
_MACROS = ("-D", "-U")


class CheckedPrefix(NamedTuple):
    # It changes with every byte of every file, and with no time or inode.
    key: str
    # It has only the macros that its headers mention, so that many sources can share it.
    written: Written
    files: list[str]
    # The files that -MMD lists.
    user_files: list[str]
    # The length of the preprocessed text, as a measure of the time that it takes to compile.
    size: int
    # The warnings that the user's pragmas in it name.
    pragma_warnings: list[str]
    # How many lines of the source it holds verbatim. The pass must skip those.
    lines: int


class RefusedError(Exception):
    """The prefix cannot be precompiled."""

    def __init__(self, name: str, place: Place, cause: str, fix: str) -> None:
        self.reason = Reason(name, place, cause, fix)


@dataclass(frozen=True)
class PrefixChecker:
    workspace: Workspace
    run: Pass
    source: str
    prefix: Prefix

    def check(self) -> CheckedPrefix:
        """Returns the checked prefix, or raises RefusedError if it cannot be precompiled.

        Either result is cached until a file changes.
        """
        events = [(e.text, e.entered and e.entered.path) for e in self._shared_events]
        command = [*self.run.program, *self.run.options, *words_of(self.run.preprocessor)]
        code = cache.digest([os.fsencode(self._code)])
        inputs = self.run.identity, command, os.getcwd(), self._root, events, self._verbatim, code
        self._require_no_functions()
        # Include guards differ from source to source, and matter only if something mentions them.
        guards = sorted(event.macro or "" for event in self._guards)
        values = " ".join([*command, *(event.text for event in self._shared_events)])
        kept = [guard for guard in guards if guard in values]
        while True:
            found = self._remembered(cache.key("checked prefix", inputs, kept), kept)
            words = self._words(found["contents"], found["files"]) if guards else ""
            mentioned = [name for name in guards if name not in kept and _is_among(name, words)]
            if not mentioned:
                break
            kept += mentioned
        if refusal := found.get("refusal"):
            name, index, cause, fix = refusal
            raise RefusedError(name, self._shared_events[index].place, cause, fix)
        key, written, *rest = found["checked"]
        return CheckedPrefix(key, Written(*written), *rest)

    def macros_after(self, checked: CheckedPrefix) -> dict[str, str]:
        """Returns the last #define or #undef of each macro, where the prefix ends."""
        name = cache.key("macros", checked.key)
        return self.workspace.cache.remember(name, lambda: self._trace(checked.written).macros)

    @property
    def last_place(self) -> Place:
        return self._events[-1].place

    @cached_property
    def _events(self) -> list[Event]:
        return self.prefix.events(self.prefix.macro_headers())

    @cached_property
    def _shared_events(self) -> list[Event]:
        """Returns the prefix's preprocessor lines, without the #define of any include guard.

        Guards differ from source to source, and the other lines do not.
        """
        return [event for event in self._events if event not in self._guards]

    @cached_property
    def _guards(self) -> set[Event]:
        return self.prefix.include_guards(self._events)

    @cached_property
    def _code(self) -> str:
        return self.prefix.code(self._events)

    @cached_property
    def _root(self) -> str:
        entered = (event for event in self._events if event.entered)
        is_quoted = any((event.included or "").startswith('"') for event in entered)
        return self.run.kind.include_root(self.source) if is_quoted or self._verbatim else ""

    @cached_property
    def _verbatim(self) -> str:
        """Returns the source's text up to the prefix's end if the prefix has code, else "".

        No include guard protects that code, so the pass must later skip those lines. Raises
        RefusedError where it cannot.
        """
        if not (code := next((event for event in self._events if event.is_code), None)):
            return ""
        last = self.last_place
        is_in_source = self.prefix.open_files == [last.file] and last.line
        if not (self.run.kind.can_skip_lines and is_in_source):
            cause = "this code comes before SYCL is included, and no include guard can skip it"
            fix = "include SYCL's header above it"
            raise RefusedError("code-before-sycl", code.place, cause, fix)
        lines = Path(self.source).read_bytes().split(b"\n")[: last.line]
        return f'#line 1 "{self.source}"\n' + os.fsdecode(b"\n".join(lines)) + "\n"

    def _require_no_functions(self) -> None:
        if self.run.device and device_functions.are_defined_in(
            self.workspace, self.run, self.prefix
        ):
            cause = (
                "a function is defined before this include, and DPC++ does not check precompiled "
                "functions against the rules for device code"
            )
            fix = "include SYCL's header first"
            raise RefusedError("function-before-sycl", self.last_place, cause, fix)

    def _remembered(self, name: str, kept: Collection[str | None]) -> dict[str, Any]:
        def is_fresh(found: dict[str, Any]) -> bool:
            return bool(found["stamp"] == _stamp(found["files"], *found["searched"]))

        return self.workspace.cache.remember(name, lambda: self._take(kept), is_fresh)

    def _take(self, kept: Collection[str | None]) -> dict[str, Any]:
        unfolded = self.prefix.macro_headers()
        while True:
            listed = self.prefix.events(unfolded)
            events = [event for event in listed if event not in self._guards or event.macro in kept]
            trace = self._trace(self._written(events, self.run.preprocessor))
            if (fewer := unfolded & self.prefix.unfolded(trace.files)) == unfolded:
                break
            unfolded = fewer
        contents = cache.key(trace.files, cache.digest(map(files.contents, trace.files)))
        words = self._words(contents, trace.files)
        searched = self._searched(trace, words)
        found: dict[str, Any] = {"files": trace.files, "searched": searched, "contents": contents}
        try:
            self._require_standalone(events, trace)
            found["checked"] = self._reduced(events, trace, words, contents)
        except RefusedError as error:
            name, place, cause, fix, *_ = error.reason
            places = [event.place for event in self._shared_events]
            found["refusal"] = name, places.index(place) if place in places else -1, cause, fix
        return {**found, "stamp": _stamp(trace.files, *searched)}

    def _written(self, events: Sequence[Event], options: Iterable[Option]) -> Written:
        return Written.of(events, options, self._root, self._verbatim)

    def _trace(self, written: Written) -> Trace:
        return Trace.of(self.workspace, self.run, written, twice=not self._verbatim)

    def _require_standalone(self, events: Sequence[Event], trace: Trace) -> None:
        last, guards = events[-1].place, "give each of them an include guard"
        # The last header is SYCL's own in the trace, and its stand-in in the events.
        end = -1 if self.prefix.last.path.startswith(str(STOP)) else None
        entered = [(e.entered.path, e.entered.is_system) for e in events if e.entered]
        traced = [(file.path, file.is_system) for file in trace.included]
        if trace.failed or (not self._verbatim and entered[:end] != traced[:end]):
            cause = "the headers up to here cannot be compiled without the files that include them"
            raise RefusedError("not-standalone", last, cause, guards)
        if not self._verbatim and not code_in(trace.included).startswith(self.prefix.code(events)):
            cause = "the headers up to here give different code when they are read by themselves"
            raise RefusedError("order-matters", last, cause, "include SYCL's header earlier")
        opened = set(map(os.path.normpath, self.prefix.open_files))
        if opened.intersection(map(os.path.normpath, trace.files)) or not trace.is_repeatable:
            cause = "a header up to here has no include guard, or includes its own includer"
            raise RefusedError("not-standalone", last, cause, guards)
        own = {event.macro: event for event in events if event.macro and not self._verbatim}
        for name, event in own.items():
            if trace.macros.get(name, event.text) != event.text:
                cause = f"a header after this line changes the macro {name} again"
                fix = "define it here with the value that the header gives it"
                raise RefusedError("order-matters", event.place, cause, fix)
        users = [files.contents(path) for path in trace.files if not self.prefix.is_library(path)]
        for name in _UNREPEATABLE:
            if name in self._verbatim or any(name.encode() in text for text in users):
                cause = f"a header read up to this line uses {name}"
                raise RefusedError("not-repeatable", last, cause, "use it only after SYCL's header")
        texts = (t for f in trace.included for t in f.texts() if not self.prefix.is_library(t.path))
        if self.run.kind.forgets_pragmas and (place := pragmas.left_in_force(texts)):
            cause = f"the pragma at {place.file}:{place.line} stays in force, and g++ would lose it"
            raise RefusedError("order-matters", last, cause, "undo the pragma in the same header")

    def _user_headers(self, trace: Trace) -> list[preprocessed.File]:
        headers = (file for file in trace.tree.walk() if file is not trace.tree)
        return [file for file in headers if not self.prefix.is_library(file.path)]

    def _reduced(
        self, events: Sequence[Event], trace: Trace, words: str, contents: str
    ) -> CheckedPrefix:
        """Returns the checked prefix, without the macros that no header mentions.

        The macros are kept if dropping them changes the preprocessed headers.
        """
        idle = self._unmentioned(events, words)
        options = self.run.preprocessor
        written = self._written(
            [event for event in events if event not in idle], (o for o in options if o not in idle)
        )
        if idle and self._trace(written).digest != trace.digest:
            written = self._written(events, options)
        defined = [word for word in written.options if word.startswith(_MACROS)]
        lines = [line for line in written.text.split("\n") if not preprocessed.included_name(line)]
        is_relative = not all(map(os.path.isabs, trace.files))
        key = cache.key(contents, trace.digest, defined, lines, is_relative and os.getcwd())
        if not self._verbatim:
            written = written._replace(text=written.text + written.undone)
        self.workspace.cache.remember(cache.key("macros", key), lambda: self._left(trace, written))
        parts = (part for file in (trace.tree, *self._user_headers(trace)) for part in file.parts)
        texts = (part.text for part in parts if isinstance(part, preprocessed.Text))
        return CheckedPrefix(
            key,
            written,
            trace.files,
            prelude.entered(trace.tree, system_headers=False),
            trace.size,
            pragmas.named_warnings(texts),
            self.last_place.line if self._verbatim else 0,
        )

    def _left(self, trace: Trace, written: Written) -> dict[str, str]:
        """Returns the last #define or #undef of each macro after the precompiled header.

        For a macro that the prefix's own lines set, only the text in `written` counts.
        """
        texts = (part for part in trace.tree.parts if isinstance(part, preprocessed.Text))
        own = preprocessed.macro_changes("".join(text.text for text in texts if text.is_source))
        left = {name: line for name, line in trace.macros.items() if name not in own}
        return left | preprocessed.macro_changes(written.text)

    def _unmentioned(self, events: Sequence[Event], words: str) -> set[Event | Option]:
        idle: dict[Event | Option, str] = {
            **{option: option.value for option in self.run.preprocessor if option.name in _MACROS},
            **{event: event.text.partition(" ")[2] for event in events if event.macro},
        }
        given = " ".join([self._verbatim, *(w for w in self.run.options if w.startswith("-D"))])
        # The value of one macro may name another.
        while True:
            words += " ".join(["", *re.findall(r"\w+", given), ""])
            names = {macro: re.split(r"\W", text)[0] for macro, text in idle.items()}
            if not (used := [macro for macro, name in names.items() if f" {name} " in words]):
                return set(idle)
            given = " ".join(map(idle.pop, used))

    def _words(self, contents: str, paths: Sequence[str]) -> str:
        """Returns every identifier in these files, as one string with spaces around each.

        A header that `__has_include` tests for is listed too, after a "?".
        """

        def read() -> str:
            found: set[bytes] = set()
            for text in map(files.contents, paths):
                found.update(text.translate(_ONLY_WORDS).split())
                found.update(b"?" + name for name in _TESTED_INCLUDE.findall(text))
            return os.fsdecode(b" ".join([b"", *found, b""]))

        return self.workspace.cache.remember(cache.key("words", contents), read)

    def _searched(self, trace: Trace, words: str) -> tuple[list[str], list[str]]:
        """Returns the folders that an include searches, and the names that are looked for."""
        texts = (text.text for text in trace.tree.texts() if "#include" in text.text)
        names = {name for text in texts for name in _INCLUDE.findall(text)}
        names.update(re.findall(r" \?(\S+)", words))
        given = [o.value for o in self.run.preprocessor if o.name not in (*_MACROS, "-include")]
        own = [os.path.dirname(file.path) for file in self._user_headers(trace) if file.is_real]
        root = [self._root] if self._root else []
        return list(dict.fromkeys([*given, *own, *root, *self.run.folders])), sorted(names)


def _is_among(name: str, words: str) -> bool:
    """Says whether the words have the name, or two halves that could be pasted into it."""
    halves = ((name[:cut], name[cut:]) for cut in range(1, len(name)))
    return f" {name} " in words or any(f" {a} " in words and f" {b} " in words for a, b in halves)


def _stamp(paths: Sequence[str], folders: Sequence[str], names: Sequence[str]) -> str:
    """Returns a key that changes when one of the files does, or when a header is shadowed.

    For that, it records which of the include `names` exist in each of the `folders`.
    """
    present: list[str] = []
    for folder in folders:
        entries = {
            "",
            ".",
            "..",
            *(os.listdir(folder or ".") if os.path.isdir(folder or ".") else ()),
        }
        candidates = (os.path.join(folder, n) for n in names if n.partition("/")[0] in entries)
        present += filter(os.path.exists, candidates)
    return cache.key([files.stamp(path) for path in paths], present)

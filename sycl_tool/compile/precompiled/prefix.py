"""The beginnings of a source that could be precompiled.

A source reaches SYCL through a chain of includes, such as main.cpp, own.hpp, common.hpp, sycl.hpp.
Each link of the chain ends one prefix: all that is read up to the end of that header. A prefix is
written down as a list of macros and includes. The compiler then reads the source itself as ever,
and include guards make it skip what the prefix has brought in.
"""

import os
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import NamedTuple

from sycl_tool import files
from sycl_tool.compile.precompiled.prelude import STOP
from sycl_tool.dpcpp.hooks import OVERLAY
from sycl_tool.formats import preprocessed
from sycl_tool.formats.layouts import Place
from sycl_tool.formats.preprocessed import File, Text


class Event(NamedTuple):
    """One line that the preprocessor has acted on."""

    place: Place
    # An include that the command line asks for has no text.
    text: str
    # The file that an include has entered, if it was not skipped.
    entered: File | None = None

    @property
    def macro(self) -> str | None:
        return preprocessed.macro_name(self.text)

    @property
    def included(self) -> str | None:
        return preprocessed.included_name(self.text)

    @property
    def is_code(self) -> bool:
        """Says whether this is more than a macro, an include or a pragma on warnings."""
        is_directive = self.macro or self.included or not self.text
        return not is_directive and " diagnostic " not in self.text.partition('"')[0] + " "


class Prefix(NamedTuple):
    tree: File
    # The header with which the prefix ends.
    last: File
    # The folders of the standard headers and of SYCL's.
    libraries: tuple[str, ...]

    @classmethod
    def all_in(cls, tree: File, libraries: Sequence[str], sycl: Sequence[str]) -> list["Prefix"]:
        """Returns every prefix of a preprocessed source, longest first.

        The last one ends with one of SYCL's own headers, whose paths start as in `sycl`.
        """
        found = []
        for file in (f for f in tree.walk() if f is not tree and f.is_real and not f.is_complete):
            found.append(cls(tree, file, tuple(libraries)))
            if file.path.startswith((*sycl, str(STOP))):
                break
        return found

    @property
    def open_files(self) -> list[str]:
        """Returns the files that are still being read where the prefix ends."""
        chain = [f for f in self.tree.walk() if f.is_real and not f.is_complete]
        return [file.path for file in chain[: chain.index(self.last)]]

    def macro_headers(self) -> set[str]:
        """Returns the user's headers that hold only directives, such as a config.h."""
        own = (f for f in self.tree.walk() if f.is_complete and not self.is_library(f.path))
        # Those that the command line includes must keep their place among its options.
        forced = {e.entered.path for e in self.events(()) if e.entered and not e.text}
        return {file.path for file in own if not file.has_code} - forced

    def include_guards(self, events: Iterable[Event]) -> set[Event]:
        """Returns the events that are the #define of a header's include guard.

        That is a header's first event, if it defines an empty macro that the header names
        again.
        """
        first = {event.place.file: event for event in reversed([*events])}
        empty = (event for event in first.values() if event.text == f"#define {event.macro}")
        return {
            event
            for event in empty
            if event.place.file != self.tree.path
            and files.contents(event.place.file).count(os.fsencode(event.macro or "")) > 1
        }

    def code(self, events: Iterable[Event]) -> str:
        """Returns the preprocessed code of the files that these events include."""
        return code_in(event.entered for event in events if event.entered)

    def unfolded(self, read: Iterable[str]) -> set[str]:
        """Returns the macro-only headers that the prefix replaces by their macros.

        A header in `read` is left out, since the prefix includes it anyway.
        """
        inside = set(map(os.path.normpath, read))
        return {path for path in self.macro_headers() if os.path.normpath(path) not in inside}

    def is_library(self, path: str) -> bool:
        return os.path.normpath(path).startswith(self.libraries)

    def events(self, unfolded: Container[str]) -> list[Event]:
        """Returns the preprocessed lines of the prefix, up to the include that ends it.

        They come from the files in `open_files` and the macro-only headers in `unfolded`.
        """
        found = []
        for event in events_in(self.tree, {*self.open_files}, unfolded):
            found.append(event)
            if event.entered is self.last:
                break
        return found


def code_in(headers: Iterable[File]) -> str:
    """Returns the preprocessed code of these headers, without directives and white space.

    Our own headers are left out, since their code depends on options that a pass adds later.
    """
    texts = (text for header in headers for text in header.texts())
    return preprocessed.code_of(text for text in texts if not text.path.startswith(f"{OVERLAY}/"))


def events_in(file: File, open_files: Container[str], unfolded: Container[str]) -> Iterator[Event]:
    directive = None
    for part in file.parts:
        if isinstance(part, Text):
            for number, line in part.lines() if part.is_source else ():
                yield from [directive] if directive else ()
                event = Event(Place(part.path, number, 0), line)
                directive = event if event.included else None
                yield from [] if directive else [event]
            continue
        if not part.is_real or part.path in unfolded or part.path in open_files:
            yield from events_in(part, open_files, unfolded)
        else:
            yield (directive or Event(Place(file.path, 0, 0), ""))._replace(entered=part)
        directive = None
    yield from [directive] if directive else ()

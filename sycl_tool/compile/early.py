"""Starts the host pass beside the device pass, before its integration header is known.

Its object is kept only if it turns out to have had the very header that it should have.
"""

import json
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from sycl_tool import cache
from sycl_tool.compile.agreement.verdict import Judge
from sycl_tool.compile.attempts import Attempt, HostPass
from sycl_tool.compile.unit import Unit
from sycl_tool.dpcpp.integration import Arrangement, Binding, Piece
from sycl_tool.workspace import Workspace

_KIND = "probes"
_GIVE_UP = "#include <__sycl_tool_stops_here>\n"


class Memory(NamedTuple):
    """How a file's last compile ended."""

    header: str
    footer: str
    binding: Binding

    @classmethod
    def recall(cls, workspace: Workspace, unit: Unit) -> "Memory | None":
        if not (stored := workspace.cache.get(_KIND, _name(workspace, unit))):
            return None
        header, footer, (keys, arrangements) = json.loads(stored)
        binding = Binding(
            {int(key): name for key, name in keys.items()},
            {
                name: Arrangement(size, tuple(Piece(*piece) for piece in pieces))
                for name, (size, pieces) in arrangements.items()
            },
        )
        return cls(header, footer, binding)

    def keep(self, workspace: Workspace, unit: Unit) -> None:
        workspace.cache.put(_KIND, _name(workspace, unit), json.dumps(self).encode())


def _name(workspace: Workspace, unit: Unit) -> str:
    source = os.path.abspath(unit.source)
    return cache.key("memory", unit.id, source, workspace.host.words, workspace.settings.targets)


def start(host: HostPass, memory: Memory | None, judge: "Future[Judge]") -> Attempt | None:
    """`judge` is set when the device passes end."""
    if judge.done():
        return None
    if not host.runner.reads_sycl_as_text:
        return host.attempt(memory.header, memory.footer) if memory else None
    # The compiler needs seconds for SYCL's headers, and ours only after those.
    path = host.runner.workspace.folder("host") / "header.hpp"

    def header() -> str:
        return _GIVE_UP if judge.exception() else _first_header(host, judge.result(), memory)

    with _written_when_opened(path, header):
        ran = host.run(path, "")
    return host.examined(ran, os.fsdecode(path.read_bytes()), "")


def _first_header(host: HostPass, judge: Judge, memory: Memory | None) -> str:
    return host.header(judge, judge.guess(memory.binding if memory else None))


@contextmanager
def _written_when_opened(path: Path, text: Callable[[], str]) -> Iterator[None]:
    """The file is a pipe, whose reader waits for the text. A second reader finds a plain file."""
    os.mkfifo(path)
    second_name = path.with_suffix(".pipe")
    os.link(path, second_name)

    def write() -> None:
        with suppress(BrokenPipeError), second_name.open("wb") as pipe:
            data = os.fsencode(text())
            path.unlink()
            path.write_bytes(data)
            pipe.write(data)

    writer = threading.Thread(target=write)
    writer.start()
    try:
        yield
    finally:
        # If the compiler ended before it came to the file, the writer still waits for a reader.
        while writer.is_alive():
            os.close(os.open(second_name, os.O_RDONLY | os.O_NONBLOCK))
            writer.join(0.01)

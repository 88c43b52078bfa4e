"""Starts the host pass while the device pass still runs.

Its object is kept only if it turns out to have had the very header that it should have.
"""

import functools
import os
import threading
from collections.abc import Callable, Iterator
from concurrent import futures
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from pathlib import Path

from sycl_tool.compile import device
from sycl_tool.compile.agreement.verdict import Judge
from sycl_tool.compile.attempts import Attempt, HostPass
from sycl_tool.compile.device import DeviceCode
from sycl_tool.compile.memory import Memory
from sycl_tool.compile.passes.commands import Dialect
from sycl_tool.compile.unit import Unit
from sycl_tool.dpcpp import integration
from sycl_tool.process import AbandonedError

_POLL_SECONDS = 0.02
_GIVE_UP = "#include <__sycl_tool_stops_here>\n"


class Watch:
    """Looks out for the integration header, in the folder of the last device pass."""

    def __init__(self, unit: Unit, folder: Path, judge_of: Callable[[DeviceCode], Judge]) -> None:
        self._unit, self._folder, self._judge_of = unit, folder, judge_of
        self._size = 0
        self._judge: Judge | None = None
        self.ended: Future[DeviceCode] = Future()

    @property
    def has_failed(self) -> bool:
        return self.ended.done() and self.ended.exception() is not None

    def look(self) -> Judge | None:
        if not self._judge and (code := self._code()):
            self._judge = self._judge_of(code)
        return self._judge

    def wait(self) -> Judge | None:
        """None if the device side has failed."""
        while not self.has_failed:
            if judge := self.look():
                return judge
            futures.wait([self.ended], _POLL_SECONDS)
        return None

    def _code(self) -> DeviceCode | None:
        if self.ended.done():
            return None if self.has_failed else self.ended.result()
        before = self._size
        with suppress(FileNotFoundError):
            self._size = (self._folder / "header").stat().st_size
        # While it grows, it is not whole.
        if self._size == before and (seen := device.preview(self._unit, self._folder)):
            return device.NO_DEVICE_CODE._replace(integration=seen)
        return None


def start(host: HostPass, memory: Memory | None, watch: Watch) -> Attempt | None:
    if watch.ended.done():
        return None

    @functools.cache
    def foreseen() -> tuple[str, str] | None:
        """The header and footer, once they are known, if this compiler is to get them."""
        judge = watch.wait()
        if not judge or (host.runner.run.dialect is not Dialect.CC1 and judge.needs_dpcpp()):
            return None
        binding = judge.guess(memory.binding if memory else None)
        return host.header(judge, binding), integration.host_footer(judge.code)

    # g++ preprocesses all of a file before it parses any, so it can do nothing while it waits.
    if host.runner.reads_sycl_as_text and host.runner.run.dialect is not Dialect.GCC:
        return _reading_sycl_meanwhile(host, lambda: (foreseen() or [_GIVE_UP])[0])
    if memory:
        last = memory.header, memory.footer
        with suppress(AbandonedError):
            hopeful = host.until(
                lambda: watch.has_failed or bool(watch.look() and foreseen() != last)
            )
            return hopeful.attempt(*last)
    if texts := foreseen():
        with suppress(AbandonedError):
            return host.until(lambda: watch.has_failed).attempt(*texts)
    return None


def _reading_sycl_meanwhile(host: HostPass, header: Callable[[], str]) -> Attempt:
    """Clang needs seconds for SYCL's headers, and ours only after those."""
    path = host.runner.workspace.folder("host") / "header.hpp"
    with _written_when_opened(path, header):
        ran = host.run(path, "")
    return host.examined(ran, os.fsdecode(path.read_bytes()), "")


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

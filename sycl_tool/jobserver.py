"""Runs tasks in parallel: within make's jobserver when there is one, and else on idle cores."""

import os
import re
import select
import stat
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache, partial
from typing import TypeVar, cast

_T = TypeVar("_T")
_U = TypeVar("_U")
_POLL_SECONDS = 0.05
_LOAD = "/proc/loadavg"


def run_all(tasks: Sequence[Callable[[], _T]], jobs: int) -> list[_T]:
    """Runs the tasks in parallel, and returns their results in order.

    `jobs` limits how many run at once, and 0 means one for each core that is idle. Compilers that
    take turns on a core spoil each other's caches, which costs a build a twentieth.
    """
    if len(tasks) == 1:
        return [tasks[0]()]
    flags = os.environ.get("MAKEFLAGS", "")
    server = _connect(flags)
    if not jobs and "-j1" in flags.split():
        jobs = 1
    limit = jobs or len(os.sched_getaffinity(0))
    room = limit if jobs or server is not None else _idle_cores()
    started: list[Future[_T]] = []
    with ThreadPoolExecutor(limit) as pool:
        own_slot: Future[_T] | None = None
        while len(started) < len(tasks):
            running = [future for future in started if not future.done()]
            if any(future.done() and future.exception() for future in started):
                break
            task = tasks[len(started)]
            if len(running) >= limit:
                wait(running, return_when=FIRST_COMPLETED)
            elif running and len(running) >= room:
                if not wait(running, _POLL_SECONDS, FIRST_COMPLETED).done:
                    room = len(running) + _idle_cores()
            elif server is None or own_slot not in running:
                started.append(own_slot := pool.submit(task))
            elif token := _take_token(server):
                started.append(pool.submit(partial(_holding, server, token, task)))
        # A signal ends this wait, and then the pool's own one keeps the clean-up back.
        wait(started)
    return [future.result() for future in started]


def run_both(first: Callable[[], _T], second: Callable[[], _U], jobs: int) -> tuple[_T, _U]:
    """Runs two tasks side by side.

    `second` starts no sooner than `first`, and not at all if that has failed by then.
    """
    results = run_all([first, second], jobs)
    return cast(_T, results[0]), cast(_U, results[1])


def _idle_cores() -> int:
    """Counts the whole machine's, with that of the thread that asks."""
    with open(_LOAD) as load:
        runnable = int(load.read().split()[3].partition("/")[0])
    return (os.cpu_count() or 1) - (runnable - 1)


@cache
def _connect(flags: str) -> int | None:
    """Opens the jobserver anew, so that our reads are non-blocking and make's stay as they are.

    That happens once, before any task runs: later, a pipe of our own could have its number.
    """
    named = re.findall(r"--jobserver-(?:auth|fds)=(?:fifo:(\S+)|(\d+),(\d+))", flags)
    if not named:
        return None
    fifo, *ends = named[-1]
    paths = [fifo] if fifo else [f"/proc/self/fd/{end}" for end in ends]
    # Before 4.4, make names the pipe to every recipe but passes it only to those marked +.
    with suppress(OSError):
        if stat.S_ISFIFO(os.stat(paths[0]).st_mode) and os.path.samefile(paths[0], paths[-1]):
            return os.open(paths[0], os.O_RDWR | os.O_NONBLOCK)
    return None


def _take_token(server: int) -> bytes:
    select.select([server], [], [], _POLL_SECONDS)
    try:
        return os.read(server, 1)
    except BlockingIOError:
        return b""


def _holding(server: int, token: bytes, task: Callable[[], _T]) -> _T:
    try:
        return task()
    finally:
        os.write(server, token)

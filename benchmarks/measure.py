"""Times commands."""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

# Runs sycl-c++, then reports its own processor time and memory, apart from the compilers'.
_OWN_USAGE = """
import resource, sys
from sycl_tool import driver
code = driver.main()
usage = resource.getrusage(resource.RUSAGE_SELF)
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(usage.ru_utime + usage.ru_stime, peak.split()[1])
sys.exit(code)
"""


class Run(NamedTuple):
    seconds: float
    # Of the largest process.
    megabytes: float
    output: str
    processor_seconds: float = 0


class Row(NamedTuple):
    """One piece of work, done in turn by both sides."""

    name: str
    theirs: list[Run]
    ours: list[Run]

    @property
    def ratios(self) -> list[float]:
        return sorted(b.seconds / a.seconds for a, b in zip(self.theirs, self.ours, strict=True))

    @property
    def cells(self) -> list[str]:
        sides, ratios = (self.theirs, self.ours), self.ratios
        return [
            self.name,
            *(f"{median(run.seconds for run in runs):.2f}" for runs in sides),
            f"**{median(ratios):.2f}**",
            f"{ratios[0]:.2f} to {ratios[-1]:.2f}",
            " / ".join(f"{max(run.megabytes for run in runs):.0f}" for runs in sides),
        ]


def run(command: Sequence[object], folder: Path, env: Mapping[str, object] | None = None) -> Run:
    words = [str(word) for word in command]
    variables = {**os.environ, **{name: str(value) for name, value in (env or {}).items()}}
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        child = subprocess.Popen(words, cwd=folder, env=variables, stdout=log, stderr=log)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = status
        log.seek(0)
        output = log.read()
    if status:
        sys.exit(f"{shlex.join(words)[:300]} failed:\n{output}")
    return Run(seconds, usage.ru_maxrss / 1024, output, usage.ru_utime + usage.ru_stime)


def own_usage(arguments: Sequence[object], folder: Path, env: Mapping[str, object]) -> Run:
    output = run([sys.executable, "-c", _OWN_USAGE, *arguments], folder, env).output
    seconds, kilobytes = output.split()[-2:]
    return Run(float(seconds), int(kilobytes) / 1024, output)


def in_turn(
    name: str, repeats: int, theirs: Callable[[int], Run], ours: Callable[[int], Run]
) -> Row:
    """They take turns, so that a noisy minute falls on both."""
    rounds = [(theirs(turn), ours(turn)) for turn in range(1, repeats + 1)]
    return Row(name, [first for first, _ in rounds], [second for _, second in rounds])

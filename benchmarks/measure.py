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
    return Run(seconds, usage.ru_maxrss / 1024, output)


def kernel_seconds(program: str, folder: Path, env: Mapping[str, object]) -> float:
    """What a benchmark program reports for its kernels, after its result."""
    return float(run([program], folder, {**env, "TIME_KERNELS": 1}).output.split()[1])


def own_usage(arguments: Sequence[object], folder: Path, env: Mapping[str, object]) -> Run:
    output = run([sys.executable, "-c", _OWN_USAGE, *arguments], folder, env).output
    seconds, kilobytes = output.split()[-2:]
    return Run(float(seconds), int(kilobytes) / 1024, output)


def in_turn(repeats: int, *steps: Callable[[int], float]) -> list[float]:
    """Each step's median. They take turns, so that a noisy minute falls on all of them."""
    rounds = [[step(turn) for step in steps] for turn in range(1, repeats + 1)]
    return [median(times) for times in zip(*rounds, strict=True)]

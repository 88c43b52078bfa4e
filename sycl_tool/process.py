"""Runs programs, and stops them all when we are stopped."""

import atexit
import gc
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, suppress
from subprocess import PIPE
from typing import IO, NamedTuple, NoReturn

from sycl_tool.errors import ReportedError, SyclToolError, say

# This variable tells a child that one of our own steps has started it.
INSIDE = "_SYCL_TOOL_INSIDE"
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_OBJECTS_BETWEEN_COLLECTIONS = 50_000
_verbose = False
_steps: list["Step"] = []
_stopped_by = 0


class _Stopped(BaseException):
    pass


class Step(NamedTuple):
    """One process that has run."""

    name: str
    start: float
    seconds: float


class Moment(NamedTuple):
    time: float
    steps_before: int


class Result(NamedTuple):
    command: Sequence[str]
    code: int
    stdout: bytes
    stderr: bytes

    @property
    def output(self) -> str:
        return os.fsdecode(self.stdout)

    @property
    def messages(self) -> str:
        return os.fsdecode(self.stderr)

    def check(self, what: str) -> "Result":
        """Raises an error that shows the command and its output, if it has failed."""
        if self.code:
            ending = f"signal {-self.code}" if self.code < 0 else f"exit code {self.code}"
            said = (self.output + self.messages).rstrip()
            raise SyclToolError(f"{what} failed with {ending}:\n{shlex.join(self.command)}\n{said}")
        return self

    def relay(self) -> None:
        """Passes on what a compiler or linker has printed, and its failure."""
        sys.stdout.buffer.write(self.stdout)
        sys.stdout.flush()
        sys.stderr.buffer.write(self.stderr)
        sys.stderr.flush()
        if self.code < 0:
            raise SyclToolError(
                f"{self.command[0]} crashed with signal {-self.code}. "
                "Set SYCL_TOOL_VERBOSE=1 to see its command."
            )
        if self.code:
            raise ReportedError(self.code)


def set_verbose(verbose: bool) -> None:
    global _verbose
    _verbose = verbose


def now() -> Moment:
    return Moment(time.time(), len(_steps))


def steps_since(moment: Moment) -> list[Step]:
    return _steps[moment.steps_before :]


def run(
    command: Sequence[str],
    env: Mapping[str, str | None] | None = None,
    *,
    step: str = "",
    stdout: os.PathLike[str] | None = None,
    is_wordy: bool = False,
) -> Result:
    """Runs a program with its output captured, and times it. Every process starts here.

    `env` sets variables, or with None removes them. `step` names it in reports, and `stdout`
    names a file for an output that is too large to hold. A program that `is_wordy` prints to
    temporary files, since a pipe would wake us at each of its thousands of writes.
    """
    if _stopped_by:
        raise _Stopped
    _log(shlex.join(command) + (f" > {shlex.quote(str(stdout))}" if stdout else ""))
    variables = {k: v for k, v in {**os.environ, **(env or {})}.items() if v is not None}
    start = time.time()
    if is_wordy:
        with tempfile.TemporaryFile() as first, tempfile.TemporaryFile() as second:
            code = _wait_for(command, variables, first, second).code
            result = Result(command, code, _written(first), _written(second))
    else:
        with open(stdout, "wb") if stdout else nullcontext(PIPE) as file:
            result = _wait_for(command, variables, file, PIPE)
    done = Step(step or os.path.basename(command[0]), start, time.time() - start)
    _steps.append(done)
    explain(f"{done.name} took {done.seconds:.2f} s")
    return result


def _wait_for(
    command: Sequence[str], env: Mapping[str, str], stdout: IO[bytes] | int, stderr: IO[bytes] | int
) -> Result:
    try:
        # Inherited descriptors stay open: they may be make's jobserver.
        child = subprocess.Popen(command, stdout=stdout, stderr=stderr, env=env, close_fds=False)
    except OSError as error:
        raise _cannot_run(command, error) from None
    with child:
        try:
            output, messages = child.communicate()
        except BaseException:
            with suppress(ProcessLookupError):
                _kill(child.pid)
            raise
    return Result(command, child.returncode, output or b"", messages or b"")


def _written(file: IO[bytes]) -> bytes:
    file.seek(0)
    return file.read()


def explain(text: str) -> None:
    """Prints a comment among the commands, under SYCL_TOOL_VERBOSE."""
    _log("# " + text.replace("\n", " "))


def become(command: Sequence[str]) -> NoReturn:
    _log(shlex.join(command))
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    try:
        os.execvp(command[0], list(command))
    except OSError as error:
        raise _cannot_run(command, error) from None


def run_main(main: Callable[[], None]) -> int:
    """Runs a command's main function, and turns every expected ending into an exit code."""
    for number in _STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _stop)
    # Looking for cycles, during the imports and at the exit, would be a tenth of our time.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    try:
        main()
        sys.stdout.flush()
    except ReportedError as error:
        return error.code
    except SyclToolError as error:
        say("error", error)
        return 1
    except BrokenPipeError:
        _die_by(signal.SIGPIPE)
    except OSError as error:
        name = error.filename2 or error.filename
        say("error", f"{name}: {error.strerror}." if name else error)
        return 1
    finally:
        if _stopped_by:
            _die_by(_stopped_by)
    return 0


def _log(line: str) -> None:
    if _verbose:
        sys.stderr.buffer.write(os.fsencode(line + "\n"))
        sys.stderr.flush()


def _cannot_run(command: Sequence[str], error: OSError) -> SyclToolError:
    return SyclToolError(
        f"cannot run {command[0]}: {error.strerror}. Install it, or give its full path."
    )


def _die_by(number: int) -> None:
    signal.signal(number, signal.SIG_DFL)
    os.kill(os.getpid(), number)


def _stop(number: int, _frame: object) -> None:
    global _stopped_by
    if _stopped_by:
        return  # A second Ctrl-C must not cut the clean-up short.
    _stopped_by = number
    _kill_children_of(os.getpid())
    raise _Stopped


def _kill_children_of(parent: int) -> None:
    for pid in (int(name) for name in os.listdir("/proc") if name.isdecimal()):
        with suppress(OSError), open(f"/proc/{pid}/stat", "rb") as stat:
            if int(stat.read().rpartition(b")")[2].split()[1]) == parent:
                _kill(pid)


def _kill(pid: int) -> None:
    """Kills a process and all that it has started.

    Compiler drivers pass no signal on. Each process is frozen first, so it starts no more.
    """
    os.kill(pid, signal.SIGSTOP)
    _kill_children_of(pid)
    os.kill(pid, signal.SIGKILL)

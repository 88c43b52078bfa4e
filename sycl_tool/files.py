"""Writes outputs whole or not at all, and finds the files that ship with the package."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sycl_tool.errors import SyclToolError

PACKAGE = Path(__file__).resolve().parent
# How many numbers follow the path in a stamp.
STAMP_NUMBERS = 4


def shipped(name: str) -> Path:
    """Returns a top-level folder of the checkout, which an installed wheel holds inside the
    package.
    """
    return PACKAGE / name if (PACKAGE / name).is_dir() else PACKAGE.parent / name


def is_stream(output: str) -> bool:
    """Says whether an output such as /dev/null must be written to instead of replaced."""
    if output == "-" or output.startswith(("/dev/std", "/dev/fd/")):
        return True
    return os.path.exists(output) and not os.path.isfile(output)


def check_output(output: str, inputs: list[str]) -> None:
    folder = os.path.dirname(output) or "."
    if not os.path.isdir(folder):
        raise SyclToolError(f"cannot write {output}: there is no folder {folder}. Create it first.")
    if not is_stream(output) and not os.access(folder, os.W_OK):
        raise SyclToolError(f"cannot write {output}: its folder is read-only. Change -o.")
    if os.path.isdir(output):
        raise SyclToolError(f"cannot write {output}: it is a folder. Name a file after -o.")
    if os.path.isfile(output) and os.path.realpath(output) in map(os.path.realpath, inputs):
        raise SyclToolError(
            f"{output} is both an input and the output. Name another file after -o."
        )


@contextmanager
def removed_after(path: Path) -> Iterator[Path]:
    try:
        yield path
    finally:
        path.unlink(missing_ok=True)


def write(output: str | Path, data: bytes) -> None:
    try:
        if is_stream(str(output)):
            with open("/dev/stdout" if output == "-" else output, "ab") as stream:
                stream.write(data)
            return
        with removed_after(Path(output).with_name(f".sycl-{os.urandom(6).hex()}.tmp")) as draft:
            draft.write_bytes(data)
            draft.replace(output)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(output)) from None


def publish(draft: Path, output: str) -> None:
    if is_stream(output):
        write(output, draft.read_bytes())
    else:
        shutil.move(draft, output)


def contents(path: str) -> bytes:
    """Returns a file's bytes, or b"" for a missing file, such as one that `#line` names."""
    return Path(path).read_bytes() if os.path.isfile(path) else b""


def stamp(path: str | Path) -> str:
    """Returns a string that changes whenever the file does, without reading the file.

    It holds the path, size, inode and times, including the ctime, which no tool can set
    back.
    """
    try:
        status = os.stat(path)
    except OSError:
        return f"{path} is missing"
    return f"{path} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"


def working_folder() -> str:
    """Returns the current folder as compilers name it, through any symbolic link in $PWD."""
    named = os.environ.get("PWD", "")
    with suppress(OSError):
        if os.path.isabs(named) and os.path.samefile(named, "."):
            return named
    return os.getcwd()

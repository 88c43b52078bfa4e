"""Fills an output folder whole, or leaves it as it was."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sycl_tool.errors import SyclToolError

_STAGE = ".sycl-tool-unfinished"


def held_by(folder: Path) -> set[str]:
    """Returns every file in the folder, apart from what a killed run left behind."""
    if folder.exists() and not folder.is_dir():
        raise SyclToolError(f"{folder} is a file. Name a new or empty folder after -o.")
    paths = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    names = (path.relative_to(folder) for path in paths)
    return {str(name) for name in names if name.parts[0] != _STAGE}


def refuse_others(folder: Path, others: set[str]) -> None:
    if others:
        raise SyclToolError(
            f"{folder} already holds other files, such as {min(others)}. "
            "Name a new or empty folder after -o."
        )


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """Gives a temporary folder.

    On success, its entries replace those of the same names in `folder`.
    """
    new_folders = [path for path in (folder, *folder.parents) if not path.exists()]
    stage = folder / _STAGE
    try:
        shutil.rmtree(stage, ignore_errors=True)
        (stage / "new").mkdir(parents=True)
        yield stage / "new"
        for name in os.listdir(stage / "new"):
            with suppress(FileNotFoundError):
                (folder / name).rename(stage / f"old-{name}")
            (stage / "new" / name).rename(folder / name)
    except OSError as error:
        raise SyclToolError(
            f"cannot write {folder}: {error.strerror or error}. Make room, or name another folder."
        ) from None
    finally:
        shutil.rmtree(stage, ignore_errors=True)
        for path in new_folders:
            with suppress(OSError):
                path.rmdir()

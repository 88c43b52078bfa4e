"""Installs DPC++ and its CPU device from conda-forge."""

import asyncio
import fcntl
import os
import re
import shutil
from collections.abc import Callable
from pathlib import Path

from sycl_tool.errors import SyclToolError
from sycl_tool.toolchain.dpcpp import UNFINISHED, Dpcpp

PACKAGE = "dpcpp_impl_linux-64"
LICENCE = "Intel's End User License Agreement for Developer Tools"


def install(version: str, prefix: Path, announce: Callable[[str], None]) -> Dpcpp:
    """Packages record their prefix, so they go straight into it, while it is marked unfinished."""
    if not re.fullmatch(r"\d+(\.\d+)*", version):
        raise SyclToolError(f"{version!r} is not a version. Give one such as 2025.3.2.")
    prefix.mkdir(parents=True, exist_ok=True)
    lock = os.open(prefix, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        found = Dpcpp.at(prefix)
        if found and any(prefix.glob(f"conda-meta/{PACKAGE}-{version}[-.]*json")):
            announce(f"DPC++ {version} is already installed in {prefix}")
            return found
        if any(prefix.iterdir()) and not (prefix / UNFINISHED).exists():
            raise SyclToolError(
                f"{prefix} holds other files than DPC++ {version}. Give an empty --prefix."
            )
        (prefix / UNFINISHED).touch()
        _empty(prefix)
        try:
            asyncio.run(_download(version, prefix, announce))
        except BaseException:
            _empty(prefix)
            raise
        (prefix / UNFINISHED).unlink()
    finally:
        os.close(lock)
    if not (found := Dpcpp.at(prefix)):
        raise SyclToolError(f"DPC++ {version} has no SYCL compiler in {prefix}. Try a newer one.")
    return found


def _empty(prefix: Path) -> None:
    for path in prefix.iterdir():
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path, ignore_errors=True)
        elif path.name != UNFINISHED:
            path.unlink()


async def _download(version: str, prefix: Path, announce: Callable[[str], None]) -> None:
    import rattler

    # Inside the prefix, so that no other folder need be writable and files are linked, not copied.
    downloads = prefix / ".downloads"
    try:
        records = await rattler.solve(
            ["conda-forge"],
            [f"{PACKAGE}={version}"],
            gateway=rattler.Gateway(cache_dir=downloads / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        size = sum(record.size or 0 for record in records) / 1e6
        announce(
            f"Installing DPC++ {version} and its CPU device in {prefix}: {size:.0f} MB to "
            f"download, about 3 GB on disk, under {LICENCE}."
        )
        await rattler.install(records, prefix, cache_dir=downloads / "packages")
    except Exception as error:  # rattler's errors share no other base.
        raise SyclToolError(
            f"cannot install DPC++ {version} from conda-forge: {str(error).strip()}\n"
            "Check the version, the network and the free space, and run this again."
        ) from None
    shutil.rmtree(downloads)

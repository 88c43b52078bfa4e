"""Installs DPC++ and its CPU device from conda-forge, or brings an earlier install up to date."""

import asyncio
import fcntl
import os
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from sycl_tool import files
from sycl_tool.errors import SyclToolError
from sycl_tool.toolchain.dpcpp import OWN_FOLDER, UNFINISHED, Dpcpp

if TYPE_CHECKING:
    from rattler import RepoDataRecord

PACKAGE = "dpcpp_impl_linux-64"
LICENCE = "Intel's End User License Agreement for Developer Tools"
_CHANNELS = ["conda-forge"]
# Later builds need the libstdc++ of GCC 14, so the CPU device cannot load after an older one.
_TBB = "tbb 2022.1.0 h4ce085d_0"
# A bundle holds these, and their licence texts come only with the download.
_OTHERS_IN_BUNDLES = ("libhwloc", "libiconv", "libxml2", "libxml2-16", "ocl-icd", "tbb")
Announce = Callable[[str], None]


@contextmanager
def locked(prefix: Path) -> Iterator[None]:
    prefix.mkdir(parents=True, exist_ok=True)
    lock = os.open(prefix, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
    finally:
        os.close(lock)


def installed_version(prefix: Path) -> str | None:
    records = prefix.glob(f"conda-meta/{PACKAGE}-*.json")
    return next((path.name.removeprefix(f"{PACKAGE}-").split("-")[0] for path in records), None)


def install(version: str, prefix: Path, announce: Announce, more: Sequence[str] = ()) -> Dpcpp:
    """Packages record their prefix, so they go straight into it, while it is marked unfinished.

    `more` are further packages, each as a name, a version and a build.
    """
    if not re.fullmatch(r"\d+(\.\d+)*", version):
        raise SyclToolError(f"{version!r} is not a version. Give one such as 2025.3.2.")
    present = installed_version(prefix) or ""
    if (found := Dpcpp.at(prefix)) and f"{present}.".startswith(f"{version}."):
        wanted = [*(_tested(present) or [_TBB]), *more]
        if missing := [package for package in wanted if not _is_installed(package, prefix)]:
            announce(f"Updating {prefix}: {', '.join(missing)}")
            asyncio.run(_update(wanted, prefix))
        else:
            announce(f"DPC++ {version} is already installed in {prefix}")
        return found
    if any(prefix.iterdir()) and not (prefix / UNFINISHED).exists():
        raise SyclToolError(
            f"{prefix} holds other files than DPC++ {version}. Give an empty --prefix."
        )
    (prefix / UNFINISHED).touch()
    _empty(prefix)
    try:
        asyncio.run(_download(version, more, prefix, announce))
    except BaseException:
        _empty(prefix)
        raise
    (prefix / UNFINISHED).unlink()
    if not (found := Dpcpp.at(prefix)):
        raise SyclToolError(f"DPC++ {version} has no SYCL compiler in {prefix}. Try a newer one.")
    return found


def _tested(version: str) -> list[str]:
    """The very packages that the tests ran on, if they ran on this version."""
    path = files.PACKAGE / f"toolchain/packages/{version}.txt"
    return path.read_text().splitlines() if path.exists() else []


def _is_installed(package: str, prefix: Path) -> bool:
    return (prefix / f"conda-meta/{package.replace(' ', '-')}.json").exists()


def _empty(prefix: Path) -> None:
    for path in prefix.iterdir():
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path, ignore_errors=True)
        elif path.name != UNFINISHED:
            path.unlink()


@contextmanager
def _downloads(prefix: Path) -> Iterator[Path]:
    """Inside the prefix, so that no other folder need be writable and files are linked."""
    folder = prefix / ".downloads"
    try:
        yield folder
    except SyclToolError:
        raise
    except Exception as error:  # rattler's errors share no other base.
        raise SyclToolError(
            f"cannot install DPC++ from conda-forge in {prefix}: {str(error).strip()}\n"
            "Check the version, the network and the free space, and run this again."
        ) from None
    finally:
        shutil.rmtree(folder, ignore_errors=True)


async def _download(version: str, more: Sequence[str], prefix: Path, announce: Announce) -> None:
    import rattler

    with _downloads(prefix) as downloads:
        tested = _tested(version)
        records = await _records([*(tested or [_TBB]), *more], downloads)
        if not tested:
            announce(f"No tested set of packages is known for DPC++ {version}, so one is solved.")
            solved = await rattler.solve(
                _CHANNELS,
                [f"{PACKAGE}={version}"],
                gateway=rattler.Gateway(cache_dir=downloads / "index"),
                virtual_packages=rattler.VirtualPackage.detect(),
            )
            records = _joined(records, solved)
        size = sum(record.size or 0 for record in records) / 1e6
        announce(
            f"Installing DPC++ {version} and its CPU device in {prefix}: {size:.0f} MB to "
            f"download, about 3 GB on disk, under {LICENCE}."
        )
        await rattler.install(records, prefix, cache_dir=downloads / "packages")
        _keep_licences(downloads, prefix)


async def _update(packages: Sequence[str], prefix: Path) -> None:
    """Removes no package: a program that was built against the prefix may use it."""
    import rattler

    with _downloads(prefix) as downloads:
        wanted = await _records(packages, downloads)
        fetched = [
            record
            for record, package in zip(wanted, packages, strict=True)
            if not _is_installed(package, prefix) or record.name.normalized in _OTHERS_IN_BUNDLES
        ]
        # Somewhere else first, so that a failed download leaves the prefix as it was.
        cache = downloads / "packages"
        await rattler.install(fetched, downloads / "trial", cache_dir=cache, show_progress=False)
        present = [rattler.PrefixRecord.from_path(p) for p in prefix.glob("conda-meta/*.json")]
        changed = [r for r, p in zip(wanted, packages, strict=True) if not _is_installed(p, prefix)]
        await rattler.install(_joined(changed, present), prefix, cache, show_progress=False)
        _keep_licences(downloads, prefix)


async def _records(packages: Sequence[str], downloads: Path) -> "list[RepoDataRecord]":
    import rattler

    specs = [package.replace(" ", " ==", 1) for package in packages]
    gateway = rattler.Gateway(cache_dir=downloads / "index")
    answers = await gateway.query(_CHANNELS, ["linux-64", "noarch"], specs, recursive=False)
    found = {f"{r.name.normalized} {r.version} {r.build}": r for rs in answers for r in rs}
    if missing := [package for package in packages if package not in found]:
        raise SyclToolError(f"conda-forge does not offer {', '.join(missing)}. Check its mirror.")
    return [found[package] for package in packages]


def _joined(
    first: "Sequence[RepoDataRecord]", others: "Sequence[RepoDataRecord]"
) -> "list[RepoDataRecord]":
    names = {record.name.normalized for record in first}
    return [*first, *(record for record in others if record.name.normalized not in names)]


def _keep_licences(downloads: Path, prefix: Path) -> None:
    for texts in downloads.glob("packages/*/info/licenses"):
        package = texts.parent.parent.name.rsplit("-", 2)[0]
        shutil.copytree(texts, prefix / OWN_FOLDER / "licences" / package, dirs_exist_ok=True)

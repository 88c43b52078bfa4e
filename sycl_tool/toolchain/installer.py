"""Installs DPC++ and its CPU device from conda packages, or updates an earlier install."""

import asyncio
import fcntl
import os
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import rattler
from rattler import RepoDataRecord

from sycl_tool import files
from sycl_tool.errors import SyclToolError
from sycl_tool.toolchain import libraries, package_sources
from sycl_tool.toolchain.dpcpp import OWN_FOLDER, UNFINISHED, Dpcpp
from sycl_tool.toolchain.package_sources import Source

PACKAGE = "dpcpp_impl_linux-64"
LICENCE = "Intel's End User License Agreement for Developer Tools"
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


def install(
    version: str, prefix: Path, announce: Announce, source: Source, more: Sequence[str] = ()
) -> Dpcpp:
    """Installs or updates a toolchain.

    Packages record their prefix, so they go straight into it, while it is marked unfinished.

    `more` are further packages, each as a name, a version and a build.
    """
    _check_version(version)
    present = installed_version(prefix) or ""
    if (found := Dpcpp.at(prefix)) and f"{present}.".startswith(f"{version}."):
        wanted = [*(_tested(present) or [_TBB]), *more]
        if any(prefix.glob("conda-meta/level-zero-[0-9]*.json")):
            wanted = list(dict.fromkeys([*wanted, *libraries.conda_packages(["level-zero"])]))
        if missing := [package for package in wanted if not _is_installed(package, prefix)]:
            announce(f"Updating {prefix}: {', '.join(missing)}")
            asyncio.run(_update(wanted, prefix, source))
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
        asyncio.run(_install(version, more, prefix, announce, source))
    except BaseException:
        _empty(prefix)
        raise
    (prefix / UNFINISHED).unlink()
    if not (found := Dpcpp.at(prefix)):
        raise SyclToolError(f"DPC++ {version} has no SYCL compiler in {prefix}. Try a newer one.")
    return found


def _check_version(version: str) -> None:
    if not re.fullmatch(r"\d+(\.\d+)*", version):
        raise SyclToolError(f"{version!r} is not a version. Give one such as 2025.3.2.")


def _tested(version: str) -> list[str]:
    """Returns the exact packages that the tests ran on, if they ran on this version."""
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
def _downloads(prefix: Path, source: Source) -> Iterator[Path]:
    """Gives a folder for downloads.

    It lies inside the prefix, so that no other folder need be writable.
    """
    folder = prefix / ".downloads"
    try:
        yield folder
    except SyclToolError:
        raise
    except Exception as error:  # rattler's errors share no other base.
        raise SyclToolError(
            f"cannot bring DPC++ from {source} to {prefix}: {str(error).strip()}\n"
            "Check the version, the network and the free space, and run this again. Behind a "
            "mirror, use --channel; with no network, --from."
        ) from None
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def download(
    version: str, extras: Sequence[str], folder: Path, announce: Announce, source: Source
) -> None:
    """Fetches all that an install needs, for a machine with no network."""

    async def fetch() -> None:
        with _downloads(folder, source) as scratch:
            more = libraries.conda_packages(extras)
            records = await _records(version, more, scratch, announce, source)
            exact = next(str(r.version) for r in records if r.name.normalized == PACKAGE)
            announce(f"Downloading DPC++ {exact} to {folder}, under {LICENCE}.")
            wheels = [wheel for name in extras for wheel in libraries.wheels(name, exact)]
            await package_sources.fill(
                folder, records, wheels, {"version": exact, "with": list(extras)}
            )

    _check_version(version)
    folder.mkdir(parents=True, exist_ok=True)
    asyncio.run(fetch())


async def _records(
    version: str, more: Sequence[str], scratch: Path, announce: Announce, source: Source
) -> list[RepoDataRecord]:
    tested = _tested(version)
    records = await source.records(list(dict.fromkeys([*(tested or [_TBB]), *more])), scratch)
    if tested:
        return records
    announce(f"No tested set of packages is known for DPC++ {version}, so one is solved.")
    return _joined(records, await source.solved(f"{PACKAGE}={version}", scratch))


async def _install(
    version: str, more: Sequence[str], prefix: Path, announce: Announce, source: Source
) -> None:
    with _downloads(prefix, source) as downloads:
        records = await _records(version, more, downloads, announce, source)
        size = sum(record.size or 0 for record in records) / 1e6
        announce(
            f"Installing DPC++ {version} and its CPU device in {prefix}: {size:.0f} MB from "
            f"{source}, about 3 GB on disk, under {LICENCE}."
        )
        await rattler.install(
            records, prefix, downloads / "packages", client=rattler.Client.default_client()
        )
        _keep_licences(downloads, prefix)


async def _update(packages: Sequence[str], prefix: Path, source: Source) -> None:
    """Installs those of the packages that the prefix lacks or has in another version.

    It removes no package, since a program that was built against the prefix may use it.
    """
    with _downloads(prefix, source) as downloads:
        wanted = await source.records(packages, downloads)
        fetched = [
            record
            for record, package in zip(wanted, packages, strict=True)
            if not _is_installed(package, prefix) or record.name.normalized in _OTHERS_IN_BUNDLES
        ]
        # Somewhere else first, so that a failed download leaves the prefix as it was.
        cache = downloads / "packages"
        await rattler.install(
            fetched,
            downloads / "trial",
            cache,
            show_progress=False,
            client=rattler.Client.default_client(),
        )
        present = [rattler.PrefixRecord.from_path(p) for p in prefix.glob("conda-meta/*.json")]
        changed = [r for r, p in zip(wanted, packages, strict=True) if not _is_installed(p, prefix)]
        await rattler.install(_joined(changed, present), prefix, cache, show_progress=False)
        _keep_licences(downloads, prefix)


def _joined(
    first: Sequence[RepoDataRecord], others: Sequence[RepoDataRecord]
) -> list[RepoDataRecord]:
    names = {record.name.normalized for record in first}
    return [*first, *(record for record in others if record.name.normalized not in names)]


def _keep_licences(downloads: Path, prefix: Path) -> None:
    for texts in downloads.glob("packages/*/info/licenses"):
        package = texts.parent.parent.name.rsplit("-", 2)[0]
        shutil.copytree(texts, prefix / OWN_FOLDER / "licences" / package, dirs_exist_ok=True)

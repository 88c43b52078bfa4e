"""Where an install gets its packages: a conda channel, or a folder that was filled from one."""

import hashlib
import json
import re
import shutil
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import unquote, urlparse

import rattler
from rattler import RepoDataRecord
from rattler.package_streaming import download_to_path

from sycl_tool import files, process
from sycl_tool.errors import SyclToolError

MANIFEST = "sycl-tool-packages.json"
_FORMAT = 1
_FIELDS = ("name", "version", "build", "build_number", "subdir", "depends", "size", "license")


class Source(Protocol):
    @property
    def pip_options(self) -> list[str]: ...

    async def records(self, packages: Sequence[str], scratch: Path) -> list[RepoDataRecord]:
        """Returns the record of each package, which is given as a name, a version and a build."""

    async def solved(self, spec: str, scratch: Path) -> list[RepoDataRecord]:
        """Returns a package with all that it depends on."""


def spelled(record: RepoDataRecord) -> str:
    return f"{record.name.normalized} {record.version} {record.build}"


class Channel:
    def __init__(self, address: str) -> None:
        self.address = address
        self.pip_options: list[str] = []

    def __str__(self) -> str:
        # A password or a token is not for messages.
        return re.sub(r"(?<=//)[^/]*@|/t/[^/]+", "", self.address)

    async def records(self, packages: Sequence[str], scratch: Path) -> list[RepoDataRecord]:
        specs = [package.replace(" ", " ==", 1) for package in packages]
        gateway = rattler.Gateway(scratch / "index", client=rattler.Client.default_client())
        answers = await gateway.query(
            [self.address], ["linux-64", "noarch"], specs, recursive=False
        )
        offered = (record for records in answers for record in records)
        return _picked(packages, offered, f"{self} does not offer", "Check that mirror.")

    async def solved(self, spec: str, scratch: Path) -> list[RepoDataRecord]:
        gateway = rattler.Gateway(scratch / "index", client=rattler.Client.default_client())
        machine = rattler.VirtualPackage.detect()
        return await rattler.solve(
            [self.address], [spec], gateway=gateway, virtual_packages=machine
        )


class Folder:
    """The files that `sycl-tool install --download` has fetched, each checked against its hash."""

    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().absolute()
        self.pip_options = ["--no-index", "--find-links", str(self.path)]
        try:
            manifest = json.loads((self.path / MANIFEST).read_bytes())
            self.version: str = manifest["version"]
            self.extras: list[str] = manifest["with"]
            hashes = dict(manifest["sha256"])
            self._records = [self._record(name, row) for name, row in manifest["conda"].items()]
        except (OSError, ValueError, LookupError, TypeError):
            raise SyclToolError(
                f"{self.path / MANIFEST} is missing or damaged. Fill that folder with "
                "`sycl-tool install --download`."
            ) from None
        for name, wanted in hashes.items():
            if (found := _sha256(self.path / name)) != wanted:
                raise SyclToolError(
                    f"{self.path / name} is {'damaged' if found else 'missing'}. Copy it again, or "
                    "run `sycl-tool install --download` again."
                )

    def __str__(self) -> str:
        return str(self.path)

    async def records(self, packages: Sequence[str], scratch: Path) -> list[RepoDataRecord]:
        fix = "Run `sycl-tool install --download` with the same --version and --with."
        return _picked(packages, self._records, f"{self} does not hold", fix)

    async def solved(self, spec: str, scratch: Path) -> list[RepoDataRecord]:
        return self._records

    def _record(self, name: str, row: dict[str, Any]) -> RepoDataRecord:
        record = rattler.PackageRecord(**{**row, "build": rattler.BuildString(row["build"])})
        return RepoDataRecord(record, name, (self.path / name).as_uri(), self.path.as_uri())


async def fill(
    folder: Path, records: Sequence[RepoDataRecord], wheels: Sequence[str], about: dict[str, object]
) -> None:
    """Downloads the conda packages and the wheels into a folder, and writes its manifest.

    Files from an earlier run are kept. The manifest comes last, and marks the folder as
    complete.
    """
    (folder / MANIFEST).unlink(missing_ok=True)
    hashes = {}
    for record in records:
        path, wanted = folder / record.file_name, (record.sha256 or b"").hex()
        if record.url.startswith("file:"):
            shutil.copyfile(unquote(urlparse(record.url).path), path)
        elif not wanted or _sha256(path) != wanted:
            await download_to_path(rattler.Client.default_client(), record.url, path)
        hashes[path.name] = _sha256(path)
        if wanted and hashes[path.name] != wanted:
            raise SyclToolError(f"{path} has the wrong checksum. Run the download again.")
    if wheels:
        pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps"]
        process.run([*pip, "--only-binary=:all:", "--dest", str(folder), *wheels]).check("pip")
        hashes |= {path.name: _sha256(path) for path in sorted(folder.glob("*.whl"))}
    rows = {record.file_name: json.loads(record.to_json()) for record in records}
    conda = {name: {f: row[f] for f in _FIELDS if f in row} for name, row in rows.items()}
    manifest = {"format": _FORMAT, **about, "conda": conda, "sha256": hashes}
    files.write(folder / MANIFEST, json.dumps(manifest, indent=1).encode())


def _picked(
    packages: Sequence[str], offered: Iterable[RepoDataRecord], lacks: str, fix: str
) -> list[RepoDataRecord]:
    found = {spelled(record): record for record in offered}
    if missing := [package for package in packages if package not in found]:
        raise SyclToolError(f"{lacks} {', '.join(missing)}. {fix}")
    return [found[package] for package in packages]


def _sha256(path: Path) -> str:
    if not path.is_file():
        return ""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()

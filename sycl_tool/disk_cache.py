"""The disposable store of probes, precompiled headers and device images.

Nothing here fails: a cache that cannot be read or written only misses.
"""

import fcntl
import hashlib
import json
import os
import shutil
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TypeVar, cast

from sycl_tool import __version__, files
from sycl_tool.settings import Settings

KINDS = ("headers", "images", "probes", "steps")
_DIGEST_SIZE = 32
_LONGEST_CLAIM_SECONDS = 600
_T = TypeVar("_T")


def key(*parts: object) -> str:
    return hashlib.sha256(json.dumps([__version__, *parts]).encode()).hexdigest()[:32]


def digest(contents: Iterable[bytes]) -> str:
    whole = hashlib.sha256()
    for data in contents:
        whole.update(len(data).to_bytes(8, "little"))
        whole.update(data)
    return whole.hexdigest()[:32]


class Cache:
    def __init__(self, settings: Settings) -> None:
        # A folder of our own inside the user's, so that clearing it removes nothing of theirs.
        self.root = Path(settings.cache_dir, "v1")
        self.limit = settings.cache_size
        self.enabled = settings.cache and self._create()
        # For each kind, whether each of this command's look-ups was a hit.
        self.lookups: dict[str, list[bool]] = defaultdict(list)

    def _create(self) -> bool:
        try:
            self.root.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            for name in (*KINDS, "counts"):
                (self.root / name).mkdir(parents=True, exist_ok=True)
        except OSError:
            return False
        return os.access(self.root, os.W_OK)

    def get(self, kind: str, name: str) -> bytes | None:
        if not self.enabled:
            return None
        path = self.root / kind / name
        try:
            stored = path.read_bytes()
        except OSError:
            return None
        self.touch(path)
        checksum, data = stored[:_DIGEST_SIZE], stored[_DIGEST_SIZE:]
        return data if checksum == _checksum(name, data) else None

    def put(self, kind: str, name: str, data: bytes) -> None:
        if self.enabled:
            with suppress(OSError):
                files.write(self.root / kind / name, _checksum(name, data) + data)

    def remember(
        self, name: str, probe: Callable[[], _T], fresh: Callable[[_T], bool] = lambda _: True
    ) -> _T:
        """Returns the stored result of a probe, or runs it.

        The result must be plain JSON, and None is not stored.
        """
        stored = self.get("probes", name)
        if stored is not None and fresh(value := cast(_T, json.loads(stored))):
            return value
        value = probe()
        if value is not None:
            self.put("probes", name, json.dumps(value).encode())
        return value

    def is_first_time(self, name: str) -> bool:
        """Returns True for the first caller only, even if several call at once."""
        return _is_first(self.root / "counts" / name)

    def content_of(self, stamp: str) -> str:
        """Returns a digest of the file that a `files.stamp` names, which survives a copy.

        If `stamp` is not a file's current stamp, or the cache is off, it is returned unchanged.
        """
        path = stamp.rsplit(" ", files.STAMP_NUMBERS)[0]
        if files.stamp(path) != stamp or not os.path.isfile(path):
            return stamp

        def read() -> str:
            with open(path, "rb") as file:
                return digest(iter(lambda: file.read(1 << 20), b""))

        return self.remember(key("content", stamp), read) if self.enabled else stamp

    def touch(self, entry: Path) -> None:
        with suppress(OSError):
            os.utime(entry)

    @contextmanager
    def lock(self, folder: Path, *, wait: bool) -> Iterator[bool]:
        """Locks the folder for a `with` block, and yields whether the lock was obtained.

        The operating system frees the lock however its holder ends. Where the file system has no
        locks, a file stands in for one, until it is so old that its holder must have been killed.
        """
        with ExitStack() as held:
            try:
                descriptor = os.open(folder, os.O_RDONLY)
                held.callback(os.close, descriptor)
                fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
                is_ours = True
            except (BlockingIOError, FileNotFoundError):
                is_ours = False
            except OSError:
                claim = self.root / "counts" / f"lock-{key(str(folder))}"
                if is_ours := _claim(claim):
                    held.callback(_remove, claim)
            yield is_ours

    def count(self, kind: str, *, hit: bool) -> None:
        """Counts a hit or a miss.

        A counter is a file's length: appending a byte is atomic and needs no lock.
        """
        self.lookups[kind].append(hit)
        if self.enabled:
            with suppress(OSError), self._counter(kind, hit).open("ab") as counter:
                counter.write(b".")

    def counted(self, kind: str, *, hit: bool) -> int:
        return _size(self._counter(kind, hit))

    def _counter(self, kind: str, hit: bool) -> Path:
        # The cache's own statistics last, and any other count is evicted in its turn.
        folder = "counts" if kind in KINDS else "probes"
        return self.root / folder / f"{kind}-{'hits' if hit else 'misses'}"

    def entries(self, kind: str) -> list[tuple[float, int, Path]]:
        """Returns each entry's last use, size and path."""
        found = []
        for path in (self.root / kind).glob("*"):
            with suppress(OSError):
                found.append((path.stat().st_mtime, _size(path), path))
        return found

    def trim(self) -> None:
        """Evicts the least recently used entries, down to the limit, but none that is locked."""
        if not self.enabled:
            return
        total = 0
        for _, size, path in sorted((e for k in KINDS for e in self.entries(k)), reverse=True):
            if total + size <= self.limit:
                total += size
                continue
            with self.lock(path, wait=False) as is_unused:
                if is_unused:
                    _remove(path)

    def clear(self) -> None:
        _remove(self.root)


def _claim(path: Path) -> bool:
    with suppress(OSError):
        if time.time() - path.stat().st_mtime > _LONGEST_CLAIM_SECONDS:
            path.unlink()
    return _is_first(path)


def _is_first(path: Path) -> bool:
    try:
        path.touch(exist_ok=False)
    except OSError as error:
        return not isinstance(error, FileExistsError)
    return True


def _checksum(name: str, data: bytes) -> bytes:
    return hashlib.sha256(name.encode() + data).digest()


def _size(path: Path) -> int:
    try:
        return sum(map(_size, path.iterdir())) if path.is_dir() else path.lstat().st_size
    except OSError:
        return 0


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        with suppress(OSError):
            path.unlink()

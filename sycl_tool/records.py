"""Keeps what each compile and link did, for `sycl-tool report`.

There is one small file for each output, in the user's state folder, so nothing of ours is ever
installed or packed with a build folder. A record that cannot be written is only missing.
"""

import json
import os
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from sycl_tool import process, settings
from sycl_tool.settings import Settings

FORMAT = 1
_SHARDS = 256
# Each new record checks so many others, and removes those whose output is gone.
_CHECKED = 8
Record = dict[str, Any]


def folders(chosen: Settings) -> list[str]:
    """Returns the folders that hold records.

    The second serves where the home folder cannot be written.
    """
    state = chosen.records_dir or os.path.join(
        settings.user_folder("XDG_STATE_HOME", ".local/state"), "sycl-tool/records"
    )
    return [state, os.path.join(chosen.cache_dir, "v1/records")]


def timed(start: process.Moment) -> Record:
    """Returns the time since `start`, and every process that has run in it."""
    steps = [step._asdict() for step in process.steps_since(start)]
    return {"start": start.time, "seconds": process.now().time - start.time, "steps": steps}


def of_compile(source: str, start: process.Moment) -> Record:
    """Returns the record of a compile that has only run the host compiler."""
    route = {"has_device_code": False, "host_passes": 1, "fell_back": None, "not_precompiled": None}
    return {"source": source, **route, "largest_headers": {}, "ccache_hit": False, **timed(start)}


def of_link(start: process.Moment, hits: list[bool]) -> Record:
    """`hits` says of each image whether the cache had it."""
    return {**timed(start), "images": len(hits), "cached_images": sum(hits)}


def write(chosen: Settings, output: str, compiles: list[Record], link: Record | None) -> None:
    output = _real(output)
    if not chosen.records or not os.path.isfile(output):
        return
    record = {"format": FORMAT, "output": output, "size": os.path.getsize(output)}
    data = json.dumps({**record, "compiles": compiles, "link": link}).encode()
    for folder in folders(chosen):
        with suppress(OSError):
            _replace(_path(folder, output), data, chosen.records_size // _SHARDS)
            return


def of(chosen: Settings, output: str) -> Record | None:
    if not chosen.records:
        return None
    found = (_read(_path(folder, _real(output))) for folder in folders(chosen))
    return next(filter(None, found), None)


def below(chosen: Settings, top: str) -> list[Record]:
    """Returns the newest record of each output below a folder that still exists."""
    prefix = os.path.join(os.path.realpath(top), "")
    newest = {}
    for record in sorted(_all(chosen), key=_start):
        if record["output"].startswith(prefix) and _is_current(record):
            newest[record["output"]] = record
    return list(newest.values())


def _start(record: Record) -> float:
    return float((record["link"] or record["compiles"][0])["start"])


def _is_current(record: Record) -> bool:
    """Says whether a record still describes its output.

    An object of another size was made by another tool. A program may have been stripped.
    """
    output = record["output"]
    return os.path.isfile(output) and bool(
        record["link"] or os.path.getsize(output) == record["size"]
    )


def _all(chosen: Settings) -> Iterator[Record]:
    for folder in folders(chosen):
        for shard, _, names in os.walk(folder):
            yield from filter(None, (_read(os.path.join(shard, name)) for name in names))


def _read(path: str) -> Record | None:
    with suppress(OSError, ValueError, LookupError, TypeError), open(path, "rb") as file:
        record: Record = json.load(file)
        if record["format"] == FORMAT:
            return record
    return None


def _real(output: str) -> str:
    folder, name = os.path.split(output)
    return os.path.join(os.path.realpath(folder), name)


def _path(folder: str, output: str) -> str:
    # Two checksums, since importing hashlib would take longer than all else here.
    data = os.fsencode(output)
    first, second = zlib.crc32(data), zlib.crc32(data[::-1])
    return os.path.join(folder, f"{first % _SHARDS:02x}", f"{first:08x}{second:08x}")


def _replace(path: str, data: bytes, room: int) -> None:
    shard = os.path.dirname(path)
    os.makedirs(shard, mode=0o700, exist_ok=True)
    if not os.path.exists(path):
        _prune(shard, os.path.basename(path))
        _make_room(shard, room - len(data))
    draft = f"{path}.{os.urandom(4).hex()}"
    with open(draft, "wb") as file:
        file.write(data)
    os.replace(draft, path)


def _prune(shard: str, newcomer: str) -> None:
    """Removes the stale records among a few files of the folder `shard`.

    It checks the names that follow `newcomer`, which are as good as a random sample.
    """
    names = sorted(os.listdir(shard), key=lambda name: (name < newcomer, name))
    for path in (os.path.join(shard, name) for name in names[:_CHECKED]):
        with suppress(OSError):
            # A draft of this age was left by a killed command.
            is_old = os.path.getmtime(path) < process.now().time - 60
            record = _read(path)
            if not os.path.exists(record["output"]) if record else is_old:
                os.unlink(path)


def _make_room(shard: str, limit: int) -> None:
    """Removes the oldest records of the folder `shard`, until the rest fit the limit."""
    found = []
    for entry in os.scandir(shard):
        with suppress(OSError):
            found.append((entry.stat().st_mtime, entry.stat().st_size, entry.path))
    total = 0
    for _, size, path in sorted(found, reverse=True):
        total += size
        if total > limit:
            with suppress(OSError):
                os.unlink(path)

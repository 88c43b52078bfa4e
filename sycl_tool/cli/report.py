"""Tell what the compiles and links below a build folder did, and why."""

import json
import os
from argparse import ArgumentParser, Namespace
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from sycl_tool import files, records, settings
from sycl_tool.errors import SyclToolError
from sycl_tool.records import Record

EXAMPLE = "sycl-tool report build --trace build.json"
_SLOWEST = 10
_PASSES = ("device pass", "host pass", "precompile")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "folder", nargs="?", default=".", metavar="DIR", help="by default, this one"
    )
    parser.add_argument("--json", action="store_true", help="print it for programs to read")
    parser.add_argument("--trace", metavar="FILE", help="write a timeline for Perfetto or Chrome")


def run(arguments: Namespace) -> None:
    if not os.path.isdir(arguments.folder):
        raise SyclToolError(f"{arguments.folder} is not a folder. Name the build folder.")
    found = records.below(settings.load(), arguments.folder)
    compiles = [{"output": r["output"], **one} for r in found for one in r["compiles"]]
    links = [{"output": r["output"], **r["link"]} for r in found if r["link"]]
    if arguments.trace:
        files.write(arguments.trace, json.dumps(trace([*compiles, *links])).encode())
    if arguments.json:
        facts = {"compiles": compiles, "links": links, "best_header": _best_header(compiles)}
        print(json.dumps(facts, indent=2))
    elif found:
        print("\n".join(summary(compiles, links)))
    else:
        print(
            f"There are no records of compiles or links below {os.path.abspath(arguments.folder)}. "
            "Build there with sycl-tool, as this user, and ask again."
        )


def summary(compiles: list[Record], links: list[Record]) -> Iterator[str]:
    sycl = [one for one in compiles if one["has_device_code"]]
    fell_back = [one for one in sycl if one["fell_back"]]
    images = sum(link["images"] for link in links)
    rows = {
        "Files with device code": len(sycl),
        "  on the host compiler": len(sycl) - len(fell_back),
        "  fell back to DPC++": len(fell_back),
        "Files with no device code": len(compiles) - len(sycl),
        "Files with no precompiled header": sum(bool(one["not_precompiled"]) for one in compiles),
        "Hits in ccache": sum(one["ccache_hit"] for one in compiles),
        "Links": len(links),
        "Hits of the image cache": f"{sum(link['cached_images'] for link in links)} of {images}",
    }
    yield from (f"{name:34}{value}" for name, value in rows.items())
    yield from _reasons("Fell back to DPC++", (one["fell_back"] for one in compiles))
    yield from _reasons("No precompiled header", (one["not_precompiled"] for one in compiles))
    if best := _best_header(compiles):
        yield "\nThe header that would save most if the project precompiled it"
        size = f"{best['bytes'] / best['files'] / 1e3:,.0f} kB of text each"
        yield f"  {best['path']}: {best['files']} files read it, {size}"
    if compiles:
        yield "\nSlowest files, in seconds. Passes run side by side."
        yield f"{'total':>8}{'device':>8}{'host':>8}{'header':>8}  file"
    for one in _slowest(compiles):
        seconds = "".join(f"{_seconds(one, name):8.1f}" for name in _PASSES)
        hit = " (a hit in ccache)" if one["ccache_hit"] else ""
        yield f"{one['seconds']:8.1f}{seconds}  {one['source']}{hit}"
    if links:
        yield f"\nSlowest links, in seconds\n{'total':>8}{'device':>8}  output"
    for link in _slowest(links):
        seconds = f"{link['seconds']:8.1f}{_seconds(link, 'device link'):8.1f}"
        yield f"{seconds}  {os.path.relpath(link['output'])}"


def _best_header(compiles: list[Record]) -> Record | None:
    sizes = defaultdict(list)
    for one in compiles:
        for path, size in one.get("largest_headers", {}).items():
            sizes[path].append(size)
    # A precompiled header is still read once.
    saved = {path: sum(own) - max(own) for path, own in sizes.items() if len(own) > 1}
    best = max(saved, key=saved.__getitem__, default=None)
    return {"path": best, "files": len(sizes[best]), "bytes": sum(sizes[best])} if best else None


def _reasons(heading: str, reasons: Iterable[Record | None]) -> Iterator[str]:
    by_id = defaultdict(list)
    for reason in filter(None, reasons):
        by_id[reason["id"]].append(reason)
    if by_id:
        yield f"\n{heading}"
    for name, (first, *others) in sorted(by_id.items(), key=lambda item: -len(item[1])):
        place = first["file"] + (f":{first['line']}" if first["line"] else "")
        yield f"  {name}: {len(others) + 1} {'files' if others else 'file'}, first at {place}"
        yield f"    Cause: {first['message']}."
        yield f"    Fix: {first['fix']}."


def _slowest(commands: list[Record]) -> list[Record]:
    return sorted(commands, key=lambda command: -command["seconds"])[:_SLOWEST]


def _seconds(command: Record, name: str) -> float:
    return float(sum(step["seconds"] for step in command["steps"] if step["name"] == name))


def trace(commands: list[Record]) -> dict[str, Any]:
    """Returns a timeline of the commands in Chrome's trace format.

    Commands that ran at the same time get separate rows.
    """
    events = []
    origin = min((command["start"] for command in commands), default=0.0)

    def event(name: str, span: Record, job: int, row: int) -> Record:
        times = {"ts": round((span["start"] - origin) * 1e6), "dur": round(span["seconds"] * 1e6)}
        return {"name": name, "ph": "X", "pid": job + 1, "tid": row, **times}

    for job, command in _in_rows(commands):
        name = command.get("source") or f"link {os.path.basename(command['output'])}"
        events.append({**event(name, command, job, 0), "args": {"output": command["output"]}})
        events += [event(s["name"], s, job, row + 1) for row, s in _in_rows(command["steps"])]
    return {"traceEvents": events, "displayTimeUnit": "ms"}


def _in_rows(spans: list[Record]) -> Iterator[tuple[int, Record]]:
    """Gives each span the first row that is free when it starts."""
    ends: list[float] = []
    for span in sorted(spans, key=lambda span: span["start"]):
        row = next((row for row, end in enumerate(ends) if end <= span["start"]), len(ends))
        ends[row : row + 1] = [span["start"] + span["seconds"]]
        yield row, span

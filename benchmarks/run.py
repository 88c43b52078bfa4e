"""Measures sycl-tool beside bare icpx, and prints Markdown tables."""

import argparse
import tempfile
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import overheads
import project
from builds import Bench
from measure import Row

from sycl_tool import settings
from sycl_tool.toolchain import dpcpp

_SHARED_FUNCTIONS = 300


def table(title: str, columns: list[str], rows: Iterable[list[str]]) -> None:
    print(f"\n{title}\n\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|", flush=True)
    for cells in rows:
        print("|", " | ".join(cells), "|", flush=True)


def comparison(title: str, rows: Iterable[Row]) -> None:
    columns = ["Work", "bare", "sycl-tool", "ratio", "spread", "peak MB, bare / ours"]
    table(title, columns, (row.cells for row in rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--short", action="store_true", help="fewer and smaller rows, for CMake")
    parser.add_argument("--systems", nargs="+", choices=["CMake", "SCons"])
    parser.add_argument("--repeats", type=int, help="3, or 2 in the short form")
    options = parser.parse_args()
    files, clean_builds, sizes = (8, 1, (32, 300)) if options.short else (32, 2, (32, 300, 3000))
    sharing = 100 if options.short else 300
    repeats = options.repeats or (2 if options.short else 3)
    found = dpcpp.find(settings.load().compiler)
    with tempfile.TemporaryDirectory(prefix="sycl-bench-") as temporary:
        folder = Path(temporary)
        archives = {size: project.members(folder / f"members{size}", size) for size in sizes}
        shared = project.members(folder / "shared", sharing, shared_functions=_SHARED_FUNCTIONS)
        for system in options.systems or (["CMake"] if options.short else ["CMake", "SCons"]):
            bench = Bench(folder, system, found, repeats)
            rows = chain(
                bench.whole_project(files, clean_builds),
                bench.realistic_project(min(files, 20), clean_builds),
                bench.two_targets(),
                bench.small_projects(),
                bench.many_kernels(100 if options.short else 1000),
                *(bench.link(size, archive) for size, archive in archives.items()),
                bench.first_launches(sharing, shared),
            )
            comparison(f"Through {system}, in seconds", rows)
        comparison(
            "Kernel time in ms, by device options",
            overheads.kernel_time(folder / "kernels", found, 9),
        )
        if not options.short:
            comparison("SCons, in seconds", [overheads.null_build(folder / "null", 2000, 9)])
        usages = overheads.own_process(folder / "own", archives)
        cells = ([name, f"{run.seconds:.2f}", f"{run.megabytes:.0f}"] for name, run in usages)
        table("sycl-tool's own process", ["Work", "processor seconds", "MB"], cells)


if __name__ == "__main__":
    main()

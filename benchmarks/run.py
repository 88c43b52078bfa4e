"""Measures sycl-tool beside bare icpx, and prints Markdown tables."""

import argparse
import tempfile
from pathlib import Path

import builds
import chart
import overheads

from sycl_tool import settings
from sycl_tool.toolchain import dpcpp


def table(title: str, *columns: str) -> None:
    print(f"\n{title}\n\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|", flush=True)


def row(*cells: object) -> None:
    print(
        "|",
        " | ".join(f"{c:.2f}" if isinstance(c, float) else str(c) for c in cells),
        "|",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=32)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--systems", nargs="*", default=["CMake", "SCons"])
    parser.add_argument("--targets", nargs="*", default=["spir64_x86_64", "spir64"])
    parser.add_argument("--no-overheads", action="store_true")
    parser.add_argument("--chart", type=Path, help="draw the first table into this SVG file")
    options = parser.parse_args()
    found = dpcpp.find(settings.load().compiler)
    with tempfile.TemporaryDirectory(prefix="sycl-bench-") as temporary:
        for target in options.targets:
            for system in options.systems:
                title = f"{system}, {target}, {options.files} files"
                table(title, "Work", "bare icpx", "sycl-tool", "ratio")
                bare, ours = (
                    builds.Side(
                        Path(temporary, system, target, name),
                        system,
                        options.files,
                        target,
                        found,
                        name == "bare",
                    )
                    for name in ("bare", "ours")
                )
                ratios = []
                for name, theirs, mine in builds.compare(bare, ours, options.repeats):
                    row(name, theirs, mine, mine / theirs)
                    ratios += [(name, mine / theirs)] * name.startswith(("clean", "one", "link"))
                if options.chart:
                    options.chart.write_text(chart.draw(f"Time over bare icpx: {title}", ratios))
                    options.chart = None
        if not options.no_overheads:
            print_overheads(Path(temporary), found, options.files, options.repeats)


def print_overheads(folder: Path, found: dpcpp.Dpcpp, files: int, repeats: int) -> None:
    table("From an empty cache", "Work", "bare icpx", "sycl-tool", "ratio")
    theirs, mine = overheads.one_file_project(folder / "one", found, repeats)
    row("a one-file project", theirs, mine, mine / theirs)
    table("Kernel time in ms, beside icpx's fast math", "Ours", "bare icpx", "sycl-tool", "ratio")
    for name, theirs, mine in overheads.fast_math(folder / "one", found, 5 * repeats):
        row(name, theirs, mine, mine / theirs)
    table("Added under CMake", "Work", "ms")
    for name, milliseconds in overheads.without_sycl(folder / "plain"):
        row(name, round(milliseconds))
    table("sycl-tool's own process", "Work", "processor seconds", "MB")
    for name, usage in overheads.scaling(folder / "scaling", files):
        row(name, usage.seconds, round(usage.megabytes))


if __name__ == "__main__":
    main()

"""Builds code with bare icpx and with sycl-c++, runs both results, and tables every difference.

Each result is stored as soon as it exists, so a run that was stopped goes on where it was.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from sycl_tool import records, settings
from sycl_tool.toolchain import dpcpp

SIDES = ("icpx", "ours")
_TIMINGS = r"(?i)time|elapsed|second|\b[mun]?s(ec)?\b|/s|flop|seed|bandwidth|throughput|speed"
_KEPT_OUTPUT = 200_000
Result = dict[str, Any]


class Entry(NamedTuple):
    name: str
    folder: Path
    # A compile's arguments, without the compiler and the output. None for a Makefile.
    arguments: tuple[str, ...] | None


def entries_of(listing: Path) -> list[Entry]:
    if listing.suffix != ".json":
        folders = [line.strip() for line in listing.read_text().splitlines() if line.strip()]
        return [Entry(name, (listing.parent / name).resolve(), None) for name in folders]
    found = []
    for entry in json.loads(listing.read_text()):
        words = (entry.get("arguments") or shlex.split(entry["command"]))[1:]
        for option in ("-o", "-MF"):
            if option in words:
                del words[words.index(option) : words.index(option) + 2]
        found.append(
            Entry(entry.get("output") or entry["file"], Path(entry["directory"]), (*words,))
        )
    return found


def run(command: list[str], folder: Path, env: dict[str, str], limit: float) -> Result:
    """The exit code is None if the command was stopped at its limit."""
    with tempfile.TemporaryFile() as log:
        child = subprocess.Popen(
            command, cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log,
            start_new_session=True,
        )  # fmt: skip
        timer = threading.Timer(limit, os.killpg, (child.pid, signal.SIGKILL))
        timer.start()
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        timer.cancel()
        log.seek(0)
        output = log.read(_KEPT_OUTPUT).decode(errors="replace")
    code = None if child.returncode == -signal.SIGKILL else child.returncode
    return {"code": code, "output": output, "seconds": usage.ru_utime + usage.ru_stime}


class Comparison:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.icpx = dpcpp.find(settings.load().compiler)

    def result(self, entry: Entry, side: str) -> Result | None:
        with suppress(FileNotFoundError):
            return json.loads(self._path(entry, side).read_text())
        return None

    def complete(self, entry: Entry) -> None:
        for side in self.options.sides:
            theirs = self.result(entry, "icpx")
            if theirs and theirs["build"]["code"] != 0:
                return
            is_again = side == "ours" and self.options.again and self.difference(entry)
            if is_again or not self.result(entry, side):
                with tempfile.TemporaryDirectory(prefix="compare-builds-") as scratch:
                    result = self._build_and_run(entry, side, Path(scratch))
                path = self._path(entry, side)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.with_suffix(".draft").write_text(json.dumps(result, indent=1))
                path.with_suffix(".draft").replace(path)

    def difference(self, entry: Entry) -> str:
        theirs, ours = (self.result(entry, side) for side in SIDES)
        if not (theirs and ours) or theirs["build"]["code"] != 0:
            return ""
        for step in ("build", "link", "run"):
            if step in theirs and theirs[step]["code"] == 0 and ours[step]["code"] != 0:
                return f"the {step} fails only with us: {_first_error(ours[step])}"
        if theirs.get("run", {}).get("code") == 0:
            wanted, got = (self._steady(result["run"]["output"]) for result in (theirs, ours))
            if wanted != got:
                return f"other output: {next(iter((got - wanted) or (wanted - got)))}"
        return "; ".join(f"fell back: {r['id']}: {r['message']}" for r in ours["fell_back"])

    def _steady(self, output: str) -> Counter[str]:
        return Counter(
            line for line in output.splitlines() if not re.search(self.options.ignore, line)
        )

    def _path(self, entry: Entry, side: str) -> Path:
        return (
            self.options.results / side / f"{settings.percent_encoded(entry.name)}.json".lstrip("/")
        )

    def _build_and_run(self, entry: Entry, side: str, scratch: Path) -> Result:
        options, program = self.options, scratch / "program"
        compiler = str(self.icpx.compiler) if side == "icpx" else shutil.which("sycl-c++")
        env = {**os.environ, "SYCL_TOOL_RECORDS_DIR": str(scratch / "records")}
        if side == "icpx":
            # Its programs have no path to the run time.
            env["LD_LIBRARY_PATH"] = str(self.icpx.prefix / "lib")

        def words(text: str) -> list[str]:
            return [w.format(cxx=compiler, side=side, program=program) for w in shlex.split(text)]

        steps = {}
        if entry.arguments is None:
            run(["make", "clean"], entry.folder, env, options.build_limit)
            steps["build"] = ["make", *words(options.make)]
        else:
            steps["build"] = [compiler, *entry.arguments, "-o", str(scratch / "entry.o")]
            if options.link:
                link = [compiler, str(scratch / "entry.o"), *words(options.link)]
                steps["link"] = [*link, "-o", str(program)]
        # Unless icpx's program ends well and in time, ours has nothing to be compared with.
        theirs = self.result(entry, "icpx") if side == "ours" else None
        if options.run and not (theirs and theirs.get("run", {}).get("code") != 0):
            steps["run"] = words(options.run)

        result: Result = {}
        for step, command in steps.items():
            limit = options.run_limit if step == "run" else options.build_limit
            result[step] = run(command, entry.folder, env, limit)
            if result[step]["code"] != 0:
                break
        chosen = settings.load({"RECORDS_DIR": env["SYCL_TOOL_RECORDS_DIR"]})
        kept = (r for top in (scratch, entry.folder) for r in records.below(chosen, str(top)))
        compiles = [compile for record in kept for compile in record["compiles"]]
        result["files"] = len(compiles)
        for reason in ("fell_back", "not_precompiled"):
            result[reason] = [compile[reason] for compile in compiles if compile[reason]]
        return result


def _first_error(step: Result) -> str:
    if step["code"] is None:
        return "it did not end in time"
    lines = step["output"].splitlines() or [""]
    return next((line for line in lines if re.search(r"(?i)error|fail", line)), lines[-1])


def print_table(comparison: Comparison, entries: list[Entry]) -> bool:
    """Returns whether anything fails only with us, or gives other output."""
    pairs = {entry: [comparison.result(entry, side) for side in SIDES] for entry in entries}
    tried = sum(bool(pair[0]) for pair in pairs.values())
    pairs = {entry: pair for entry, pair in pairs.items() if all(pair)}
    seconds = {entry: [side["build"]["seconds"] for side in pair] for entry, pair in pairs.items()}
    differences = {entry: comparison.difference(entry) for entry in pairs}
    print("| Entry | Processor time over icpx's | Difference |\n|---|---|---|")
    for entry, (theirs, ours) in seconds.items():
        if differences[entry] or ours / theirs > comparison.options.slow:
            print(f"| {entry.name} | {ours / theirs:.2f} | {differences[entry][:300]} |")

    print(f"\nicpx has tried {tried} of {len(entries)} entries; {len(pairs)} were compared.")
    for step, verb in (("build", "Built"), ("link", "Linked"), ("run", "Ran to a good end")):
        good = [sum(p[i].get(step, {}).get("code") == 0 for p in pairs.values()) for i in (0, 1)]
        if any(good):
            print(f"{verb}: {good[0]} with icpx, {good[1]} with sycl-c++.")
    if pairs:
        left = sum(len(ours["fell_back"]) for _, ours in pairs.values())
        print(f"Files that fell back: {left} of {sum(p[1]['files'] for p in pairs.values())}.")
        theirs, ours = map(sum, zip(*seconds.values(), strict=True))
        print(f"Processor time over icpx's: {ours / theirs:.2f}.")
    return any(text and not text.startswith("fell back") for text in differences.values())


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="In --make, --link and --run, {cxx} is the compiler, {side} is icpx or ours, "
        "and {program} is the linked program.",
    )
    add = parser.add_argument
    add("listing", type=Path, help="a compile_commands.json, or a file that lists folders")
    add("results", type=Path, help="the folder that keeps the results")
    add("--make", default="CXX={cxx}", help="the arguments of make (default: %(default)s)")
    add("--link", help="the arguments that link an entry's object into a program")
    add("--run", help="the command to run in the entry's folder, such as {program} or `make run`")
    add("--ignore", default=_TIMINGS, help="a regular expression for output lines that may differ")
    add("--build-limit", type=float, default=600, metavar="SECONDS")
    add("--run-limit", type=float, default=60, metavar="SECONDS")
    add("--slow", type=float, default=1.25, help="list entries above this ratio of processor time")
    add("--sides", nargs="*", choices=SIDES, default=SIDES, help="with none, only print the table")
    add("--again", action="store_true", help="build the entries that differ with sycl-c++ again")
    add("--jobs", type=int, default=1)
    options = parser.parse_args()
    comparison, entries = Comparison(options), entries_of(options.listing)
    with ThreadPoolExecutor(options.jobs) as pool:
        list(pool.map(comparison.complete, entries))
    return int(print_table(comparison, entries))


if __name__ == "__main__":
    sys.exit(main())

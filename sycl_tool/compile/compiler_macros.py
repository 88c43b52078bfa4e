"""Finds where a source depends on a macro that its two compilers define differently.

Most branches on `__clang__` choose a pragma or an attribute, and may differ between the
passes. Two cases matter: a header that detects DPC++ by testing SYCL's macro and
Intel's together, and a value that differs by compiler and that device code uses. A text
search only picks the files to check; the preprocessor and the device pass decide.
"""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path

from sycl_tool import files, jobserver
from sycl_tool.compile.passes.commands import Pass, Passes
from sycl_tool.compile.precompiled.prelude import Prelude
from sycl_tool.compile.reason import Reason
from sycl_tool.compile.runner import Runner
from sycl_tool.formats.layouts import Place

_INTELS = ("__INTEL_LLVM_COMPILER", "__INTEL_CLANG_COMPILER")
_SYCLS = ("SYCL_LANGUAGE_VERSION", "CL_SYCL_LANGUAGE_VERSION")
_MACROS = (*_INTELS, "__clang__", "__clang_major__", "__llvm__", "__GNUC__")
_NAME = re.compile(r"(?<![\w.])(?!true\b|false\b)[A-Za-z_]\w*")
Lines = dict[tuple[str, int], str]


def with_intels_macros(passes: Passes, run: Pass, source: str, seen: Prelude) -> Pass:
    """Returns the host pass, with Intel's macros defined if the source needs them.

    A source needs them if it tests for SYCL's macro and Intel's together. Without them, it
    would take its branch for a SYCL compiler other than DPC++.
    """
    paths = _mentioning(_mentioning(seen.user_files, _INTELS), _SYCLS)
    if run.kind.is_dpcpp or not paths:
        return run
    intels = [f"-D{name}={value}" for name, value in passes.plan.identity.items()]
    plain = [f"-U{name}" for name in _SYCLS]

    def lines(*options: str) -> set[tuple[str, int]]:
        changed = run._replace(options=[*run.options, *options])
        return {*_lines(Prelude.of(passes.workspace, changed, source, whole=True), paths)}

    with_sycl = lines(*intels) ^ ({*_lines(seen, paths)} if seen.run is run else lines())
    if not with_sycl or with_sycl <= lines(*plain, *intels) ^ lines(*plain):
        return run
    return run._replace(options=[*run.options, *intels])


def differing_value(passes: Passes, device: Runner, host: Pass, seen: Prelude) -> Reason | None:
    """Returns a reason to fall back if device code uses a value that differs by compiler."""
    if host.kind.is_dpcpp or not (paths := _mentioning(seen.user_files, _MACROS)):
        return None
    dpcpp = passes.dpcpp_host(with_slots=False)
    theirs = _lines(Prelude.of(passes.workspace, dpcpp, device.unit.source, whole=True), paths)
    if not (swaps := dict(_rivals(theirs, _lines(seen, paths)))):
        return None
    # After a #line, the preprocessor's numbers are not those of the file, and nothing is proved.
    if not _mentioning({path for path, _ in swaps}, ["#line"]):
        # The preprocessor alone settles it for a macro that nothing expands.
        for action in (["-E", "-P"], ["-emit-llvm-bc"]):
            tasks = [partial(_device_output, device, chosen, action) for chosen in ({}, swaps)]
            before, after = jobserver.run_all(tasks, passes.workspace.jobs_within_a_job)
            if before == after:
                return None
    place = Place(*next(iter(swaps)), 0)
    cause = (
        f"device code uses a value that depends on the macro {tested_before(place)}, which the "
        "two compilers define differently"
    )
    return Reason("compiler-macro", place, cause, "give it one value for both compilers")


def tested_before(place: Place) -> str:
    """Returns the last compiler macro, such as __clang__, that a file names up to `place`.

    Returns "" if there is none. The name is used in messages.
    """
    text = b"\n".join(files.contents(place.file).split(b"\n")[: place.line])
    position, name = max((text.rfind(name.encode()), name) for name in _MACROS)
    return name if position >= 0 else ""


def _mentioning(paths: Iterable[str], words: Collection[str]) -> list[str]:
    texts = ((path, files.contents(path)) for path in paths)
    return [path for path, text in texts if any(word.encode() in text for word in words)]


def _lines(seen: Prelude, paths: Sequence[str]) -> Lines:
    """Returns the lines of these files that the preprocessor has let through."""
    wanted = set(map(os.path.normpath, paths))
    normal = cache(os.path.normpath)
    texts = ((normal(text.path), text) for text in seen.whole_tree.texts())
    return {
        (path, number): line
        for path, text in texts
        if path in wanted
        for number, line in text.lines()
        if not line.startswith(("#pragma", "#include"))
    }


def _rivals(theirs: Lines, ours: Lines) -> Iterator[tuple[tuple[str, int], str]]:
    """Yields each line that only DPC++ reads, with the host compiler's version of it.

    `theirs` are DPC++'s lines and `ours` the host compiler's. Two lines correspond if they
    are in one file and have the same identifiers. The first is given as its path and
    number, and the second as its text.
    """
    own = {(at[0], *_NAME.findall(line)): at for at, line in ours.items() if at not in theirs}
    for at, line in theirs.items():
        names = _NAME.findall(line)
        rival = own.get((at[0], *names)) if names and at not in ours else None
        if rival and ours[rival].split() != line.split():
            yield at, ours[rival]


def _device_output(device: Runner, swaps: Lines, action: Sequence[str]) -> bytes:
    """Runs the device pass with some lines of the source replaced."""
    folder = device.workspace.folder("macros")
    options = []
    for index, path in enumerate({path for path, _ in swaps}):
        lines = files.contents(path).split(b"\n")
        for (_, line), text in (swap for swap in swaps.items() if swap[0][0] == path):
            end = line
            while end < len(lines) and lines[end - 1].rstrip().endswith(b"\\"):
                end += 1
            lines[line - 1 : end] = [os.fsencode(text), *[b""] * (end - line)]
        (folder / str(index)).write_bytes(b"\n".join(lines))
        options += device.run.kind.replacing(path, str(folder / str(index)))
    # Debug information would show the edit.
    plain = [word for word in device.run.options if not word.startswith("-debug-info-kind=")]
    runner = device._replace(run=device.run._replace(options=plain))
    output = Path(folder, "output")
    runner.compile([*options, "-w", *action, "-o", str(output)], "device pass for a macro")
    return files.contents(str(output))

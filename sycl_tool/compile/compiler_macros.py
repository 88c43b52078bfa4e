"""Gives the host compiler Intel's macros where a header detects DPC++ by them.

A text search only picks the files to check, and the preprocessor decides.
"""

import os
from collections.abc import Collection, Iterable, Sequence
from functools import cache

from sycl_tool import files
from sycl_tool.compile.passes.commands import Pass, Passes
from sycl_tool.compile.precompiled.prelude import Prelude
from sycl_tool.formats.layouts import Place

_INTELS = ("__INTEL_LLVM_COMPILER", "__INTEL_CLANG_COMPILER")
_SYCLS = ("SYCL_LANGUAGE_VERSION", "CL_SYCL_LANGUAGE_VERSION")
_MACROS = (*_INTELS, "__clang__", "__clang_major__", "__llvm__", "__GNUC__", "__has_builtin")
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
        return {*_lines(Prelude.of(passes.workspace, changed, source), paths)}

    with_sycl = lines(*intels) ^ ({*_lines(seen, paths)} if seen.run is run else lines())
    if not with_sycl or with_sycl <= lines(*plain, *intels) ^ lines(*plain):
        return run
    return run._replace(options=[*run.options, *intels])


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

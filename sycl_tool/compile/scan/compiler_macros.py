"""Gives the host compiler Intel's macros where a header detects DPC++ by them.

A text search only picks the files to check, and the preprocessor decides.
"""

import functools
import os
from collections.abc import Collection, Iterable, Sequence

from sycl_tool import disk_cache, files
from sycl_tool.compile.passes.commands import Pass, Passes
from sycl_tool.compile.scan.scan import Origin, Scan, written_words
from sycl_tool.formats import preprocessed
from sycl_tool.formats.layouts import Place

_INTELS = ("__INTEL_LLVM_COMPILER", "__INTEL_CLANG_COMPILER")
_SYCLS = ("SYCL_LANGUAGE_VERSION", "CL_SYCL_LANGUAGE_VERSION")
_MACROS = (*_INTELS, "__clang__", "__clang_major__", "__llvm__", "__GNUC__", "__has_builtin")


def scan_for_host(passes: Passes, run: Pass, source: str) -> Scan:
    """Scans the source for a host pass, with Intel's macros defined if it needs them.

    A source needs them if it tests for SYCL's macro and Intel's together. Without them, it
    would take its branch for a SYCL compiler other than DPC++.
    """
    seen = Scan.of(passes, run, source)
    users = (file.path for file in seen.files_of(Origin.USER) if not file.is_system)
    paths = _mentioning(_mentioning(dict.fromkeys(users), _INTELS), _SYCLS)
    if run.kind.is_dpcpp or not paths:
        return seen
    intels = [f"-D{name}={value}" for name, value in passes.plan.identity.items()]
    plain = [f"-U{name}" for name in _SYCLS]

    @functools.cache
    def scan(*options: str) -> Scan:
        return Scan.of(passes, run._replace(options=[*run.options, *options]), source)

    def needs_them() -> bool:
        with_sycl = _lines(scan(*intels), paths) ^ _lines(seen, paths)
        if not with_sycl:
            return False
        return not with_sycl <= _lines(scan(*plain, *intels), paths) ^ _lines(scan(*plain), paths)

    # The answer follows from those files, and from the macros that they name.
    macros, named = preprocessed.macro_changes(seen.text), written_words(paths)
    state = sorted(macros[name] for name in named.intersection(macros)), sorted(_lines(seen, paths))
    name = disk_cache.key(
        "Intel's macros", disk_cache.digest(map(files.contents, paths)), state, intels
    )
    return scan(*intels) if passes.workspace.cache.remember(name, needs_them) else seen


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


def _lines(seen: Scan, paths: Sequence[str]) -> set[tuple[str, int]]:
    """Returns the lines of these files that the preprocessor has let through."""
    wanted = set(map(os.path.normpath, paths))
    found = set()
    for file in seen.files_of(Origin.USER):
        if os.path.normpath(file.path) not in wanted:
            continue
        for text in file.own_texts:
            for number, line in text.lines() if text.is_source else ():
                if not line.startswith(("#pragma", "#include")):
                    found.add((os.path.normpath(text.path), number))
    return found

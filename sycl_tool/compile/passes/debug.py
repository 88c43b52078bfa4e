"""Makes a host pass write the debug information from which we read its launches and layouts."""

import re
from collections.abc import Iterable

from sycl_tool.compile.passes.commands import Dialect, Pass

_LEVEL = re.compile(r"-g(gdb)?\d?|-gdwarf(-\d)?|-gline-tables-only|-debug-info-kind=.*")
_HIDES_TYPES = re.compile(
    r"-g(?!cc).*|-flto.*|-fdebug-types-section|-+save-temps.*|-debug-info-kind=.*"
)
# Without these, a compiler leaves out the classes that it expects in another object.
_WHOLE_CLASSES = {
    Dialect.GCC: ["-femit-class-debug-always", "-femit-struct-debug-detailed=any"],
    Dialect.CLANG: ["-fstandalone-debug"],
    Dialect.CC1: ["-debug-info-kind=standalone"],
}
# Types are all that we read, and the rest costs time.
_TYPES_ONLY = {
    Dialect.GCC: [
        "-g2",
        "-gz=none",
        "-fno-var-tracking",
        "-fno-var-tracking-assignments",
        "-fno-lto",
    ],
    Dialect.CLANG: ["-g2", "-fno-lto"],
    Dialect.CC1: ["-dwarf-version=5"],
}


def is_asked_for(words: Iterable[str]) -> bool:
    levels = [word for word in words if _LEVEL.fullmatch(word)]
    return bool(levels) and not levels[-1].endswith("0")


def optimizes_at_link(run: Pass) -> bool:
    words = (*run.identity, *run.options)
    choices = [word for word in words if word.startswith(("-flto", "-fno-lto"))]
    return bool(choices) and choices[-1] != "-fno-lto"


def readable(run: Pass) -> Pass:
    """The same pass with debug information: the user's own, or ours, which is stripped again."""
    if is_asked_for((*run.identity, *run.options)):
        return run._replace(options=[*run.options, *_WHOLE_CLASSES[run.dialect]])
    return _with_ours(run, run.options)


def twin(run: Pass) -> Pass:
    """A pass that is only read, for where the real one's output cannot be."""
    return _with_ours(run, [word for word in run.options if not _HIDES_TYPES.fullmatch(word)])


def _with_ours(run: Pass, options: Iterable[str]) -> Pass:
    ours = [*_TYPES_ONLY[run.dialect], *_WHOLE_CLASSES[run.dialect]]
    return run._replace(options=[*options, *ours], is_stripped=True)

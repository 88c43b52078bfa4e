"""Makes a host pass write the debug information from which we read its launches and layouts."""

import re
from collections.abc import Collection

from sycl_tool.compile.passes import flags
from sycl_tool.compile.passes.commands import Pass

_LEVEL = re.compile(r"-g(gdb)?\d?|-gdwarf(-\d)?|-gline-tables-only|-debug-info-kind=.*")
# Each of these would hide types from us, and gets the option that undoes it.
_HIDING = {
    "-g1": "-g2", "-ggdb1": "-g2", "-gline-tables-only": "-g2", "-gdwarf-2": "-gdwarf-4",
    "-gdwarf-3": "-gdwarf-4", "-gdwarf64": "-gdwarf32", "-gz=zstd": "-gz=zlib",
    "-gz=zlib-gnu": "-gz=zlib", "-fdebug-types-section": "-fno-debug-types-section",
    "-dwarf-version=2": "-dwarf-version=4", "-dwarf-version=3": "-dwarf-version=4",
}  # fmt: skip


def is_asked_for(words: Collection[str]) -> bool:
    levels = [word for word in words if _LEVEL.fullmatch(word)]
    is_on = bool(levels) and not levels[-1].endswith("0")
    return is_on != ("-gtoggle" in words)


def lists_macros(run: Pass) -> bool:
    return any(
        word in ("-g3", "-ggdb3", "-fdebug-macro", "-debug-info-macro") for word in _words(run)
    )


def optimizes_at_link(run: Pass) -> bool:
    choices = [word for word in _words(run) if word.partition("=")[0] in ("-flto", "-fno-lto")]
    return bool(choices) and choices[-1] != "-fno-lto"


def is_split(run: Pass) -> bool:
    choices = [word for word in _words(run) if word.endswith(("-gsplit-dwarf", "-gno-split-dwarf"))]
    return choices[-1:] == ["-gsplit-dwarf"]


def with_macros(run: Pass, *, lto: bool) -> Pass:
    """Tells our headers whether a debugger or link-time optimization will see their code."""
    words = _words(run)
    has_debugger = is_asked_for(words) or any(word in flags.COVERAGE for word in words)
    options = [] if has_debugger else ["-D__SYCL_TOOL_NO_DEBUGGER"]
    options += ["-D__SYCL_TOOL_LTO"] if lto else []
    return run._replace(options=[*run.options, *options])


def readable(run: Pass, *, lto: bool) -> Pass:
    """Returns the pass with the options that give the debug information which we read.

    If the user asked for no debug information, the pass is marked to have it stripped.
    """
    words = _words(run)
    options = list(run.options)
    if lto:
        # Only the machine code of such an object can be read.
        options.append("-ffat-lto-objects")
    elif optimizes_at_link(run):
        options.append("-fno-lto")
    unhiding = [_HIDING[word] for word in words if word in _HIDING]
    if is_asked_for(words):
        return run._replace(options=[*options, *unhiding, *run.kind.debug_whole_classes])
    describing = [*unhiding, *run.kind.debug_types, *run.kind.debug_whole_classes]
    describing += ["-gno-split-dwarf"] if is_split(run) else []
    describing += ["-gno-toggle"] if "-gtoggle" in words else []
    return run._replace(options=options, describing=describing, is_stripped=True)


def _words(run: Pass) -> tuple[str, ...]:
    """Returns the pass's options, with those that a compiler wrapper adds."""
    return (*run.identity, *run.options, *run.describing)

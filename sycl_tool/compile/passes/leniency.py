"""Keeps a file on g++ where that is only stricter than DPC++, and would mean the same."""

import os
import re
from typing import NamedTuple

from sycl_tool import process
from sycl_tool.compile.passes import diagnostics
from sycl_tool.compile.passes.commands import Pass
from sycl_tool.toolchain.kinds import GCC

# Clang takes a member that is named as its type, as in `order order;`.
_CHANGES_MEANING = re.compile(r"changes meaning of .*\[-(fpermissive|Wchanges-meaning)\]")
_AS_ERROR = re.compile(r"\[-Werror(=[\w+-]+)?.*\]$")
_PERMISSIVE = "-fpermissive"


class Remedy(NamedTuple):
    options: list[str]
    # Whether it lets warnings pass that the user's options have made errors.
    spares_warnings: bool


def remedy_for(run: Pass, result: process.Result) -> Remedy | None:
    """Returns the options that cure a failed pass, if all its errors are of those two kinds."""
    errors = diagnostics.errors(result.messages) if result.code and run.kind is GCC else []
    options, spares_warnings = [], False
    for error in errors:
        if changed := _CHANGES_MEANING.search(error.text):
            is_named = changed[1] != "fpermissive"
            options += ["-Wno-changes-meaning"] if is_named else [_PERMISSIVE, "-Wno-error"]
        elif warning := _AS_ERROR.search(error.text):
            options += ["-Wno-error", f"-Wno-error{warning[1] or ''}"]
            spares_warnings = True
        else:
            return None
    if set(options) <= set(run.diagnostics):
        return None
    return Remedy(list(dict.fromkeys(options)), spares_warnings)


def has_escaped_warning(run: Pass, cured: process.Result) -> bool:
    """Says whether a pass that was run again has a warning which `run` would make an error.

    -fpermissive needs -Wno-error beside it, and the first pass has stopped before the optimizer.
    """
    choices = [word for word in run.diagnostics if word in ("-Werror", "-Wno-error")]
    if choices[-1:] != ["-Werror"]:
        return False
    for one in diagnostics.headlines(cured.messages):
        name = one.text.rpartition("[-W")[2].rstrip("]=")
        if one.kind == "warning" and f"-Wno-error={name}" not in run.diagnostics:
            return True
    return False


def without_permitted(result: process.Result) -> process.Result:
    """Drops the warnings that -fpermissive has made of those errors."""
    if result.code or _PERMISSIVE not in result.command:
        return result
    kept = diagnostics.without(result.messages, lambda one: bool(_CHANGES_MEANING.search(one.text)))
    return result._replace(stderr=os.fsencode(kept))


def with_sycls_exceptions(run: Pass) -> Pass:
    """Under -fno-exceptions, clang lets SYCL's headers throw, and g++ does not.

    So g++ gets exceptions, while the macros that the user's code tests still say that it has none.
    """
    choices = [word for word in run.options if word in ("-fexceptions", "-fno-exceptions")]
    if run.kind is not GCC or choices[-1:] != ["-fno-exceptions"]:
        return run
    return run._replace(
        options=[*run.options, "-fexceptions", "-U__EXCEPTIONS", "-U__cpp_exceptions"]
    )

"""Finds out whether device code uses a value that the host compiler computes otherwise."""

import os
import re
from dataclasses import dataclass, field

from sycl_tool import files
from sycl_tool.compile.agreement import tokens
from sycl_tool.compile.agreement.tokens import Change, Differences
from sycl_tool.compile.passes import diagnostics, shortcuts
from sycl_tool.compile.passes.device import DeviceCode
from sycl_tool.compile.passes.runner import Runner
from sycl_tool.compile.scan.compiler_macros import tested_before
from sycl_tool.compile.scan.scan import Scan, real_path
from sycl_tool.compile.scan.scans import Scans
from sycl_tool.compile.unit import Unit
from sycl_tool.formats import fingerprint
from sycl_tool.formats.layouts import Place
from sycl_tool.reasons import Reason, Why
from sycl_tool.toolchain.kinds import GCC

_STEP = "device pass for values"
# The compilers spell these limits differently, and mean the same.
_LIMIT = re.compile(r"__(FLT|DBL|LDBL)_\w+__|__\w+_(MAX|MIN)__")
# The preprocessor leaves a macro in such a pragma as it is, and drops its definition.
_UNEXPANDED_HINT = re.compile(
    r"(?m)^ *#pragma (?:clang loop|ivdep|(?:unroll|loop_count)\b.*[A-Za-z_]).*"
)
NONE = Differences([], {})


def suspects(scans: Scans, source: str) -> Differences:
    """Compares the user's lines, as the project's compiler and as DPC++ read them for the host."""
    seen, passes = scans.host, scans.passes
    if seen.run.kind.is_dpcpp:
        return NONE
    # If the device pass reads what the project's compiler does, DPC++'s host view is of no account.
    theirs = scans.device[-1]
    if theirs.bare_code != seen.bare_code:
        limits = (item for item in passes.host_facts.macros.items() if _LIMIT.fullmatch(item[0]))
        alike = [f"-D{name}={value}" for name, value in limits]
        theirs = Scan.of(passes, passes.dpcpp_host(with_slots=False), source, first=alike)
    toolchain = tuple(f"{folder}/" for folder in passes.plan.folders)

    def is_users(path: str) -> bool:
        return not f"{real_path(os.path.dirname(path))}/".startswith(toolchain)

    outputs = seen.users_output, theirs.users_output
    return tokens.differences(*outputs, is_users, is_gcc=seen.run.kind is GCC)


@dataclass
class _Trial:
    runner: Runner
    bitcode: bytes
    # The device pass's preprocessed text.
    text: str
    # Its code, once that is known. Preprocessing alone can change it, as by a lambda's column.
    unedited: bytes | None = None
    # Where DPC++ has rejected the last text.
    errors: set[tuple[str, int]] = field(default_factory=set)

    @classmethod
    def of(cls, runner: Runner, bitcode: bytes) -> "_Trial":
        text = runner.compile(["-w", "-E"], "preprocess").result.output
        return cls(runner, bitcode, _UNEXPANDED_HINT.sub("", text))

    def changes_code(self, found: Differences) -> bool | None:
        """Returns None if DPC++ rejects the host compiler's tokens."""
        text = tokens.as_on_the_host(self.text, found)
        if text == self.text:
            return False
        if not (other := self._compiled(text)):
            return None
        if _is_same(other, self.bitcode):
            return False
        if self.unedited is None:
            self.unedited = self._compiled(self.text)
        return not _is_same(other, self.unedited)

    def is_rejected(self, change: Change) -> bool:
        return not change.is_plain and any(key[:2] in self.errors for key in change.keys)

    def _compiled(self, text: str) -> bytes:
        folder, run = self.runner.workspace.folder("values"), self.runner.run
        (folder / "source").write_bytes(os.fsencode(text))
        action = run.kind.replacing(self.runner.unit.source, str(folder / "source"))
        action += ["-w", "-emit-llvm-bc", "-o", str(folder / "part.bc")]
        bare = self.runner._replace(
            run=run._replace(preprocessor=[]), shortcuts=shortcuts.NONE, before=()
        )
        errors = diagnostics.errors(bare.compile(action, _STEP).result.messages)
        self.errors = {(os.path.normpath(error.file), error.line) for error in errors}
        return files.contents(str(folder / "part.bc"))


def _is_same(first: bytes, second: bytes) -> bool:
    return first == second or (bool(second) and fingerprint.have_same_code(first, second))


def differing(scans: Scans, unit: Unit, code: DeviceCode) -> Reason | None:
    """Returns a reason to fall back if the host compiler's tokens give other device code."""
    if not code.is_needed or (found := suspects(scans, unit.source)) == NONE:
        return None
    trial = _Trial.of(code.runners[-1].as_text(), code.bitcode)
    while (outcome := trial.changes_code(found)) is None:
        # Some branch is in the host compiler's own dialect.
        rest = [change for change in found.changes if not trial.is_rejected(change)]
        if rest == found.changes:
            rest = [change for change in found.changes if change.is_plain]
        if rest == found.changes:
            break
        found = found._replace(changes=rest)
    return None if outcome is False else _reason(_narrowed(trial, found))


def _narrowed(trial: _Trial, found: Differences) -> Differences:
    """Returns the words or the changes, whichever are to blame."""
    if not (found.changes and found.words):
        return found
    words = found._replace(changes=[])
    return found._replace(words={}) if trial.changes_code(words) is False else words


def _reason(found: Differences) -> Reason:
    for (path, line, _), word in found.words.items():
        place = Place(path, line, 0)
        if not tokens.is_attribute(word):
            cause = f"device code uses a value made from {word}, which each compiler spells its way"
            return Why.COMPILER_MACRO.at(place, cause, "pass that value to the kernel")
        cause = f"device code uses a type with the attribute {word}, which g++ ignores"
        return Why.DROPPED_ATTRIBUTE.at(place, cause)
    # A difference in the source itself is the likeliest, and comes last.
    place = found.changes[-1].place
    reason = Why.COMPILER_MACRO.at(place)
    if macro := tested_before(place):
        return reason._replace(cause=f"{reason.cause}, after a test of the macro {macro}")
    return reason

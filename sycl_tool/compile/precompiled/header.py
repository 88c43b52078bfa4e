"""Makes, finds and discards the precompiled form of one prefix."""

import os
import re
import resource
import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sycl_tool import cache, files, process
from sycl_tool.compile import diagnostics
from sycl_tool.compile.passes.commands import Pass
from sycl_tool.compile.precompiled import branches
from sycl_tool.compile.precompiled.checker import CheckedPrefix, PrefixChecker
from sycl_tool.compile.precompiled.written import NAME
from sycl_tool.dpcpp.hooks import OVERLAY
from sycl_tool.workspace import Workspace

CACHE_KIND = "headers"
# After a failure, these are the compiles that try again; the last one repeats.
_RETRIES = (4, 16, 64, 256)
_NAMES_HEADER = re.compile(r"precompiled header|PCH|AST file|\.gch|internal compiler error")
_USUAL_FAILURE = 1
_INSTANTIATE = "-fpch-instantiate-templates"
# The line of an include chain that names the prefix's text, which is no file of the user's.
_OWN_INCLUDE = re.compile(
    rb"(?m)^(In file included)? +from (<stdin>|.*/text|.*" + NAME.encode() + rb"):.*\n"
)


class Header(NamedTuple):
    """A precompiled prefix, whether or not it has been made."""

    workspace: Workspace
    run: Pass
    checked: CheckedPrefix
    folder: Path

    @classmethod
    def of(cls, checker: PrefixChecker) -> "Header":
        """Checks a prefix, and raises RefusedError if it cannot be precompiled."""
        workspace, run = checker.workspace, checker.run
        checked = checker.check()
        branches.require_same(checker, checked)
        compilers = [workspace.cache.content_of(word) for word in run.identity]
        options = run.options, _warning_options(run), _first_header(run)
        key = cache.key(checked.key, compilers, run.program, options)
        folder = workspace.cache.root / CACHE_KIND / key
        return cls(workspace, run, checked._replace(key=key), folder)

    @property
    def path(self) -> Path:
        """Returns the header that a pass includes, beside which its precompiled form lies."""
        return self.folder / NAME

    @property
    def options(self) -> list[str]:
        reading = self.run.kind.precompiled_header_options(str(self.path))
        after = ["-include", str(OVERLAY / "after_precompiled_device.hpp")]
        if any(path.endswith("/sycl/aspects.hpp") for path in self.checked.files):
            after.append("-D__SYCL_TOOL_PRECOMPILED_ASPECTS")
        return [*reading, *after] if self.run.device else reading

    def as_from_text(self, result: process.Result) -> process.Result:
        """Returns a pass's result with the messages that reading the prefix as text would give."""
        earlier = files.contents(str(self.folder / "messages"))
        return result._replace(stderr=earlier + _OWN_INCLUDE.sub(b"", result.stderr))

    @property
    def is_ready(self) -> bool:
        try:
            stamp, _, checksum = os.fsdecode((self.folder / "checked").read_bytes()).rpartition(" ")
            if stamp == files.stamp(self._compiled):
                return True
            # A cache that was copied or restored has other times and inodes.
            if is_intact := checksum == _checksum(self._compiled):
                self._mark_ready(checksum)
        except OSError:
            return False
        return is_intact

    def may_be_to_blame(self, result: process.Result) -> bool:
        """Says whether the precompiled header may have caused a failure or a false warning.

        The pass must then run again without it. Ordinary errors in the source do not count.
        """
        if result.code not in (0, _USUAL_FAILURE) or (
            result.code and _NAMES_HEADER.search(result.messages)
        ):
            return True
        if not (self.checked.pragma_warnings and self.run.kind.forgets_pragmas):
            return False
        # g++ forgets a precompiled header's pragmas, and may then warn where they forbid it.
        warned = diagnostics.warning_names(result.messages)
        # A pragma may name a warning by an alias, and a false error must never stop a build.
        return bool(warned if result.code else warned.intersection(self.checked.pragma_warnings))

    def discard(self) -> None:
        with suppress(OSError):
            (self.folder / "checked").unlink()
            self._compiled.unlink()
            self._failures.touch()

    def make(self) -> bool:
        before = ["-include", str(OVERLAY / _first_header(self.run))]
        written = self.checked.written._replace(options=[*before, *self.checked.written.options])
        action = [*_warning_options(self.run), *self.run.kind.emit_precompiled_header]
        if self.run.device:
            # For a host pass, this would change the order of the object's functions.
            action.append(_INSTANTIATE)
        with files.removed_after(self.folder / "draft") as draft:
            action += ["-Wfatal-errors", "-o", str(draft), "-x", "c++-header"]
            result = written.run(self.workspace, self.run, action, "precompile", self.folder)
            if result.code == _USUAL_FAILURE and self.run.device:
                # A launch, as under SYCL_FALLBACK_ASSERT, can only be instantiated with the source.
                action.remove(_INSTANTIATE)
                result = written.run(self.workspace, self.run, action, "precompile", self.folder)
            if result.code:
                self._failures.touch()
                return False
            draft.replace(self._compiled)
        # Where g++ finds the precompiled form unfit, it reads this file, which then adds nothing.
        self.path.touch()
        files.write(self.folder / "messages", _OWN_INCLUDE.sub(b"", result.stderr))
        self._mark_ready(_checksum(self._compiled))
        self._failures.unlink(missing_ok=True)
        return True

    def may_be_made(self) -> bool:
        """Says whether to try to precompile this header now.

        After a failure it says so ever more rarely, unless the resource limits have changed.
        """
        if not self._failures.exists():
            return True
        with self._failures.open("ab") as counter:
            counter.write(b".")
            return counter.tell() in _RETRIES or counter.tell() % _RETRIES[-1] == 0

    @property
    def _compiled(self) -> Path:
        return self.folder / f"{NAME}.gch"

    @property
    def _failures(self) -> Path:
        """Returns the file whose length counts the compiles since precompiling failed.

        There is one such file for each set of resource limits.
        """
        kinds = resource.RLIMIT_AS, resource.RLIMIT_DATA, resource.RLIMIT_FSIZE, resource.RLIMIT_CPU
        return self.folder / f"tried-{cache.key([resource.getrlimit(kind) for kind in kinds])}"

    def _mark_ready(self, checksum: str) -> None:
        files.write(
            self.folder / "checked", os.fsencode(f"{files.stamp(self._compiled)} {checksum}")
        )


def _first_header(run: Pass) -> str:
    return "precompiled_device.hpp" if run.device else "sycl_tool/builtins.hpp"


def _warning_options(run: Pass) -> list[str]:
    return [word for word in run.diagnostics if "color" not in word]


def _checksum(path: Path) -> str:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return str(checksum)

"""Precompiles <sycl/sycl.hpp>, once for each set of options that matters to it."""

import os
import re
import resource
import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sycl_tool import cache, files, process
from sycl_tool.cmdline.command import Option, words_of
from sycl_tool.compile.passes import debug
from sycl_tool.compile.passes.commands import Pass
from sycl_tool.compile.precompiled.prelude import Prelude, allows_sycl_first
from sycl_tool.compile.precompiled.survey import Survey
from sycl_tool.dpcpp.hooks import OVERLAY
from sycl_tool.toolchain.kinds import GCC
from sycl_tool.workspace import Workspace

_KIND = "headers"
_ROOM_NEEDED = 300 << 20
# After a failure, these are the compiles that try again; the last one repeats.
_RETRIES = (4, 16, 64, 256)
_NAMES_HEADER = re.compile(r"precompiled header|PCH|AST file|\.gch|internal compiler error")
_USUAL_FAILURE = 1


class SyclFirst(NamedTuple):
    """The SYCL headers as the first thing that a pass reads, as text or precompiled.

    Both forms give the same object, so a build does not depend on what the cache holds.
    """

    workspace: Workspace
    run: Pass
    survey: Survey

    @classmethod
    def where_safe(cls, workspace: Workspace, run: Pass, prelude: Prelude) -> "SyclFirst | None":
        if not prelude.reaches_sycl or not (survey := _survey_with_macros(workspace, run)):
            return None
        folders = (o.value for o in run.preprocessor if o.name in ("-I", "-isystem", "-iquote"))
        if any(map(survey.is_shadowed_in, folders)) or not allows_sycl_first(prelude.text, survey):
            return None
        return cls(workspace, run, survey)

    @property
    def as_text(self) -> list[str]:
        header = _header_of(self.run)
        # g++ must search for it, or it would not look for the precompiled form on the way.
        name = str(header.relative_to(OVERLAY) if self.run.kind is GCC else header)
        return ["-include", name, *self._after]

    def precompiled(self) -> list[str]:
        """The options that use the precompiled form, if it is there or worth making now."""
        store, folder = self.workspace.cache, self._folder
        if store.enabled:
            hit = self._is_ready
            store.count(_KIND, hit=hit)
            if hit or self._make_if_due():
                store.touch(folder)
                return self._reading(folder)
        if self._shows_in_object:
            folder = self.workspace.folder("header")
            if self._make_in(folder):
                return self._reading(folder)
        return []

    @property
    def _is_ready(self) -> bool:
        try:
            sealed = (self._folder / "seal").read_bytes()
        except OSError:
            return False
        return sealed == os.fsencode(files.stamp(self._compiled_in(self._folder)))

    def may_be_to_blame(self, result: process.Result) -> bool:
        """A crash, or an error that names the header. The source's own are not tried twice."""
        if result.code != _USUAL_FAILURE:
            return result.code != 0
        return bool(_NAMES_HEADER.search(result.messages))

    def discard(self) -> None:
        with suppress(OSError):
            (self._folder / "seal").unlink()

    @property
    def _folder(self) -> Path:
        return self.workspace.cache.root / _KIND / self.survey.key

    @property
    def _after(self) -> list[str]:
        return (
            ["-include", str(OVERLAY / "after_precompiled_device.hpp")] if self.run.device else []
        )

    @property
    def _shows_in_object(self) -> bool:
        """Clang's debug information shows whether it was precompiled, so then it always is."""
        is_kept = debug.is_asked_for(self.run.options) and not self.run.is_stripped
        return is_kept and self.run.kind.shows_precompiled_header

    def _compiled_in(self, folder: Path) -> Path:
        return folder / f"{_header_of(self.run).name}.gch"

    def _reading(self, folder: Path) -> list[str]:
        if self.run.kind is GCC:
            return ["-iquote", str(folder), *self.as_text]
        options = ["-include-pch", str(self._compiled_in(folder))]
        return [*options, "-D__SYCL_TOOL_PRECOMPILED", *self._after] if self.run.device else options

    def _make_if_due(self) -> bool:
        """The first file to want a header only leaves word: it may be the only one."""
        store, folder = self.workspace.cache, self._folder
        try:
            wanted_before = folder.exists()
            folder.mkdir(exist_ok=True)
            if not wanted_before and not self._shows_in_object:
                return False
            with store.lock(folder, wait=self._shows_in_object) as ours:
                if ours and not self._is_ready and self._may_succeed():
                    self._make_and_seal()
        except OSError:
            return False
        return self._is_ready

    def _may_succeed(self) -> bool:
        """A failure is no fact. It is tried again under other limits, and else ever more rarely."""
        if min(shutil.disk_usage(self._folder).free, self.workspace.cache.limit) < _ROOM_NEEDED:
            return False
        failures = self._failures
        if not failures.exists():
            return True
        with failures.open("ab") as counter:
            counter.write(b".")
            return counter.tell() in _RETRIES or counter.tell() % _RETRIES[-1] == 0

    @property
    def _failures(self) -> Path:
        """Its length counts the compiles since a failure under this process's limits."""
        kinds = resource.RLIMIT_AS, resource.RLIMIT_DATA, resource.RLIMIT_FSIZE, resource.RLIMIT_CPU
        return self._folder / f"tried-{cache.key([resource.getrlimit(kind) for kind in kinds])}"

    def _make_and_seal(self) -> None:
        if self._make_in(self._folder):
            stamp = files.stamp(self._compiled_in(self._folder))
            files.write(self._folder / "seal", os.fsencode(stamp))
            self._failures.unlink(missing_ok=True)
            self.workspace.cache.trim()
        else:
            self._failures.touch()

    def _make_in(self, folder: Path) -> bool:
        command = [*self.survey.command, *self.run.kind.emit_precompiled_header]
        command += ["-w", "-x", "c++-header"]
        with files.removed_after(folder / "draft") as draft:
            command += [str(_header_of(self.run)), "-o", str(draft)]
            if self.workspace.run(command, own_includes=True, step="precompile").code:
                return False
            draft.replace(self._compiled_in(folder))
        return True


def _header_of(run: Pass) -> Path:
    return OVERLAY / ("precompiled_device.hpp" if run.device else "__sycl_tool_first.hpp")


def _name_of(macro: Option) -> str:
    return re.split("[=(]", macro.value)[0]


def _survey_with_macros(workspace: Workspace, run: Pass) -> Survey | None:
    """Only the user's macros that the headers mention go into the precompiled form."""
    macros = [option for option in run.preprocessor if option.name in ("-D", "-U")]
    relevant: list[Option] = []
    while survey := Survey.take(workspace, run, _header_of(run), words_of(relevant)):
        # The value of one of them may name another.
        named = set(re.findall(r"\w+", " ".join(macro.value for macro in relevant)))
        found = [m for m in macros if _name_of(m) in named or _name_of(m) in survey.words]
        if found == relevant:
            break
        relevant = found
    return survey

"""Precompiles <sycl/sycl.hpp>, once for each set of options that matters to it."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from sycl_tool import files
from sycl_tool.cmdline.command import Option, words_of
from sycl_tool.compile.passes.commands import OVERLAY, Dialect, Pass
from sycl_tool.compile.precompiled import prelude
from sycl_tool.compile.precompiled.survey import Survey
from sycl_tool.workspace import Workspace

_KIND = "headers"


class SyclFirst:
    """The SYCL headers as the first thing that a pass reads, as text or precompiled.

    Both forms give the same object, so a build does not depend on what the cache holds.
    """

    def __init__(self, workspace: Workspace, run: Pass, survey: Survey) -> None:
        self._workspace = workspace
        self._run = run
        self.survey = survey
        self._header = _header_of(run)
        self._folder = workspace.cache.root / _KIND / survey.key
        self._compiled = self._folder / f"{self._header.name}.gch"
        self._seal = self._folder / "seal"

    @classmethod
    def where_safe(cls, workspace: Workspace, run: Pass, source: str) -> "SyclFirst | None":
        stop = ["-isystem", str(OVERLAY / "stop")]
        command = [*run.program, *stop, *run.options, *words_of(run.preprocessor)]
        said = workspace.run([*command, "-w", "-E", "-dD", "-x", "c++", source], own_includes=True)
        before, reached, _ = said.output.partition(prelude.REACHED)
        if not reached:
            return None
        survey = _survey_with_macros(workspace, run)
        folders = (o.value for o in run.preprocessor if o.name in ("-I", "-isystem", "-iquote"))
        if not survey.files or any(map(survey.is_shadowed_in, folders)):
            return None
        return cls(workspace, run, survey) if prelude.allows_sycl_first(before, survey) else None

    @property
    def as_text(self) -> list[str]:
        first = self._header.name if self._run.dialect is Dialect.GCC else str(self._header)
        return ["-include", first, *self._after]

    @property
    def _after(self) -> list[str]:
        return ["-include", str(OVERLAY / "after_precompiled_device.hpp")] * self._run.device

    def precompiled(self) -> list[str] | None:
        """The options that use the precompiled form, if it is there or worth making now."""
        store = self._workspace.cache
        if not store.enabled:
            return None
        hit = self._is_intact()
        store.count(_KIND, hit=hit)
        if not hit and not self._make_if_due():
            return None
        store.touch(self._folder)
        if self._run.dialect is Dialect.GCC:
            return ["-iquote", str(self._folder), *self.as_text]
        flag = ["-D__SYCL_TOOL_PRECOMPILED"] * self._run.device
        return ["-include-pch", str(self._compiled), *flag, *self._after]

    def discard(self) -> None:
        with suppress(OSError):
            self._seal.unlink()

    def _is_intact(self) -> bool:
        try:
            return self._seal.read_bytes() == os.fsencode(files.stamp(self._compiled))
        except OSError:
            return False

    def _make_if_due(self) -> bool:
        """The first file to want a header only leaves word: it may be the only one."""
        store = self._workspace.cache
        # Clang's debug information shows whether a header was precompiled, so then it always is.
        always = self._run.dialect is not Dialect.GCC and _has_debug_information(self._run.options)
        try:
            wanted_before = self._folder.exists()
            self._folder.mkdir(exist_ok=True)
            if not wanted_before and not always:
                return False
            with store.lock(self._folder, wait=always) as ours:
                if ours and not self._is_intact() and not (self._folder / "failed").exists():
                    self._make()
                    store.trim()
        except OSError:
            return False
        return self._is_intact()

    def _make(self) -> None:
        options = {
            Dialect.GCC: [],
            Dialect.CLANG: ["-fpch-instantiate-templates"],
            Dialect.CC1: ["-emit-pch", "-fpch-instantiate-templates"],
        }[self._run.dialect]
        with files.removed_after(self._folder / "draft") as draft:
            command = [*self.survey.command, *options, "-w", "-x", "c++-header", str(self._header)]
            result = self._workspace.run([*command, "-o", str(draft)], own_includes=True)
            if not result.code:
                draft.replace(self._compiled)
                files.write(self._seal, os.fsencode(files.stamp(self._compiled)))
            elif result.code > 0 and "No space" not in result.messages:
                (self._folder / "failed").touch()


def _header_of(run: Pass) -> Path:
    return OVERLAY / ("precompiled_device.hpp" if run.device else "precompiled_host.hpp")


def _survey_with_macros(workspace: Workspace, run: Pass) -> Survey:
    """Only the user's macros that the headers mention go into the precompiled form."""
    macros = [option for option in run.preprocessor if option.name in ("-D", "-U")]
    relevant: list[Option] = []
    while True:
        survey = Survey(workspace, run, _header_of(run), words_of(relevant))
        found = [m for m in macros if m in relevant or re.split("[=(]", m.value)[0] in survey.words]
        if found == relevant:
            return survey
        relevant = found


def _has_debug_information(options: Sequence[str]) -> bool:
    return any(re.match(r"-debug-info-kind=|-g([1-3]|gdb.*|dwarf.*)?$", word) for word in options)

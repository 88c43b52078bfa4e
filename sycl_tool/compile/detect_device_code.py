"""Finds out whether a source has device code, so that plain ones skip the device pass."""

import os
from functools import partial
from pathlib import Path
from typing import NamedTuple

from sycl_tool import cache, jobserver
from sycl_tool.compile import compiler_macros
from sycl_tool.compile.passes.commands import Pass, Passes
from sycl_tool.compile.precompiled import prelude
from sycl_tool.compile.precompiled.prelude import Prelude
from sycl_tool.compile.runner import PassResult, Runner
from sycl_tool.compile.unit import Unit
from sycl_tool.toolchain import acceptance


class Detection(NamedTuple):
    # One for each device pass.
    preludes: list[Prelude]
    has_device_code: bool
    # The host pass, if the source needs nothing more.
    finished: PassResult | None


def detect_device_code(passes: Passes, unit: Unit, output: Path) -> Detection:
    """Looks for device code, and compiles the file at once if it has none.

    Every way to have device code leaves the word `sycl` in a device pass's preprocessed text. A
    file that had none last time is compiled while that text is searched, which only saves time.
    """
    workspace = passes.workspace
    name = cache.key("was plain", os.path.abspath(unit.source))
    was_plain = bool(workspace.cache.get("probes", name))
    found = _detect(passes, unit, output, is_likely_plain=was_plain)
    if was_plain != bool(found.finished):
        workspace.cache.put("probes", name, b"" if was_plain else b"yes")
    return found


def _detect(passes: Passes, unit: Unit, output: Path, *, is_likely_plain: bool) -> Detection:
    workspace, own = passes.workspace, passes.host()
    wrappers = str(workspace.dpcpp.prefix)

    def preprocess() -> tuple[list[Prelude], bool]:
        preludes = [Prelude.of(workspace, run, unit.source) for run in passes.device()]
        return preludes, any(seen.mentions_sycl(wrappers) for seen in preludes)

    def compile_as_plain(host: Pass) -> PassResult:
        # If only the host's side includes SYCL, this pass stops there.
        runner = Runner(workspace, unit, prelude.stopping_at_sycl(host)).with_launcher()
        return runner.compile_host(unit.stage, output)

    early = None
    if is_likely_plain:
        jobs = workspace.settings.jobs
        searched, early = jobserver.run_both(preprocess, partial(compile_as_plain, own), jobs)
    else:
        searched = preprocess()
    preludes, mentions_sycl = searched
    if mentions_sycl:
        return Detection(preludes, True, None)
    if acceptance.missed_by_host(unit.command):
        return Detection(preludes, False, None)
    host = compiler_macros.with_intels_macros(passes, own, unit.source, preludes[0])
    ran = early if early and host is own else compile_as_plain(host)
    is_unreadable = any(seen.failed for seen in preludes)
    if ran.result.code and prelude.has_stopped(ran.result.messages):
        return Detection(preludes, is_unreadable, None)
    # DPC++ cannot read it, but it may be plain C++ that only the project's compiler accepts.
    if is_unreadable and prelude.mention_sycl([unit.source, *ran.read], wrappers):
        return Detection(preludes, True, None)
    read = [path for p in preludes for path in p.files(system_headers=unit.lists_system_headers)]
    return Detection(preludes, False, PassResult(ran.result, ran.read + read))

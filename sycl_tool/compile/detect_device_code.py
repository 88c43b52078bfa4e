"""Finds out whether a source has device code, so that plain ones skip the device pass."""

from pathlib import Path
from typing import NamedTuple

from sycl_tool.compile import compiler_macros
from sycl_tool.compile.passes.commands import Passes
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


def detect_device_code(
    passes: Passes, unit: Unit, preludes: list[Prelude], output: Path
) -> Detection:
    """Looks for device code, and compiles the file at once if it has none.

    Every way to have device code leaves the word `sycl` in a device pass's preprocessed text.
    """
    workspace = passes.workspace
    wrappers = str(workspace.dpcpp.prefix)
    if any(seen.mentions_sycl(wrappers) for seen in preludes):
        return Detection(preludes, True, None)
    if acceptance.missed_by_host(unit.command):
        return Detection(preludes, False, None)
    # If only the host's side includes SYCL, this pass stops there.
    host = compiler_macros.with_intels_macros(passes, passes.host(), unit.source, preludes[0])
    runner = Runner(workspace, unit, prelude.stopping_at_sycl(host)).with_launcher()
    is_unreadable = any(seen.failed for seen in preludes)
    ran = runner.compile_host(unit.stage, output)
    if ran.result.code and prelude.has_stopped(ran.result.messages):
        return Detection(preludes, is_unreadable, None)
    # DPC++ cannot read it, but it may be plain C++ that only the project's compiler accepts.
    if is_unreadable and prelude.mention_sycl([unit.source, *ran.read], wrappers):
        return Detection(preludes, True, None)
    read = [path for p in preludes for path in p.files(system_headers=unit.lists_system_headers)]
    return Detection(preludes, False, PassResult(ran.result, ran.read + read))

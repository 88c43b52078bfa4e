"""Spares the device pass to a source that can have no device code, as many in a SYCL target."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from sycl_tool import jobserver
from sycl_tool.compile.passes.commands import Passes
from sycl_tool.compile.precompiled import prelude
from sycl_tool.compile.precompiled.prelude import Prelude
from sycl_tool.compile.runner import PassResult, Runner
from sycl_tool.compile.unit import Unit


class Detection(NamedTuple):
    # One for each device pass.
    preludes: list[Prelude]
    has_device_code: bool
    # The host pass, if the source needs nothing more.
    finished: PassResult | None


def detect_device_code(passes: Passes, unit: Unit, output: Path) -> Detection:
    workspace = passes.workspace
    runner = Runner(workspace, unit, prelude.stopping_at_sycl(passes.host())).with_launcher()
    host_pass = partial(runner.compile_host, unit.stage, output)
    verdict = partial(_verdict, passes, unit)
    ran = None
    # A launcher such as distcc would take a pass that stops for a fault of its server.
    if workspace.host.launcher or b"sycl" in Path(unit.source).read_bytes().lower():
        preludes, has_device_code = verdict()
    else:
        # Most likely plain. If it does include SYCL, the host pass stops there by itself.
        (preludes, has_device_code), ran = jobserver.run_both(
            verdict, host_pass, workspace.settings.jobs
        )
    if has_device_code:
        return Detection(preludes, True, None)
    ran = ran or host_pass()
    if ran.result.code and prelude.has_stopped(ran.result.messages):
        return Detection(preludes, False, None)
    read = [path for p in preludes for path in p.files(system_headers=unit.lists_system_headers)]
    return Detection(preludes, False, PassResult(ran.result, ran.read + read))


def _verdict(passes: Passes, unit: Unit) -> tuple[list[Prelude], bool]:
    """Every way to have device code leaves the word `sycl` in a device pass's preprocessed text."""
    preludes = [Prelude.of(passes.workspace, run, unit.source) for run in passes.device()]
    wrappers = str(passes.workspace.dpcpp.prefix)
    if any(seen.mentions_sycl(wrappers) for seen in preludes):
        return preludes, True
    if not any(seen.failed for seen in preludes):
        return preludes, False
    # DPC++ cannot read it, but it may be plain C++ that only the project's compiler accepts.
    own = Prelude.of(passes.workspace, passes.host(), unit.source)
    return preludes, own.mentions_sycl(wrappers) or own.files_mention_sycl(unit.source, wrappers)

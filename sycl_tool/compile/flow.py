"""Takes a SYCL source through its passes, to whichever output the command asks for."""

from pathlib import Path

from sycl_tool import files, process
from sycl_tool.cmdline.command import Stage
from sycl_tool.compile.agreement.comparison import compare
from sycl_tool.compile.fallback import fall_back
from sycl_tool.compile.host_first import run_passes
from sycl_tool.compile.output import dependencies, identity
from sycl_tool.compile.output.binding import bind
from sycl_tool.compile.output.packing import compile_device_only, pack
from sycl_tool.compile.passes import project_header
from sycl_tool.compile.passes.commands import Passes
from sycl_tool.compile.passes.host import HostPass
from sycl_tool.compile.passes.runner import PartMissedError
from sycl_tool.compile.precompiling import precompile
from sycl_tool.compile.preprocess import preprocess
from sycl_tool.compile.scan import device_code, hidden_launches
from sycl_tool.compile.scan.scans import Scans
from sycl_tool.compile.unit import CompileOutput, Unit
from sycl_tool.reasons import Reason
from sycl_tool.workspace import Workspace


def compile_object(scans: Scans, unit: Unit, draft: Path) -> CompileOutput:
    # See what the text says of device code.
    outlook = device_code.outlook(scans, unit)
    # Run the host pass, with the project's own compiler, and the device passes if they are needed.
    device, host = run_passes(HostPass(scans, unit, draft, outlook.is_certain), outlook)
    if outlook.is_open:
        hidden_launches.count(scans.host, has_launch=bool(device.parts))
    # Pair each launch with its kernel, and compare their layouts.
    binding = compare(device, host)
    # If they do not agree, DPC++ compiles the host code.
    if isinstance(binding, Reason):
        host, binding = fall_back(device, host, binding)
    # Write each launch's kernel name and arguments into the host object.
    bind(host, binding)
    # Add the device code, and what a later link must know.
    return pack(device, host)


def compile_sycl(workspace: Workspace, unit: Unit) -> CompileOutput:
    passes = Passes.ask(workspace, project_header.with_texts(unit.command))
    made = preprocess(passes, unit) if unit.stage is Stage.PREPROCESS else _compile(passes, unit)
    dependencies.write(workspace, unit, made.read)
    if made.output is not None:
        files.write(unit.output, made.output)
    return made


def _compile(passes: Passes, unit: Unit) -> CompileOutput:
    # Assembly does not show which functions it lacks, so nothing is left out for it.
    if unit.stage is not Stage.ASSEMBLY:
        try:
            return _compile_scanned(Scans.of_skeletons(passes, unit.source), unit)
        except PartMissedError as error:
            process.explain(f"every pass runs again and reads all of SYCL, since {error}")
    return _compile_scanned(Scans.of(passes, unit.source), unit)


def _compile_scanned(scans: Scans, unit: Unit) -> CompileOutput:
    unit = identity.identified(scans, unit)
    if unit.command.has("-fsycl-device-only"):
        return compile_device_only(scans, unit)
    scratch = scans.passes.workspace.scratch / "host.o"
    with files.removed_after(scratch if files.is_stream(unit.named_after) else unit.draft) as draft:
        is_header = unit.input.name.endswith("-header")
        return precompile(scans, unit, draft) if is_header else compile_object(scans, unit, draft)

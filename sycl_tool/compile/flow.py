"""Takes a SYCL source through its passes, to whichever output the command asks for."""

from pathlib import Path

from sycl_tool import files
from sycl_tool.cmdline.command import Stage
from sycl_tool.compile import dependencies, inputs
from sycl_tool.compile.detect_device_code import Detection, detect_device_code
from sycl_tool.compile.passes.commands import Passes
from sycl_tool.compile.precompiled.prelude import Prelude
from sycl_tool.compile.preprocess import preprocess
from sycl_tool.compile.reason import Reason
from sycl_tool.compile.unit import CompileOutput, Unit
from sycl_tool.workspace import Workspace

_STAND_IN = b"SYCL sources read this header as text; sycl-tool precompiles SYCL's own.\n"


def compile_fat_object(passes: Passes, unit: Unit, found: Detection, draft: Path) -> CompileOutput:
    # A file with no SYCL in it would wait for these imports, and use none.
    from sycl_tool.compile.binding import bind
    from sycl_tool.compile.comparison import compare
    from sycl_tool.compile.fallback import fall_back
    from sycl_tool.compile.host import HostPass, run_passes
    from sycl_tool.compile.packing import pack

    # Plan the host pass, with the project's own compiler.
    host_pass = HostPass(passes, unit, passes.host(), draft, found.has_device_code)
    # Run it beside the device passes. It needs nothing from them.
    device, host = run_passes(host_pass, found)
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
    passes = Passes.ask(workspace, unit.command)
    if unit.stage is Stage.PREPROCESS:
        made = preprocess(passes, unit)
    elif unit.input.name.endswith("-header"):
        made = CompileOutput(_STAND_IN, preprocess(passes, unit).read)
    else:
        made = _compile(passes, unit)
    dependencies.write(workspace, unit, made.read)
    if made.output is not None:
        files.write(unit.output, made.output)
    return made


def _compile(passes: Passes, unit: Unit) -> CompileOutput:
    workspace = passes.workspace
    preludes = [Prelude.of(workspace, run, unit.source) for run in passes.device()]
    unit = inputs.identified(passes, unit, preludes)
    if unit.command.has("-fsycl-device-only"):
        from sycl_tool.compile.packing import compile_device_only

        return compile_device_only(passes, unit, preludes)
    is_stream = files.is_stream(unit.named_after)
    with files.removed_after(workspace.scratch / "host.o" if is_stream else unit.draft) as draft:
        return _compile_with_host_code(passes, unit, preludes, draft)


def _compile_with_host_code(
    passes: Passes, unit: Unit, preludes: list[Prelude], draft: Path
) -> CompileOutput:
    found = detect_device_code(passes, unit, preludes, draft)
    if not found.finished:
        return compile_fat_object(passes, unit, found, draft)
    if found.finished.result.code:
        from sycl_tool.compile.fallback import fall_back_without_device_code

        return fall_back_without_device_code(passes, unit, draft, found.finished)
    found.finished.result.relay()
    output = None if unit.stage is Stage.CHECK else draft.read_bytes()
    return CompileOutput(output, found.finished.read)

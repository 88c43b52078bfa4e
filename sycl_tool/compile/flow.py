"""Takes a SYCL source through its passes, to whichever output the command asks for."""

from pathlib import Path

from sycl_tool import files
from sycl_tool.cmdline.command import Stage
from sycl_tool.compile import dependencies, no_device_code
from sycl_tool.compile.passes.commands import Passes
from sycl_tool.compile.preprocess import preprocess
from sycl_tool.compile.unit import Made, Unit
from sycl_tool.toolchain import extras
from sycl_tool.workspace import Workspace

_STAND_IN = b"SYCL sources read this header as text; sycl-tool precompiles SYCL's own.\n"


def compile_sycl(workspace: Workspace, unit: Unit) -> None:
    passes = Passes.ask(workspace, unit.command)
    if unit.stage is Stage.PREPROCESS:
        made = preprocess(passes, unit)
    elif unit.input.name.endswith("-header"):
        made = Made(_STAND_IN, preprocess(passes, unit).read)
    elif unit.command.has("-fsycl-device-only"):
        from sycl_tool.compile import sides

        made = sides.device_only(passes, unit)
    else:
        is_stream = files.is_stream(unit.named_after)
        with files.removed_after(
            workspace.scratch / "host.o" if is_stream else unit.draft
        ) as draft:
            made = _for_host(passes, unit, draft)
    dependencies.write(workspace, unit, made.read)
    if made.output is not None:
        files.write(unit.output, made.output)


def _for_host(passes: Passes, unit: Unit, draft: Path) -> Made:
    look = no_device_code.look(passes, unit, draft)
    if look.finished:
        extras.relay(look.finished.result)
        return Made(None if unit.stage is Stage.CHECK else draft.read_bytes(), look.finished.read)
    # Not before, since a plain file would wait for these imports and use none.
    from sycl_tool.compile import sides

    return sides.both(passes, unit, look, draft)

"""Answers a command that precompiles a header of the project's."""

from pathlib import Path

from sycl_tool import files
from sycl_tool.cmdline.command import Stage
from sycl_tool.compile.output import dependencies
from sycl_tool.compile.passes import project_header
from sycl_tool.compile.passes.host import BEFORE_SOURCE, HostPass
from sycl_tool.compile.preprocess import preprocess
from sycl_tool.compile.scan.scans import Scans
from sycl_tool.compile.unit import CompileOutput, Unit


def precompile(scans: Scans, unit: Unit, draft: Path) -> CompileOutput:
    """The output is only a trailer if g++ rejects the header, or is not the host compiler.

    Clang numbers lambdas afresh after a precompiled header, so two kernels could get one name.
    """
    passes = scans.passes
    runner = HostPass(scans, unit, draft, True).runner._replace(before=BEFORE_SOURCE, launcher=())
    if runner.run.kind.reads_projects_header and unit.stage is Stage.OBJECT:
        result, read = runner.compile(["-o", str(draft)], "precompile")
        if not result.code:
            result.relay()
            read = dependencies.lasting(passes.workspace, unit, read)
            with draft.open("ab") as file:
                file.write(
                    project_header.trailer_for(scans.host, read, is_precompiled=True).as_bytes()
                )
            files.publish(draft, unit.output)
            return CompileOutput(None, read)
    read = preprocess(passes, unit).read
    trailer = project_header.trailer_for(scans.host, [], is_precompiled=False)
    return CompileOutput(None if unit.stage is Stage.CHECK else trailer.as_bytes(), read)

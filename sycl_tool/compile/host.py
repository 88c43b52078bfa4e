"""The host pass: by the user's compiler where that gives the right answer, else by DPC++."""

import os
from pathlib import Path

from sycl_tool import process
from sycl_tool.cmdline.command import Stage
from sycl_tool.compile import diagnostics
from sycl_tool.compile.agreement.reasons import Judge, Reason
from sycl_tool.compile.device import DeviceCode, with_options
from sycl_tool.compile.passes import flags
from sycl_tool.compile.passes.commands import OVERLAY, Dialect, Pass, Passes
from sycl_tool.compile.runner import Runner
from sycl_tool.dpcpp import integration, layout
from sycl_tool.errors import SyclToolError, say
from sycl_tool.toolchain.demangle import demangle

_ACTIONS = {Stage.CHECK: "-fsyntax-only", Stage.ASSEMBLY: "-S"}


def compile_host(runner: Runner, passes: Passes, code: DeviceCode, output: Path) -> None:
    workspace, unit = runner.workspace, runner.unit
    host = os.path.basename(workspace.host.program)
    sycl_folders = [str(OVERLAY), str(workspace.dpcpp.include / "sycl")]
    judge = Judge(unit.source, host, sycl_folders)
    reason = None
    if not passes.facts.dpcpp:
        reason = judge.before_compiling(code.kernels, hooked=bool(passes.plan.hook))
        if not reason:
            result = _run(runner, passes.own_host, code, output)
            if result.code:
                reason = judge.after_failure(code.kernels, result.messages)
            else:
                reason = judge.compare(code.kernels, layout.parse(result.output))
        if not reason:
            _relay(result, code)
            return
        if workspace.settings.strict_host:
            raise SyclToolError(f"{_explained(reason, host)} SYCL_TOOL_STRICT_HOST forbids that.")
    result = _run(runner, passes.dpcpp_host, code, output)
    _relay(result, code)
    dpcpp_judge = Judge(unit.source, "the host pass", sycl_folders)
    if wrong := dpcpp_judge.compare(code.kernels, layout.parse(result.output)):
        raise SyclToolError(
            f"{wrong.place}: {wrong.cause}, so the kernel would get wrong arguments. List the "
            "lambda's captures, and keep __SYCL_DEVICE_ONLY__ out of the types that it captures."
        )
    if reason:
        uncovered = " It gets no coverage data." * unit.command.has(*flags.COVERAGE)
        say("note", _explained(reason, host) + uncovered)


def _explained(reason: Reason, host: str) -> str:
    return (
        f"{reason.place}: {reason.cause}, so this file's host code needs DPC++. "
        f"To keep it on {host}, {reason.remedy}."
    )


def _run(runner: Runner, run: Pass, code: DeviceCode, output: Path) -> process.Result:
    unit = runner.unit
    own = run.dialect is not Dialect.CC1
    is_gcc = run.dialect is Dialect.GCC
    header = runner.folder / "header.hpp"
    text = integration.host_header(
        code.header, code.kernels, unit.id, demangle, own_host=own, assert_layouts=is_gcc
    )
    header.write_bytes(os.fsencode(text))
    main = None
    if footer := integration.host_footer(code.footer, code.kernels, unit.id, own_host=own):
        # The main file follows every -include, but only an included file can be a system header.
        (runner.folder / "footer.hpp").write_bytes(os.fsencode(footer))
        main = runner.folder / "sycl-footer.cpp"
        main.write_text(f'#line 1 "{integration.GENERATED}"\n#include "footer.hpp"\n')
    action = [_ACTIONS.get(unit.stage, "-c" if own else "-emit-obj")]
    action += ["-o", str(output)] * (unit.stage is not Stage.CHECK)
    action += [f"-ffile-prefix-map={runner.folder}=sycl-tool"] * own
    if is_gcc:
        action.append(f"-frandom-seed={unit.id}")
    else:
        action += [*["-Xclang"] * own, "-fdump-record-layouts"]
    # Clang's dump would not come back from another machine.
    launcher = runner.workspace.host.launcher if is_gcc else ()
    return runner.compile(
        with_options(run, code.options), action, header=header, footer=main, launcher=launcher
    )


def _relay(result: process.Result, code: DeviceCode) -> None:
    extra = diagnostics.only_in(code.warnings, result.messages)
    result._replace(stdout=b"", stderr=os.fsencode(extra) + result.stderr).relay()

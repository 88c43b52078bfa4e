"""Show compilers, devices and targets, and run a kernel; or say why a file finds no device."""

import os
import sys
import tempfile
from argparse import ArgumentParser, Namespace
from pathlib import Path

from sycl_tool import files, process, settings
from sycl_tool.disk_cache import Cache
from sycl_tool.errors import ReportedError, SyclToolError
from sycl_tool.toolchain import dpcpp, probe, versions
from sycl_tool.toolchain.host_compiler import Compiler

EXAMPLE = "sycl-tool doctor build/app"
# One target of each family. Any in SYCL_TOOL_TARGETS are tried too.
_TARGETS = ("spir64", "spir64_x86_64", "intel_gpu_pvc", "nvidia_gpu_sm_80", "amd_gpu_gfx90a")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", type=Path, metavar="FILE", help="a program or library")


def run(arguments: Namespace) -> None:
    from sycl_tool.formats.fat import Binary
    from sycl_tool.link import image_check
    from sycl_tool.ship.diagnosis import diagnose

    if arguments.file:
        print(diagnose(arguments.file))
        image_check.on_its_own(Binary.at(arguments.file))
        return
    chosen = settings.load()
    host = Compiler.parse(chosen.host_compiler)
    found = dpcpp.find(chosen.compiler)
    _row("DPC++", _described(str(found.compiler)))
    _row("Host compiler", _described(probe.locate(host.program)))
    for line in versions.check(host):
        _row("Version", line)
    openmp = chosen.openmp_compiler and probe.locate(Compiler.parse(chosen.openmp_compiler).program)
    _row("OpenMP compiler", _described(openmp) if openmp else "none (SYCL_TOOL_OPENMP_COMPILER)")
    _row("Cache", chosen.cache_dir if Cache(chosen).enabled else "off, or not writable")
    lister = found.tool("sycl-ls")
    devices = process.run([lister]).output.splitlines() if os.path.exists(lister) else []
    for device in devices or ["none listed"]:
        _row("Device", device)
    _show_targets(found, chosen)
    with tempfile.TemporaryDirectory(prefix="sycl-doctor-") as folder:
        hello = Path(folder, "hello")
        _build(
            host,
            str(files.shipped("samples") / "hello/hello.cpp"),
            "-fPIC",
            "-c",
            "-o",
            f"{hello}.o",
        )
        _build(host, f"{hello}.o", "-o", str(hello))
        _row("Kernel", _run_a_kernel(hello))
        _build(host, f"{hello}.o", "-shared", "-o", f"{hello}.so")
        diagnose(hello.with_suffix(".so"))
        _row("Late load", "a library finds a device after the system's libstdc++ too")


def _show_targets(found: dpcpp.Dpcpp, chosen: settings.Settings) -> None:
    from sycl_tool.ship import readiness
    from sycl_tool.toolchain import native

    choice = native.choose(found)
    _row("Native", str(choice))
    wanted = native.replaced((*chosen.targets, *_TARGETS), choice.targets)
    for name, verdict in readiness.of_targets(found, chosen, wanted):
        _row("Target", f"{name}: {verdict}")


def _row(name: str, text: str) -> None:
    print(f"{name + ':':17}{text}")


def _described(program: str) -> str:
    version = process.run([program, "--version"]).check(program).output.partition("\n")[0]
    return f"{program} ({version})"


def _build(host: Compiler, *arguments: str) -> None:
    compiler = [sys.executable, "-I", "-S", str(files.PACKAGE / "launch.py"), "--", *host.words]
    compiler += ["-fsycl", "-fsycl-targets=spir64"]
    try:
        process.run([*compiler, *arguments]).relay()
    except ReportedError:
        raise SyclToolError("a small SYCL program does not build; see above.") from None


def _run_a_kernel(program: Path) -> str:
    result = process.run([str(program)])
    if result.code:
        raise SyclToolError(
            f"a kernel does not run:\n{(result.output + result.messages).strip()}\n"
            "Check ONEAPI_DEVICE_SELECTOR and the device's driver. "
            "`sycl-tool install` brings a DPC++ with a CPU device."
        )
    return result.output.strip()

"""What sycl-tool's defaults cost in kernels, and what its own process costs in builds."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

import measure
import project
from measure import Row, Run

from sycl_tool.toolchain.dpcpp import Dpcpp

_ARITHMETIC = ("", "-ffp-contract=off", "-fassociative-math -fno-signed-zeros", "-ffast-math")


def kernel_time(folder: Path, dpcpp: Dpcpp, repeats: int) -> Iterator[Row]:
    """Multiply-add kernels, beside icpx with its default of fast math."""
    _write(folder)
    env = {"SYCL_TOOL_CACHE": "off", "LD_LIBRARY_PATH": dpcpp.lib, "TIME_KERNELS": 1}

    def timed(program: str, _: int) -> Run:
        run = measure.run([program], folder, env)
        return run._replace(seconds=1000 * float(run.output.split()[1]))

    words = ["-fsycl", "-O2", "main.cpp", "-o"]
    measure.run([dpcpp.compiler, *words, "bare"], folder, env)
    for options in _ARITHMETIC:
        measure.run(
            ["sycl-c++", *words, "ours"], folder, {**env, "SYCL_TOOL_DEVICE_FLAGS": options}
        )
        name = f"`{options}`" if options else "The default"
        yield measure.in_turn(name, repeats, partial(timed, "./bare"), partial(timed, "./ours"))


def own_process(folder: Path, archives: Mapping[int, Path]) -> Iterator[tuple[str, Run]]:
    _write(folder)
    env = {"SYCL_TOOL_CACHE_DIR": folder / "cache"}
    yield "a first compile", measure.own_usage(["-fsycl", "-O2", "-c", "main.cpp"], folder, env)
    for count, archive in archives.items():
        words = ["main.o", "-Wl,--whole-archive", archive, "-Wl,--no-whole-archive"]
        yield f"a link of {count} members", measure.own_usage(words, folder, env)


def _write(folder: Path) -> None:
    folder.mkdir()
    (folder / "kernels.hpp").write_text(project.HEADER)
    (folder / "main.cpp").write_text(project.kernels(0) + project.main(range(1)))


def null_build(folder: Path, count: int, repeats: int) -> Row:
    """A build with nothing to do, beside plain SCons. One file in twenty has device code."""
    headers = [f"part{number}.hpp" for number in range(count // 20)]
    for side, tools in (("plain", "['default']"), ("ours", "['default', 'sycl']")):
        (folder / side / "include").mkdir(parents=True)
        for name in headers:
            (folder / side / "include" / name).write_text("#include <stdio.h>\n")
        for number in range(count):
            text = "".join(f"#include <{headers[(number + n) % len(headers)]}>\n" for n in range(5))
            text += "#ifdef SYCL_EXTERNAL\nSYCL_EXTERNAL\n#endif\n" if number % 20 == 0 else ""
            (folder / side / f"f{number}.cpp").write_text(f"{text}int f{number}() {{ return 1; }}")
        (folder / side / "SConstruct").write_text(
            f"Environment(tools={tools}, CPPPATH='include').SharedLibrary('all', Glob('*.cpp'))"
        )
        measure.run(["scons", "-j2"], folder / side)

    def build(side: str, _: int) -> Run:
        return measure.run(["scons", "-Q", "--question"], folder / side)

    name = f"null build of {count} files, over plain SCons"
    return measure.in_turn(name, repeats, partial(build, "plain"), partial(build, "ours"))

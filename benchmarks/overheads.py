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

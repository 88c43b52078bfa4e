"""The same project built by bare icpx and by sycl-tool, through one build system."""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import measure
import project

from sycl_tool.cli import cmake_toolchain
from sycl_tool.toolchain.dpcpp import Dpcpp

# What was done, then the seconds for bare icpx and for sycl-tool.
Row = tuple[str, float, float]


class Side:
    def __init__(
        self, folder: Path, system: str, files: int, target: str, dpcpp: Dpcpp, bare: bool
    ):
        self.folder, self.scons, self.files = folder, system == "SCons", files
        self.env: dict[str, object] = {"SYCL_TOOL_CACHE_DIR": folder / "cache"}
        if bare:
            self.env["LD_LIBRARY_PATH"] = dpcpp.lib
        project.write(folder, files, target, str(dpcpp.compiler), bare)
        if not self.scons:
            toolchain = f"-DCMAKE_TOOLCHAIN_FILE={cmake_toolchain.path()}"
            choice = f"-DCMAKE_CXX_COMPILER={dpcpp.compiler}" if bare else toolchain
            measure.run(["cmake", "-G", "Ninja", "-B", ".", choice], folder, self.env)

    def build(self, *targets: str) -> measure.Run:
        tool = [sys.executable, "-m", "SCons", "-Q"] if self.scons else ["ninja"]
        return measure.run([*tool, "-j2", *targets], self.folder, self.env)

    def edit_kernel(self, turn: int, named: bool = True) -> float:
        (self.folder / "part0.cpp").write_text(project.kernels(0, turn, named))
        return self.build("part0.o" if self.scons else "CMakeFiles/parts.dir/part0.cpp.o").seconds

    def link_after_kernel_edit(self, turn: int) -> float:
        self.edit_kernel(100 + turn)
        self.build("libparts.a")
        return self.build().seconds

    def link_after_host_edit(self, turn: int) -> float:
        (self.folder / "main.cpp").write_text(project.main(self.files, turn))
        self.build("main.o" if self.scons else "CMakeFiles/app.dir/main.cpp.o")
        return self.build().seconds

    def link_from_nothing(self) -> float:
        (self.folder / "app").unlink()
        measure.run(["rm", "-rf", "cache/v1/images"], self.folder)
        return self.build().seconds

    def run(self) -> measure.Run:
        return measure.run(["./app"], self.folder, self.env)

    def kernel_seconds(self) -> float:
        return measure.kernel_seconds("./app", self.folder, self.env)


def compare(bare: Side, ours: Side, repeats: int) -> Iterator[Row]:
    def both(step: Callable[[Side, int], float], turns: int = repeats) -> list[float]:
        return measure.in_turn(turns, lambda n: step(bare, n), lambda n: step(ours, n))

    first, second = bare.build(), ours.build()
    yield "clean build, empty cache", first.seconds, second.seconds
    yield "largest process (MB)", first.megabytes, second.megabytes
    yield "one file, warm cache", *both(Side.edit_kernel)
    for turn in (50, 51):
        ours.edit_kernel(turn, named=False)
    yield (
        "one file of unnamed lambdas, warm",
        *both(lambda side, n: side.edit_kernel(n, named=False)),
    )
    yield "link after editing one kernel", *both(Side.link_after_kernel_edit)
    yield "link after editing host code", *both(Side.link_after_host_edit)
    yield "link with no cached image", *both(lambda side, _: side.link_from_nothing())
    if bare.run().output != ours.run().output:
        sys.exit(f"the programs disagree: {bare.run().output} and {ours.run().output}")
    # These are short and noisy, so they get more turns.
    yield "start-up and first launches", *both(lambda side, _: side.run().seconds, 5 * repeats)
    yield "kernel time", *both(lambda side, _: side.kernel_seconds(), 5 * repeats)

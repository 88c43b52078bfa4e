"""What sycl-tool costs where it cannot help, and how its own share grows."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import measure
import project

from sycl_tool.cli import cmake_toolchain
from sycl_tool.toolchain.dpcpp import Dpcpp


def one_file_project(folder: Path, dpcpp: Dpcpp, repeats: int) -> list[float]:
    project.write(folder, 1, "spir64", "", bare=False)
    (folder / "all.cpp").write_text(project.kernels(0) + project.main(1))
    words = ["-fsycl", "-O2", "all.cpp"]

    def ours(turn: int) -> float:
        env = {"SYCL_TOOL_CACHE_DIR": folder / f"cache{turn}"}
        return measure.run(["sycl-c++", *words], folder, env).seconds

    def bare(_: int) -> float:
        return measure.run([dpcpp.compiler, *words], folder, {"LD_LIBRARY_PATH": dpcpp.lib}).seconds

    return measure.in_turn(repeats, bare, ours)


def fast_math(folder: Path, dpcpp: Dpcpp, repeats: int) -> Iterator[tuple[str, float, float]]:
    """The one-file project's kernel milliseconds, beside icpx with its default of fast math."""
    env = {"SYCL_TOOL_CACHE": "off", "LD_LIBRARY_PATH": dpcpp.lib}
    commands = {"bare": [dpcpp.compiler], "ieee": ["sycl-c++"], "fast": ["sycl-c++", "-ffast-math"]}
    for name, command in commands.items():
        measure.run([*command, "-fsycl", "-O2", "all.cpp", "-o", name], folder, env)
    steps = (
        lambda _, n=name: 1000 * measure.kernel_seconds(f"./{n}", folder, env) for name in commands
    )
    bare, ieee, fast = measure.in_turn(repeats, *steps)
    yield "IEEE, the default", bare, ieee
    yield "with `-ffast-math`", bare, fast


def without_sycl(folder: Path) -> Iterator[tuple[str, float]]:
    """The milliseconds that CMake's launchers add."""
    folder.mkdir()
    (folder / "CMakeLists.txt").write_text("cmake_minimum_required(VERSION 3.25)\nproject(p CXX)\n")
    (folder / "plain.cpp").write_text("int main() {}\n")
    measure.run(["cmake", "-B", ".", f"-DCMAKE_TOOLCHAIN_FILE={cmake_toolchain.path()}"], folder)
    for step, words in (("compile", ["g++", "-c", "plain.cpp"]), ("link", ["g++", "plain.o"])):
        launched = ["/bin/sh", f"CMakeFiles/sycl-tool/{step}", "--", *words]
        steps = (
            lambda _, c=command: measure.run(c, folder).seconds for command in (words, launched)
        )
        direct, through = measure.in_turn(41, *steps)
        yield f"a {step} without device code", 1000 * (through - direct)


def scaling(folder: Path, members: int) -> Iterator[tuple[str, measure.Run]]:
    """Our own process in a link, with the images cached."""
    project.write(folder, 1, "spir64", "", bare=False)
    env = {"SYCL_TOOL_CACHE_DIR": folder / "cache"}
    compile_words = ["-fsycl", "-O2", "-c"]
    measure.run(["sycl-c++", *compile_words, "main.cpp"], folder, env)
    yield "a compile", measure.own_usage([*compile_words, "part0.cpp"], folder, env)
    # Copies under other names of the same length stand in for as many compiles.
    (folder / "model.cpp").write_text(project.kernels(77777))
    measure.run(["sycl-c++", *compile_words, "model.cpp"], folder, env)
    for count in (members, 10 * members):
        names = _copies(folder, count)
        measure.run(["ar", "rcs", f"lib{count}.a", *names], folder)
        words = [
            "main.o",
            "part0.o",
            "-Wl,--whole-archive",
            f"lib{count}.a",
            "-Wl,--no-whole-archive",
        ]
        measure.run(["sycl-c++", *words], folder, env)
        yield f"a link of {count} members", measure.own_usage(words, folder, env)
    (folder / "big.c").write_text("static const char filler[250000] __attribute__((used)) = {1};\n")
    measure.run(["gcc", "-c", "big.c"], folder)
    for megabytes in (50, 500):
        names = [shutil.copy(folder / "big.o", folder / f"big{n}.o") for n in range(4 * megabytes)]
        measure.run(["ar", "rcs", f"libhost{megabytes}.a", *names], folder)
        words = ["main.o", "part0.o", f"libhost{megabytes}.a"]
        yield f"a link with {megabytes} MB of host code", measure.own_usage(words, folder, env)


def _copies(folder: Path, count: int) -> list[str]:
    model = (folder / "model.o").read_bytes()
    # A note's checksum would refuse the edited device code.
    model = model.replace(b".sycl_tool\0", b".sycl_gone\0")
    for n in range(count):
        (folder / f"copy{n}.o").write_bytes(model.replace(b"77777", b"%05d" % (10000 + n)))
    return [f"copy{n}.o" for n in range(count)]

"""One project in one build system, built by bare icpx, by g++ alone or with sycl-tool."""

import shutil
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import measure
from measure import Run

from sycl_tool.cli import cmake_toolchain
from sycl_tool.toolchain.dpcpp import Dpcpp

BARE, GXX, OURS = "icpx", "g++", "sycl-tool"
# Gives icpx the arithmetic that is sycl-tool's default, so that both sides run the same kernels.
_IEEE = "-fp-model=precise -Xarch_device -ffp-contract=fast"

# Each has a static library of part*.cpp, if there are any, and takes members.a whole.
_SCONSTRUCT = """import os
flags = Split('{flags}')
env = Environment(ENV=os.environ, CXX={compiler!r}, CCFLAGS=['-O2', *flags], LINKFLAGS=flags)
if {is_ours}:
    env.Tool('sycl', SYCL_TARGETS='{targets}')
parts = Glob('part*.cpp') and env.StaticLibrary('parts', Glob('part*.cpp'))
if os.path.exists('members.a'):
    env.Append(LINKFLAGS=['-Wl,--whole-archive', 'members.a', '-Wl,--no-whole-archive'])
env.Program('app', ['main.cpp', parts])
"""
_CMAKELISTS = """cmake_minimum_required(VERSION 3.25)
project(bench CXX)
string(APPEND CMAKE_CXX_FLAGS " -O2 {flags}")
add_executable(app main.cpp)
file(GLOB sources part*.cpp)
if(sources)
  add_library(parts STATIC ${{sources}})
  target_link_libraries(app PRIVATE parts)
endif()
if(EXISTS ${{CMAKE_SOURCE_DIR}}/members.a)
  target_link_libraries(app PRIVATE
    -Wl,--whole-archive ${{CMAKE_SOURCE_DIR}}/members.a -Wl,--no-whole-archive)
endif()
foreach(target app parts)
  if({is_ours} AND TARGET ${{target}})
    add_sycl_to_target(TARGET ${{target}} TARGETS {targets})
  endif()
endforeach()
"""


class Side(NamedTuple):
    folder: Path
    system: str
    env: dict[str, object]

    @classmethod
    def make(
        cls,
        folder: Path,
        system: str,
        builder: str,
        dpcpp: Dpcpp,
        targets: str,
        files: Mapping[str, str | Path],
    ) -> "Side":
        """A path among the files is linked to."""
        folder.mkdir(parents=True)
        for name, content in files.items():
            if isinstance(content, Path):
                (folder / name).symlink_to(content)
            else:
                (folder / name).write_text(content)
        env: dict[str, object] = {
            "SYCL_TOOL_CACHE_DIR": folder / "cache",
            "SYCL_TOOL_RECORDS_DIR": folder / "cache/records",
            "SYCL_TOOL_STRICT_HOST": "on",
        }
        compiler, flags = "g++", ""
        if builder == BARE:
            compiler, flags = str(dpcpp.compiler), f"-fsycl -fsycl-targets={targets} {_IEEE}"
            env["LD_LIBRARY_PATH"] = dpcpp.lib
        for name, text in (("SConstruct", _SCONSTRUCT), ("CMakeLists.txt", _CMAKELISTS)):
            filled = text.format(
                is_ours=builder == OURS, targets=targets, compiler=compiler, flags=flags
            )
            (folder / name).write_text(filled)
        if system == "CMake":
            choices = [f"-DCMAKE_CXX_COMPILER={compiler}"]
            if builder == OURS:
                choices.append(f"-DCMAKE_TOOLCHAIN_FILE={cmake_toolchain.path()}")
            measure.run(["cmake", "-G", "Ninja", "-B", ".", *choices], folder, env)
        return cls(folder, system, env)

    def build(self, *targets: str) -> Run:
        tool = [sys.executable, "-m", "SCons", "-Q"] if self.system == "SCons" else ["ninja"]
        return measure.run([*tool, "-j2", *targets], self.folder, self.env)

    def compile(self, name: str, text: str) -> Run:
        (self.folder / f"{name}.cpp").write_text(text)
        target = "app" if name == "main" else "parts"
        return self.build(
            f"{name}.o" if self.system == "SCons" else f"CMakeFiles/{target}.dir/{name}.cpp.o"
        )

    def compile_uncached(self, name: str, text: str) -> Run:
        """Returns processor time in the place of wall time."""
        shutil.rmtree(self.folder / "cache", ignore_errors=True)
        run = self._replace(env={**self.env, "SYCL_TOOL_CACHE": "off"}).compile(name, text)
        return run._replace(seconds=run.processor_seconds)

    def build_from_nothing(self) -> Run:
        shutil.rmtree(self.folder / "cache", ignore_errors=True)
        for made in (*self.folder.rglob("*.o"), self.folder / "libparts.a", self.folder / "app"):
            made.unlink(missing_ok=True)
        return self.build()

    def link_from_nothing(self) -> Run:
        shutil.rmtree(self.folder / "cache/v1/images", ignore_errors=True)
        (self.folder / "app").unlink(missing_ok=True)
        return self.build()

    def run(self) -> Run:
        return measure.run(["./app"], self.folder, self.env)

"""Writes the project that both sides build: files of three kernels each, in a static library."""

from pathlib import Path

# Gives icpx the arithmetic that is sycl-tool's default, so that both sides run the same kernels.
_IEEE = "-fp-model=precise -ffp-contract=off"
_HEADER = """#pragma once
#include <vector>
#include <sycl/sycl.hpp>
"""
_KERNELS = """#include "kernels.hpp"

double part{n}(sycl::queue &q, float *data, int size) {{
  const sycl::range<1> all(size);
  q.parallel_for{fill}(all, [=](sycl::id<1> i) {{ data[i] = (i[0] % 64) * 0.25f + {seed}; }});
  q.parallel_for{scale}(all, [=](sycl::id<1> i) {{
    float x = data[i];
    for (int k = 0; k < 16; ++k) x = x * 0.5f + {n};
    data[i] = x;
  }});
  q.single_task{total}([=] {{
    for (int i = 1; i < 64; ++i) data[0] += data[i];
  }});
  q.wait();
  return data[0];
}}
"""
_MAIN = """#include <sycl/sycl.hpp>
#include <chrono>
#include <cstdio>
{declarations}
int main() {{
  sycl::queue q{{sycl::property::queue::in_order()}};
  const int size = 1 << 20;
  float *data = sycl::malloc_shared<float>(size, q);
  auto all = [&] {{ return {calls}; }};
  std::printf("%.0f\\n", all() + {seed});
  if (std::getenv("TIME_KERNELS")) {{
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < 20; ++i) all();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    std::printf("%f\\n", taken.count());
  }}
}}
"""
_SCONSTRUCT = """import os
flags = Split('{flags}')
if {bare}:
    env = Environment(ENV=os.environ, CXX={icpx!r}, CCFLAGS=['-O2', *flags], LINKFLAGS=flags)
else:
    env = Environment(ENV=os.environ, CCFLAGS=['-O2'], SYCL_TARGETS='{target}')
    env.Tool('sycl')
env.StaticLibrary('parts', Glob('part*.cpp'))
env.Program('app', ['main.cpp'], LIBS=['parts'], LIBPATH=['.'])
"""
_CMAKELISTS = """cmake_minimum_required(VERSION 3.25)
project(bench CXX)
add_compile_options(-O2)
file(GLOB sources part*.cpp)
add_library(parts STATIC ${{sources}})
add_executable(app main.cpp)
target_link_libraries(app PRIVATE parts)
if({bare})
  string(APPEND CMAKE_CXX_FLAGS " {flags}")
else()
  add_sycl_to_target(TARGET parts TARGETS {target})
  add_sycl_to_target(TARGET app TARGETS {target})
endif()
"""


def kernels(n: int, seed: int = 0, named: bool = True) -> str:
    names = {k: f"<class {k.title()}{n}>" * named for k in ("fill", "scale", "total")}
    return _KERNELS.format(n=n, seed=seed, **names)


def main(files: int, seed: int = 0) -> str:
    return _MAIN.format(
        declarations="".join(
            f"double part{n}(sycl::queue &, float *, int);\n" for n in range(files)
        ),
        calls=" + ".join(f"part{n}(q, data, size)" for n in range(files)),
        seed=seed,
    )


def write(folder: Path, files: int, target: str, icpx: str, bare: bool) -> None:
    folder.mkdir(parents=True)
    (folder / "kernels.hpp").write_text(_HEADER)
    for n in range(files):
        (folder / f"part{n}.cpp").write_text(kernels(n))
    (folder / "main.cpp").write_text(main(files))
    flags = f"-fsycl -fsycl-targets={target} {_IEEE}"
    for name, text in (("SConstruct", _SCONSTRUCT), ("CMakeLists.txt", _CMAKELISTS)):
        (folder / name).write_text(text.format(bare=bare, target=target, icpx=icpx, flags=flags))

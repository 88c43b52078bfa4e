"""The sources that both sides build."""

from pathlib import Path

import measure

HEADER = """#pragma once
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
_PLAIN = """#include <algorithm>
#include <iostream>
#include <map>
#include <string>
#include <vector>

int main(int argc, char **argv) {{
  std::vector<std::string> words(argv, argv + argc);
  std::sort(words.begin(), words.end());
  std::map<std::string, int> counts;
  for (const auto &word : words) counts[word] += {seed};
  for (const auto &[word, count] : counts) std::cout << word << count;
}}
"""
_CALLER = """#include "kernels.hpp"

SYCL_EXTERNAL float shared0(float);

double part{n}(sycl::queue &q, float *data, int) {{
  q.single_task<class Call{n}>([=] {{ data[0] = shared0(data[1] = 0.5f); }}).wait();
  return data[0];
}}
"""
_SHARED = """SYCL_EXTERNAL __attribute__((noinline)) float shared{n}(float x) {{
  for (int k = 0; k < int(x * 9) % 5 + 2; ++k) x = x * 0.{n}1f + k / (x * x + {n} + 1);
  return {then};
}}
"""
# Copies of one object are numbered from here, so that every name is as long as the model's.
FIRST_COPY, _MODEL = 10000, 77777


def kernels(n: int, seed: int = 0, *, named: bool = True) -> str:
    names = {k: f"<class {k.title()}{n}>" if named else "" for k in ("fill", "scale", "total")}
    return _KERNELS.format(n=n, seed=seed, **names)


def main(parts: range, seed: int = 0) -> str:
    return _MAIN.format(
        declarations="".join(f"double part{n}(sycl::queue &, float *, int);\n" for n in parts),
        calls=" + ".join(f"part{n}(q, data, size)" for n in parts),
        seed=seed,
    )


def without_kernel(seed: int) -> str:
    body = f"return sycl::malloc_shared<float>({seed}, q);"
    return f'#include "kernels.hpp"\nfloat *make(sycl::queue &q) {{ {body} }}\n'


def many_kernels(count: int, seed: int) -> str:
    launch = "q.parallel_for(sycl::range<1>(64), [=](sycl::id<1> i) {{ data[i] += {0}; }});"
    function = f"void part{{0}}(sycl::queue &q, float *data) {{{{ {launch} }}}}\n"
    return '#include "kernels.hpp"\n' + "".join(function.format(seed + n) for n in range(count))


def one_kernel(seed: int) -> str:
    return many_kernels(1, seed)


def plain(seed: int) -> str:
    return _PLAIN.format(seed=seed)


def of_files(count: int) -> dict[str, str]:
    """Files of three kernels each, and a main that launches them all."""
    parts = {f"part{n}.cpp": kernels(n) for n in range(count)}
    return {"kernels.hpp": HEADER, "main.cpp": main(range(count)), **parts}


def members(folder: Path, count: int, *, shared_functions: int = 0) -> Path:
    """An archive for both sides. Copies under other names stand in for as many compiles."""
    folder.mkdir(parents=True)
    model = _CALLER.format(n=_MODEL) if shared_functions else kernels(_MODEL)
    chain = [
        _SHARED.format(n=n, then=f"shared{n + 1}(x)" if n + 1 < shared_functions else "x")
        for n in reversed(range(shared_functions))
    ]
    for name, text in {
        "kernels.hpp": HEADER,
        "model.cpp": model,
        "shared.cpp": "".join(chain),
    }.items():
        (folder / name).write_text(text)
    # For speed, g++ would scatter the kernels' names over its instructions.
    words = ["sycl-c++", "-fsycl", "-O2", "-Xarch_host", "-Os", "-c", "model.cpp", "shared.cpp"]
    measure.run(words, folder, {"SYCL_TOOL_CACHE": "off"})
    # A note's checksum would refuse the edited device code.
    data = (folder / "model.o").read_bytes().replace(b".sycl_tool\0", b".sycl_gone\0")
    names = [f"copy{n}.o" for n in range(count)]
    for n, name in enumerate(names, FIRST_COPY):
        (folder / name).write_bytes(data.replace(b"%d" % _MODEL, b"%d" % n))
    measure.run(["ar", "rcs", "members.a", "shared.o", *names], folder)
    return folder / "members.a"

"""Writes random SYCL programs, and compares what they print with bare icpx's build.

The suite runs a few seeds. For many: python tests/generator.py FIRST_SEED COUNT [HOST_COMPILER]
"""

import os
import random
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support import SOURCES, cxx, found_dpcpp, icpx, run

KERNELS = 20
OPTIONS = [
    ["-O2"],
    ["-O2", "-std=c++20"],
    ["-O0", "-g"],
    ["-O2", "-funsigned-char", "-Wp,-DLEVEL=3"],
    ["-O1", "-Xpreprocessor", "-DLEVEL=5"],
]
_SCALARS = ["char", "short", "int", "long", "float", "double", "unsigned char", "bool"]
# Statements whose captures g++ and clang order alike, and those where they may not.
_PLAIN_USES = [
    "sum += {a} - 2 * {b};",
    "sum += pair.second * {a} + pair.first;",
    "sum += twice({a}) - {b};",
    "sum += [&] {{ return {a} * 7; }}() + {b};",
    "sum += in[{a} % 3] - {b} + LEVEL;",
]
_REORDERING_USES = [
    "sum += std::min(limit, {a}) * 3 + {b};",
    "if constexpr (Never) sum += {a}; sum += 5 * {b} - {a};",
    "sum += table[{a} % 3] + limit * {b};",
]
_LAUNCHES = [
    "h.single_task{name}([=] {{ {body} *out = sum; }});",
    "h.parallel_for{name}(1031, [=](sycl::id<1> i) {{ {body} if (!i[0]) *out = sum; }});",
    "h.parallel_for{name}(1, [=](auto) {{ {body} *out = sum; }});",
    "h.parallel_for{name}(sycl::nd_range<1>(1, 1), [=](auto) {{ {body} *out = sum; }});",
    "auto spare = [=] {{ *out = a; }}; auto used = [=] {{ {body} *out = sum; }};"
    " if (a < 0) q.single_task(spare); h.single_task{name}(used);",
    "auto inner = [=] {{ {body} return sum; }}; h.single_task{name}([=] {{ *out = inner(); }});",
]
# Each makes the two compilers see another type. The last has no cure.
_CONDITIONS = ["defined(__clang__)", "__GNUC__ > 4", "defined(__SYCL_DEVICE_ONLY__)"]


def _members(chooser, tag):
    """Declarations, and the expression that reaches each value in them."""
    for index in range(chooser.randint(2, 4)):
        name, scalar = f"{tag}{index}", chooser.choice(_SCALARS)
        yield chooser.choice(
            [
                (f"{scalar} {name};", name),
                (f"{scalar} {name}[2][2];", f"{name}[1][1]"),
                (f"unsigned {name} : {chooser.randint(4, 20)};", name),
                (f"enum class E{name} : {chooser.choice(_SCALARS[:4])} {{}} {name};", name),
                (f"using T{name} = {scalar}; T{name} {name};", name),
                (f"struct {{ char pad; {scalar} held; }} {name};", f"{name}.held"),
            ]
        )


def _struct(chooser, index, is_hazard):
    base, own = list(_members(chooser, "b")), list(_members(chooser, "m"))
    lines = [declaration for declaration, _ in own]
    constructor = ""
    if is_hazard and chooser.random() < 0.25:
        constructor = f"char last; Base{index}() = default;"  # g++ 12 reuses its tail padding.
    elif is_hazard:
        other = " ".join(reversed(lines))
        lines = [f"\n#if {chooser.choice(_CONDITIONS)}\n", other, "\n#else\n", *lines, "\n#endif\n"]
    text = f"struct Base{index} {{ {' '.join(d for d, _ in base)} {constructor} }};\n"
    text += f"struct Data{index} : Base{index} {{ {' '.join(lines)} }};\n"
    return text, [path for _, path in base + own]


def _kernel(chooser, index, is_hazard):
    struct, paths = _struct(chooser, index, is_hazard)
    uses = chooser.sample(_PLAIN_USES + _REORDERING_USES, 3)
    lines = [use.format(a=chooser.choice("abc"), b=chooser.choice("abc")) for use in uses]
    reached = chooser.choice(["value", "(*pointer)", "elements[0]"])
    lines += [f"sum = sum * 3 + long({reached}.{path});" for path in paths]
    fills = (
        f"value.{path} = decltype(copy(value.{path}))({n + 1});" for n, path in enumerate(paths)
    )
    name = chooser.choice(["", "", f"<class Kernel{index}>"])
    launch = chooser.choice(_LAUNCHES).format(name=name, body="long sum = 0; " + " ".join(lines))
    return f"""{struct}
template <bool Never> long kernel{index}(sycl::queue &q, long *out, int a, int b, int c) {{
  constexpr int limit = 100;
  const std::pair<int, long> pair{{a + 1, b + 2}};
  const std::array<int, 3> table{{c, b, a}};
  const auto twice = [b, a](int x) {{ return 2 * x + b - a; }};
  Data{index} value{{}};
  {" ".join(fills)}
  auto *pointer = new (sycl::malloc_shared<Data{index}>(1, q)) Data{index}(value);
  sycl::buffer<int> numbers(table.data(), 3);
  sycl::buffer<Data{index}> buffer(&value, 1);
  q.submit([&](sycl::handler &h) {{
    sycl::accessor in(numbers, h, sycl::read_only);
    sycl::accessor elements(buffer, h, sycl::read_only);
    {launch}
  }}).wait();
  return *out;
}}
"""


def program(seed, *, hazards, kernels=KERNELS):
    """With `hazards`, one kernel reaches a type that the compilers may lay out differently."""
    chooser = random.Random(seed)
    hazard = chooser.randrange(kernels) if hazards else None
    text = '#include "probe.hpp"\n#include <cstdio>\n#ifndef LEVEL\n#define LEVEL 1\n#endif\n'
    text += "template <class T> T copy(T);\n"
    text += "".join(_kernel(chooser, index, index == hazard) for index in range(kernels))
    calls = (
        f'printf("%ld\\n", kernel{i}<false>(q, out, 6 + argc, 20, 31));' for i in range(kernels)
    )
    return text + (
        "int main(int argc, char **) { sycl::queue q; long *out = sycl::malloc_shared<long>(1, q);"
        f"\n{chr(10).join(calls)}\n}}\n"
    )


def outcome(text, options, folder, env=None):
    """One of right, fallen back, refused and wrong, and what the build said."""
    source = Path(folder, "main.cpp").absolute()
    source.write_text(text)
    words = [f"-I{SOURCES}", *options, source]
    built = cxx("-fsycl", *words, "-o", "ours", cwd=folder, env=env, ok=None)
    if built.returncode:
        assert "would get wrong arguments" in built.said, built.said
        return "refused", built.said
    icpx("-w", "-fp-model=precise", *words, "-o", "theirs", cwd=folder)
    theirs = run("./theirs", cwd=folder, env={"LD_LIBRARY_PATH": found_dpcpp().lib}).stdout
    if run("./ours", cwd=folder, ok=None).stdout != theirs:
        return "wrong", built.said
    return "fallen back" if "sycl-tool: note" in built.said else "right", built.said


def _of_seed(seed):
    with tempfile.TemporaryDirectory() as folder:
        text, options = program(seed, hazards=seed % 3 == 0), OPTIONS[seed % len(OPTIONS)]
        result, said = outcome(text, options, folder)
    print(seed, result, said.strip()[-300:], flush=True)
    return result


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:3])
    os.environ["SYCL_TOOL_HOST_COMPILER"] = "".join(sys.argv[3:])
    with ThreadPoolExecutor(2) as pool:
        counts = Counter(pool.map(_of_seed, range(first, first + count)))
    print({result: f"{n} programs of {KERNELS} kernels" for result, n in counts.items()})

"""Writes random SYCL programs whose kernels are hard to pair and to lay out.

A kernel must give what the host gets by calling the same lambda, so no second compiler is needed.
The suite runs a few seeds. For many: python tests/generator.py FIRST_SEED COUNT HOST_COMPILER...
"""

import random
import re
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count, cycle
from typing import NamedTuple

from support import SOURCES, cxx, run, write

OPTIONS = [["-O0"], ["-O1"], ["-O0", "-g"], ["-O0", "-funsigned-char"], ["-O2"]]
_SCALARS = ["char", "short", "int", "long", "float", "double", "unsigned char", "bool"]
_START = "auto *o = sums(); constexpr int limit = 100;"
# g++ and clang order the captures of some of these differently.
_USES = [
    "PUSH({a} - 2 * {b});",
    "PUSH([&] {{ return {a} * 7; }}() + {b});",
    "PUSH(std::min(limit, {a}) * 3 + {b});",
    "PUSH({a} + limit * {b});",
]
_PACK_USES = [
    "(PUSH(v), ...);",
    "(..., PUSH(v));",
    "(void)(PUSH(v) and ...);",
    "PUSH((v - ...));",
    "PUSH((1 - ... - v));",
    "PUSH((v - ... - 1));",
    "for (long each : {long(v)...}) PUSH(each);",
    "[&](auto... w) { (PUSH(v * w), ...); }((v, 2)...);",
    "PUSH_ALL; ignore(v...);",
    "PUSH(sizeof...(v)); (PUSH(v + a), ...);",
]
_EXPANSIONS = [
    "({}, ...);",
    "(..., {});",
    "(void)({} and ...);",
    "(void)(... && {});",
    "(void)(true && ... && {});",
    "for (bool each : {{{}...}}) (void)each;",
    "ignore({}...);",
]
# Each makes the two compilers see another type. The last has no cure.
_CONDITIONS = ["defined(__clang__)", "__GNUC__ > 4", "defined(__SYCL_DEVICE_ONLY__)"]


class Piece(NamedTuple):
    """Declarations, statements that use them, and the number of kernels that those check."""

    before: str
    body: str
    kernels: int


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.numbers = count(1000)
        self.headers = {}

    def name(self, start):
        return f"{start}{next(self.numbers)}"

    def launcher(self):
        return self.random.choice(["single", "single", "single", "wrapped", "wrapped", "rounded"])

    def kernel(self, value=""):
        """No two of them compute the same."""
        uses = self.random.sample(_USES, self.random.randint(0, 2))
        texts = [u.format(a=self.random.choice("abc"), b=self.random.choice("abc")) for u in uses]
        return f"[=] {{ {' '.join(texts)} PUSH({next(self.numbers)}{value}); }}"

    def launch(self, value=""):
        return f"{self.launcher()}({self.kernel(value)})"

    def one_line(self):
        names = [self.name("k") for _ in range(3)]
        made = " ".join(f"auto {name} = {self.kernel()};" for name in names)
        launcher = self.launcher()
        asked = f"(void)sycl::get_kernel_id<decltype({names[2]})>();" * (launcher == "single")
        used = " ".join(f"{launcher}({name});" for name in self.random.sample(names, 3))
        return Piece("", f"{made}\n{asked} {used}", 3)

    def named(self):
        return Piece("", f"named<class {self.name('Name')}>({self.kernel()});", 1)

    def macro(self):
        name, launcher = self.name("MACRO"), self.launcher()
        first, second = self.kernel(" + n"), self.kernel(" - n")
        text = self.random.choice(
            [
                f"{launcher}({first}); {launcher}({second});",
                f"{{ auto x = {first}; auto y = {second}; {launcher}(y); {launcher}(x); }}",
                f"each({first}, {second});",
            ]
        )
        before = f"#define {name}(n) {text}\n#define {name}_TWICE {name}(1) {name}(2)"
        return Piece(before, f"{name}_TWICE", 4)

    def captured_pack(self):
        name, size = self.name("packed"), self.random.randint(2, 4)
        captures = self.random.choice(["=", "=", "=, n = sizeof...(v)", "o, a, v..."])
        uses = " ".join(self.random.sample(_PACK_USES, self.random.randint(1, 2)))
        kinds = self.random.choice([["int"], ["int", "long"], ["char", "int", "long", "double"]])
        values = ", ".join(f"{kind}(b + {n * n})" for n, kind in zip(range(size), cycle(kinds)))
        before = f"""template <class... T> void {name}(int a, T... v) {{ {_START}
  {self.launcher()}([{captures}] {{ {uses} PUSH({next(self.numbers)}); }});\n}}"""
        return Piece(before, f"{name}(a, {values});", 1)

    def expanded_kernels(self):
        name, is_pair = self.name("Expanded"), self.random.random() < 0.3
        pattern = self.launch(" * N")
        if is_pair:
            pattern = f"({pattern}, {self.launch(' + N')})"
        statement = self.random.choice(_EXPANSIONS).format(pattern)
        function = f"void run(int a, int b, int c) {{ {_START}\n  {statement}\n}}"
        if self.random.random() < 0.5:
            before, call = f"template <int... N> struct {name} {{ {function} }};", "().run"
        else:
            before, call = "template <int... N> " + function.replace("run", name, 1), ""
        return Piece(before, f"{name}<1, 2, 3>{call}(a, b, c);", 6 if is_pair else 3)

    def nested(self):
        inner, outer = self.name("inner"), self.launcher()
        text = self.random.choice(
            [
                f"auto {inner} = {self.kernel()}; {outer}([=] {{ {inner}(); PUSH(b - a); }});"
                f" single({inner});",
                "single([o, v = single([o, v = a] { PUSH(v); })] { PUSH(v + 5); });",
                f"{outer}([o,\n  b, a\n] {{ PUSH(a - 3 * b); }}); {self.launch()};",
            ]
        )
        return Piece("", text, 2)

    def generic(self):
        name, launch = self.name("generic"), self.launch(" + sizeof(T)")
        if self.random.random() < 0.5:
            text = f"auto {name} = [&](auto x) {{ using T = decltype(x); {launch}; }};"
            return Piece("", f"{text}\n{name}('a'); {name}(1.0);", 2)
        calls = " ".join(f"{name}.operator()<{kind}>();" for kind in ("short", "long"))
        return Piece("", f"auto {name} = [&]<class T>() {{ {launch}; }};\n{calls}", 2)

    def included_twice(self):
        header = self.name("twice") + ".inc"
        self.headers[header] = f"{self.launch(' * STEP')};\n"
        text = "".join(f'\n#define STEP {n}\n#include "{header}"\n#undef STEP\n' for n in (2, 3))
        return Piece("", text, 2)

    def twin_headers(self):
        names = [self.name("twin") for _ in range(2)]
        for name, operator in zip(names, "+*", strict=True):
            text = f"const auto {name} = [](int x, int y) {{ return x {operator} y; }};\n"
            self.headers[f"{name}/twin.hpp"] = text
        before = "".join(f'#include "{name}/twin.hpp"\n' for name in names)
        before += f"""template <class F> void apply_{names[0]}(F f, int a, int b) {{ {_START}
  {self.launcher()}([=] {{ PUSH(f(a, b)); }});\n}}"""
        return Piece(before, " ".join(f"apply_{names[0]}({name}, a, b);" for name in names), 2)

    def _members(self, tag):
        """Yields declarations, and the expression that reaches a value in each."""
        for index in range(self.random.randint(2, 4)):
            name, scalar = f"{tag}{index}", self.random.choice(_SCALARS)
            yield self.random.choice(
                [
                    (f"{scalar} {name};", name),
                    (f"{scalar} {name}[2][2];", f"{name}[1][1]"),
                    (f"unsigned {name} : {self.random.randint(4, 20)};", name),
                    (f"enum class E{name} : short {{}} {name};", name),
                    (f"struct {{ char pad; {scalar} held; }} {name};", f"{name}.held"),
                ]
            )

    def record(self, *, is_hazard=False):
        name, base, own = self.name("Data"), list(self._members("b")), list(self._members("m"))
        lines, constructor = [declaration for declaration, _ in own], ""
        if is_hazard and self.random.random() < 0.25:
            constructor = f"char last; Base{name}() = default;"  # g++ 12 reuses its tail padding.
        elif is_hazard:
            other, condition = " ".join(reversed(lines)), self.random.choice(_CONDITIONS)
            lines = [f"\n#if {condition}\n", other, "\n#else\n", *lines, "\n#endif\n"]
        before = f"struct Base{name} {{ {' '.join(d for d, _ in base)} {constructor} }};\n"
        before += f"struct {name} : Base{name} {{ {' '.join(lines)} }};"
        paths = [path for _, path in base + own]
        fills = (f"v.{p} = std::decay_t<decltype(v.{p})>({n + 1});" for n, p in enumerate(paths))
        reached = self.random.choice(["v", "(*p)"])
        uses = " ".join(f"PUSH({reached}.{path});" for path in paths)
        body = f"""{{ {name} v{{}}; {" ".join(fills)}
  auto *p = new (sycl::malloc_shared<{name}>(1, queue())) {name}(v);
  {self.launcher()}([=] {{ {uses} }}); }}"""
        return Piece(before, body, 1)

    def shapes(self):
        return [
            self.one_line, self.named, self.macro, self.captured_pack, self.captured_pack,
            self.expanded_kernels, self.nested, self.generic, self.included_twice,
            self.twin_headers, self.record,
        ]  # fmt: skip

    def source(self, function, pieces):
        """Each piece has a function of its own, or shares one with its neighbours."""
        text = '#include "shared.hpp"\n' + "".join(f"{piece.before}\n" for piece in pieces)
        half = len(pieces) // 2
        for name, group in ((f"{function}_first", pieces[:half]), (function, pieces[half:])):
            linkage = self.random.choice(["static", "inline", ""]) if name != function else ""
            called = f"{function}_first(a, b, c);" if name == function else "shared(a, b, c);"
            text += f"{linkage} void {name}(int a, int b, int c) {{ {_START} {called}\n"
            text += "".join(f"{piece.body}\n" for piece in group) + "}\n"
        return text


class Program(NamedTuple):
    files: dict
    # For each source with kernels, how many it checks.
    kernels: dict


def program(seed, *, sources=2, pieces=12, hazard=False):
    """With `hazard`, one kernel reaches a type that the compilers may lay out differently."""
    writer = Writer(seed)
    made = f"inline auto made(int a, int b, int c) {{ {_START}\n  return {writer.kernel()};\n}}"
    files = {
        "shared.hpp": f"""#include "checked.hpp"
#define PUSH_ALL (PUSH(v), ...)
{made}
inline void shared(int a, int b, int c) {{ {_START}
  {writer.launch()}; {writer.launch()};
  single(made(c, b, a));
}}
""",
        "solver.hpp": "template <class T> struct Solver { void step(T a, T b, T c); };\n",
    }
    kernels = {}
    for index in range(sources):
        shapes = writer.shapes()
        chosen = [writer.random.choice(shapes)() for _ in range(pieces)]
        if hazard and not index:
            chosen.append(writer.record(is_hazard=True))
        files[f"part{index}.cpp"] = writer.source(f"part{index}", chosen)
        kernels[f"part{index}.cpp"] = 3 + sum(piece.kernels for piece in chosen)
    files["part0.cpp"] += f"""#include "solver.hpp"
template <class T> void Solver<T>::step(T a, T b, T c) {{ {_START} {writer.launch()}; }}
template struct Solver<int>;
"""
    kernels["part0.cpp"] += 1
    parts = [f"part{index}" for index in range(sources)]
    files["main.cpp"] = f"""#include <cstdio>
#include "solver.hpp"
inline int checked = 0, wrong = 0;
{" ".join(f"void {part}(int, int, int);" for part in parts)}
int main(int argc, char **) {{
  {" ".join(f"{part}(6 + argc, 20, 31);" for part in parts)}
  Solver<int>().step(argc, 5, 9);
  std::printf("%d checked, %d wrong", checked, wrong);
}}
"""
    return Program(files | writer.headers, kernels)


def outcome(made, options, folder, hosts):
    """Counts the kernels that were right, fell back, were refused or were wrong.

    The sources take turns with the host compilers, and the first of those links.
    """
    write(made.files, folder)
    counts, said = Counter(), ""
    for (source, kernels), host in zip(made.kernels.items(), cycle(hosts)):
        words = ["-fsycl", f"-fsycl-host-compiler={host}", "-std=c++20", f"-I{SOURCES}", "-fPIC"]
        built = cxx(*words, "-w", *options, "-c", source, cwd=folder, ok=None)
        said += built.said
        if built.returncode:
            assert "would get wrong arguments" in built.said, built.said
            return Counter(refused=sum(made.kernels.values())), said
        counts["fell back" if "needs DPC++" in built.said else "right"] += kernels
    objects = [source.replace(".cpp", ".o") for source in made.kernels]
    cxx("main.cpp", *objects, "-o", "app", cwd=folder, env={"SYCL_TOOL_HOST_COMPILER": hosts[0]})
    printed = run("./app", cwd=folder, ok=None).said
    if printed != f"{counts.total()} checked, 0 wrong":
        return Counter(wrong=counts.total()), said + printed
    return counts, said


def _of_seed(seed, hosts):
    with tempfile.TemporaryDirectory() as folder:
        made = program(seed, pieces=20, hazard=seed % 10 == 0)
        counts, said = outcome(made, OPTIONS[seed % len(OPTIONS)], folder, hosts)
    print(seed, dict(counts), re.sub(r"(?m)^(.{300}).*", r"\1", said).strip(), flush=True)
    return counts


if __name__ == "__main__":
    first, seeds = map(int, sys.argv[1:3])
    with ThreadPoolExecutor(2) as pool:
        results = pool.map(lambda seed: _of_seed(seed, sys.argv[3:]), range(first, first + seeds))
        print("kernels:", dict(sum(results, Counter())))

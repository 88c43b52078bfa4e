"""Writes random SYCL programs whose kernels are hard to pair, to lay out and to tell apart.

A kernel must give what the host gets by calling the same lambda, so no second compiler is needed.
kernel_oracle.py builds and runs them.
"""

import random
from itertools import count, cycle
from typing import NamedTuple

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
_VALUES = [
    ("__clang__", "constexpr int NAME() { return 4; }", "constexpr int NAME() { return 2; }"),
    ("__has_builtin(__builtin_bitreverse8)", "#define NAME() 8", "#define NAME() (1 + 2)"),
    ("__GNUC__ > 4", "#define NAME() sizeof(long)", "#define NAME() sizeof(int)"),
    ("defined(__OPTIMIZE__)", "#define NAME() 1", "#define NAME() 0"),
    ("1", "constexpr int NAME() { return sizeof __PRETTY_FUNCTION__; }", ""),
]  # fmt: skip
# The host's linker may merge some of these, so each kernel must give the number and not what a call
# on the host gives.
_NAMESAKES = {
    "name": ("", "gives(NUMBER, [&] { return queue().single_task<Same>([=] { PUT(NUMBER); }); });"),
    "functor": (
        "struct Put { unsigned long *o; void operator()() const { PUT(NUMBER); } };",
        "launch_giving(NUMBER, Put{o});",
    ),
    "table": (
        "inline constexpr int table[] = {0, 1, NUMBER, 3, 4};\n"
        "struct Look { unsigned long *o; int at; void operator()() const { PUT(table[at]); } };",
        "launch_giving(NUMBER, Look{o, 2 + (a > 999)});",
    ),
    "callee": (
        "__attribute__((noinline)) inline int callee() { return NUMBER; }\n"
        "struct Call { unsigned long *o; void operator()() const { PUT(callee()); } };",
        "launch_giving(NUMBER, Call{o});",
    ),
}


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
        # The kinds of namesake that the file being written has.
        self.namesakes = []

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

    def namesake(self):
        """Every file that has this piece gives the same names to other code."""
        number, taken = next(self.numbers), self.namesakes
        kinds = [kind for kind in _NAMESAKES if kind not in taken]
        if not kinds:
            return self.named()
        taken.append(kind := self.random.choice(kinds))
        before, body = (text.replace("NUMBER", str(number)) for text in _NAMESAKES[kind])
        return Piece(before, body, 1)

    def in_untyped_memory(self):
        name = self.name("stored")
        body = f"""{{ auto {name} = {self.kernel()}; using F = decltype({name});
  void *arena = new (sycl::malloc_shared(sizeof(F), queue())) F({name});
  single([=] {{ (*static_cast<const F *>(arena))(); }}); }}"""
        return Piece("", body, 1)

    def by_compiler(self):
        name, (test, first, second) = self.name("chosen"), self.random.choice(_VALUES)
        lines = [f"#if {test}", first, "#else", second, "#endif"]
        before = "\n".join(lines).replace("NAME", name)
        return Piece(before, f"{self.launch(f' + {name}()')};", 1)

    def asked_for(self):
        asking = "sycl::is_compatible<Asked<Side::left>>(queue().get_device())"
        return Piece("", f"wrong += !{asking};", 0)

    def hazards(self):
        """The two compilers may disagree on these, and then the file falls back."""
        return [lambda: self.record(is_hazard=True), self.in_untyped_memory, self.by_compiler]

    def shapes(self):
        return [
            self.one_line, self.named, self.macro, self.captured_pack, self.captured_pack,
            self.expanded_kernels, self.nested, self.generic, self.included_twice,
            self.twin_headers, self.record, self.namesake, self.namesake, self.namesake,
            self.asked_for,
        ]  # fmt: skip

    def source(self, function, pieces):
        """Each piece has a function of its own, or shares one with its neighbours."""
        text = '#include "shared.hpp"\n' + "".join(f"{piece.before}\n" for piece in pieces)
        half = len(pieces) // 2
        for name, group in ((f"{function}_first", pieces[:half]), (function, pieces[half:])):
            linkage = (
                self.random.choice(["static", "inline", ""]) if name != function else 'extern "C"'
            )
            called = f"{function}_first(a, b, c);" if name == function else "shared(a, b, c);"
            text += f"{linkage} void {name}(int a, int b, int c) {{ {_START} {called}\n"
            text += "".join(f"{piece.body}\n" for piece in group) + "}\n"
        return text


class Program(NamedTuple):
    files: dict
    # For each source with kernels, how many it checks.
    kernels: dict


def program(seed, *, sources=2, pieces=12, hazard=False):
    """With `hazard`, one kernel uses a type or a value on which the compilers may disagree."""
    writer = Writer(seed)
    made = f"inline auto made(int a, int b, int c) {{ {_START}\n  return {writer.kernel()};\n}}"
    files = {
        "shared.hpp": f"""#include "checked.hpp"
#define PUSH_ALL (PUSH(v), ...)
class Same;
enum class Side {{ left = 2, right }};
template <Side> class Asked;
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
        shapes, writer.namesakes = writer.shapes(), []
        chosen = [writer.random.choice(shapes)() for _ in range(pieces)]
        if hazard and not index:
            chosen.append(writer.random.choice(writer.hazards())())
        files[f"part{index}.cpp"] = writer.source(f"part{index}", chosen)
        kernels[f"part{index}.cpp"] = 3 + sum(piece.kernels for piece in chosen)
    files["part0.cpp"] += f"""#include "solver.hpp"
template <class T> void Solver<T>::step(T a, T b, T c) {{ {_START} {writer.launch()}; }}
template struct Solver<int>;
void asked(int a, int b, int c) {{ {_START} named<Asked<Side::left>>({writer.kernel()}); }}
"""
    kernels["part0.cpp"] += 2
    parts = [f"part{index}" for index in range(sources)]
    calls = " ".join(f'find("{part}")(6 + argc, 20, 31);' for part in parts)
    files["main.cpp"] = f"""#include <cstdio>
#include <dlfcn.h>
#include <string>
#include "solver.hpp"
inline int checked = 0, wrong = 0;
using Part = void(int, int, int);
Part asked;
// A part is in the program or its libraries, or else it is a plugin.
Part *find(const std::string &name) {{
  void *found = dlsym(RTLD_DEFAULT, name.c_str());
  if (!found) found = dlsym(dlopen(("./" + name + ".so").c_str(), RTLD_NOW), name.c_str());
  return (Part *)found;
}}
int main(int argc, char **) {{
  {calls}
  asked(argc, 2, 3);
  Solver<int>().step(argc, 5, 9);
  std::printf("%d checked, %d wrong", checked, wrong);
}}
"""
    return Program(files | writer.headers, kernels)

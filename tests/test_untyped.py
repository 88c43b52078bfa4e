"""Types that no kernel's object leads to, and values, are the same on host and device."""

import re

import pytest

from support import STRICT, SYCL, build_and_run, cxx, output_of, program, run, write

# g++ and clang capture a and b in another order.
DIGITS = """#include <algorithm>
#include <new>
inline auto digits(int a, int b) {
  constexpr int limit = 9;
  return [=] { return std::min(limit, a) * 10 + b; };
}
using Digits = decltype(digits(0, 0));
"""
BY_DEVICE = """struct Pair {
#ifdef __SYCL_DEVICE_ONLY__
  int first, second;
#else
  int second, first;
#endif
};"""
ARENA = "void *arena = sycl::malloc_shared(64, q);"
TWELVE_IF_SAME = "int n = {0}; q.single_task([=] {{ *out = ON_DEVICE(12) + n - {0}; }});"
# Each has what comes before main, the launch, and what the note must say. All give 12.
FALLING_BACK = {
    "a lambda in raw bytes": (
        DIGITS + "template <class F> int call(char *p) { return (*reinterpret_cast<F *>(p))(); }",
        ARENA + """char *bytes = (char *)new (arena) Digits(digits(argc, 2));
        q.single_task([=] { *out = ON_DEVICE(1) * (call<Digits>(bytes)); });""",
        "lay out a lambda differently",
    ),
    "a lambda as a base, behind a downcast": (
        DIGITS + "struct Tag {}; struct Both : Tag, Digits {};",
        ARENA + """Tag *tag = new (arena) Both{{}, digits(argc, 2)};
        q.single_task([=] { *out = ON_DEVICE(1) * ((*static_cast<Both *>(tag))()); });""",
        "differently: the (capture|member)",
    ),
    "a lambda as a base, behind a pointer": (
        DIGITS + "template <class F> struct Wrapped : F {};",
        ARENA + """auto *held = new (arena) Wrapped<Digits>{digits(argc, 2)};
        q.single_task([=] { *out = ON_DEVICE(1) * ((*held)()); });""",
        "the member `.` is at offset",
    ),
    "an enumerator that only one compiler has": (
        "enum Step { first,\n#if __has_builtin(__builtin_bitreverse8)\nextra,\n#endif\nlast };",
        TWELVE_IF_SAME.format("last"),
        "main.cpp:4: device code uses a value .* __has_builtin",
    ),
    "the line of a call that spans lines": (
        "#define WITH_LINE(unused) constexpr int line = __LINE__;",
        "WITH_LINE(\n0)\n" + TWELVE_IF_SAME.format("line"),
        "device code uses a value",
    ),
    "a function's signature": (
        "template <class T> constexpr int id() { return sizeof __PRETTY_FUNCTION__; }",
        TWELVE_IF_SAME.format("id<long>()"),
        "made from __PRETTY_FUNCTION__",
    ),
    "a source location": (
        "#include <source_location>\n#include <string_view>\ntemplate <class T> constexpr int id() "
        "{ return std::string_view(std::source_location::current().function_name()).size(); }",
        TWELVE_IF_SAME.format("id<long>()"),
        "made from function_name",
    ),
    "a value beside a branch that only g++ reads": (
        "#ifdef __clang__\nusing Wide = double;\n#else\nusing Wide = __float80;\n#endif\n"
        "int apart;\n#ifdef __clang__\nconst int tile = 4;\n#else\nconst int tile = 2 * 4;\n#endif",
        TWELVE_IF_SAME.format("tile"),
        "device code uses a value",
    ),
    "a class template in raw bytes": (
        "template <class T> struct Row { T a;\n#ifndef __clang__\nint check;\n#endif\nT last; };",
        ARENA + """Row<int> *row = new (arena) Row<int>{}; row->last = 12;
        q.single_task([=] { *out = ON_DEVICE(1) * static_cast<Row<int> *>(arena)->last; });""",
        "the member `last` is at offset 8",
    ),
    "a vector type in a system header": (
        "#include <lanes.h>",
        TWELVE_IF_SAME.format("sizeof(lanes)"),
        "attribute ext_vector_type",
    ),
}  # fmt: skip


@pytest.mark.parametrize("kind", FALLING_BACK)
def test_the_file_falls_back_and_is_right(kind):
    before, body, message = FALLING_BACK[kind]
    write({"system/lanes.h": "typedef int lanes __attribute__((ext_vector_type(2)));"})
    result, said = build_and_run(program(body, before), "-std=c++20", "-isystem", "system")
    assert result == "12"
    assert re.search(message, said)


HARMLESS = """
#ifdef __clang__
#define HOT __attribute__((always_inline))
constexpr int only_for_the_host = 1;
inline int bits(unsigned n) { return __builtin_popcount(n); }
#else
#define HOT
constexpr int only_for_the_host = 2;
inline int bits(unsigned n) { return n % 2; }
#endif
#ifdef __OPTIMIZE__
constexpr int level = 1;
#else
constexpr int level = 0;
#endif
#define FACTOR 2
HOT inline int twice(int n) {
  int sum = 0;
#pragma unroll FACTOR
  for (int i = 0; i < 2; ++i) sum += n;
#pragma unroll
  for (int i = 0; i < 2; ++i)
    sum += 0;
  return sum;
}
template <class T> const char *name() { return __PRETTY_FUNCTION__; }
struct Small {
#ifdef __SYCL_DEVICE_ONLY__
  sycl::half value;
#else
  unsigned short raw;
#endif
};"""


def test_what_differs_and_does_no_harm_stays_on_the_host_compiler():
    body = """int given = level + (only_for_the_host > 2) + !name<int>(); Small small{};
    q.single_task([=] {
      Small copy = small; int a = argc, b = 2; constexpr int limit = 9;
      auto local = [=] { return std::min(limit, a) * 10 + b; };
      *out = ON_DEVICE(1) * (local() + twice(bits(given)) - 2 * level + sizeof copy); });"""
    assert build_and_run(program(body, HARMLESS), env=STRICT) == ("14", "")


def test_classes_of_one_name_in_two_namespaces_are_kept_apart():
    first, second = (
        "namespace a { struct P { int n, k; }; }",
        "namespace b { struct P { int m, n; }; }",
    )
    write({"a.hpp": first, "b.hpp": second})
    body = (
        ARENA
        + """b::P other{1, 2}; new (arena) a::P{5, 6}; int n = other.n;
    q.single_task([=] { b::P own{n, n}; *out = ON_DEVICE(1) * own.m * ((a::P *)arena)->n; });"""
    )
    source = program(body, '#include <new>\n#include "a.hpp"\n#include "b.hpp"')
    assert build_and_run(source, env=STRICT) == ("10", "")


def test_a_class_that_the_source_changes_for_the_device_is_refused_only_if_it_is_shared():
    body = (
        ARENA + "(new (arena) Pair)->first = 3; q.single_task([=] { *out = USE * ON_DEVICE(1); });"
    )
    shared = program(body.replace("USE", "static_cast<Pair *>(arena)->first"), BY_DEVICE)
    said = cxx(*SYCL, "-c", shared, ok=False).stderr
    assert re.search("type Pair, .* `first` is at offset 4 on the host", said)
    own = program(body.replace("USE", "[] { Pair p; p.first = 3; return p; }().first"), BY_DEVICE)
    assert build_and_run(own)[0] == "3"


def test_a_class_that_only_a_device_functions_file_knows():
    functions = """
    SYCL_EXTERNAL int apply(const void *p) { return (*static_cast<const Digits *>(p))(); }
    void make(void *p) { new (p) Digits(digits(1, 2)); }"""
    write({"rule.cpp": DIGITS + functions})
    assert "lay out a lambda differently" in cxx(*SYCL, "-c", "rule.cpp").stderr
    declared = "SYCL_EXTERNAL int apply(const void *); void make(void *);"
    body = ARENA + "make(arena); q.single_task([=] { *out = ON_DEVICE(1) * (apply(arena)); });"
    cxx(*SYCL, program(body, declared), "rule.o", env=STRICT)
    assert output_of("a.out") == "12"


PACKET = """struct Head { int id; char kind; Head() = default; };
struct Packet : Head { char load; };
"""


@pytest.mark.parametrize(
    "source",
    [
        "SYCL_EXTERNAL int load(const void *p) { return static_cast<const Packet *>(p)->load; }",
        "SYCL_EXTERNAL int load(const Packet *p) { return __builtin_elementwise_abs(p->load); }",
    ],
    ids=["cast from untyped memory", "in a file that g++ rejects"],
)
def test_a_class_that_another_file_fills_under_another_layout_is_refused_in_any_folder(source):
    if run("g++", "-dumpversion").stdout.strip() != "12":
        pytest.skip("only g++ 12 puts members into this padding")
    given = source.partition("(")[2].partition(")")[0]
    files = {
        "packet.hpp": f"{PACKET}int load({given});",
        "load.cpp": f'#include "packet.hpp"\n{source}',
        "main.cpp": '#include "packet.hpp"\nint main() { Packet p; p.load = 0; return load(&p); }',
    }
    write(files, "sysroot/usr")
    cxx("-fsycl", "-std=c++20", "-c", "load.cpp", "main.cpp", cwd="sysroot/usr")
    said = cxx("main.o", "load.o", cwd="sysroot/usr", ok=False).stderr
    assert re.search(r"shares load\(.*\) with main.o, .* `load` is at offset 5", said)

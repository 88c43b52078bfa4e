"""How the preprocessor's output is cut into prefixes, and which pragmas outlast a header."""

import pytest

from sycl_tool.compile.precompiled import pragmas
from sycl_tool.compile.precompiled.prefix import Prefix
from sycl_tool.compile.precompiled.written import Written
from sycl_tool.formats import preprocessed

from support import write

OUTPUT = """\
# 1 "src/k.cpp"
#include "own.hpp"
# 1 "src/own.hpp" 1

#define OWN_HPP
#include "config.h"
# 1 "include/config.h" 1
#define WIDTH 4
# 4 "src/own.hpp" 2
#include <vector>
# 1 "/std/vector" 1 3
struct vector;
# 5 "src/own.hpp" 2
#include <sycl/sycl.hpp>
# 1 "/dpcpp/sycl/sycl.hpp" 1 3
"""


@pytest.fixture
def prefixes():
    write({"src/own.hpp": "#ifndef OWN_HPP\n#define OWN_HPP\n"})
    return Prefix.all_in(preprocessed.parse(OUTPUT), ["/std/", "/dpcpp/"], ["/dpcpp/sycl/"])


def test_each_include_on_the_way_to_sycl_ends_a_prefix(prefixes):
    assert [prefix.last.path for prefix in prefixes] == ["src/own.hpp", "/dpcpp/sycl/sycl.hpp"]
    assert [prefix.open_files for prefix in prefixes] == [
        ["src/k.cpp"],
        ["src/k.cpp", "src/own.hpp"],
    ]


def test_a_prefix_is_written_in_its_order_with_its_macros_unfolded(prefixes):
    outer, inner = (prefix.events(prefix.macro_headers()) for prefix in prefixes)
    assert Written.of(outer, [], "", "").text == '#include "src/own.hpp"\n'
    assert Written.of(outer, [], "src", "").text == '#include "own.hpp"\n'
    written = Written.of(inner, [], "", "")
    lines = ["#define OWN_HPP", "#define WIDTH 4", "#include <vector>", "#include <sycl/sycl.hpp>"]
    assert written.text.splitlines() == lines
    assert written.undone == "#undef OWN_HPP\n#undef WIDTH\n"
    assert [event.macro for event in prefixes[1].include_guards(inner)] == ["OWN_HPP"]
    assert prefixes[1].code(inner) == "structvector;"


@pytest.mark.parametrize(
    ("lines", "lasts"),
    [
        ("pack(push, 1)|pack(pop)", False),
        ("pack(push, 1)|pack(push, 2)|pack(pop)", True),
        ("pack(1)|pack()", False),
        ("pack(1)|pack(push, 2)|pack(pop)", True),
        ("GCC visibility push(hidden)", True),
        ('GCC diagnostic push|GCC diagnostic error "-Wshadow"|GCC diagnostic pop', False),
        ('GCC diagnostic error "-Wshadow"', True),
        ('GCC diagnostic ignored "-Wshadow"|unroll', False),
    ],
)
def test_which_pragmas_stay_in_force(lines, lasts):
    text = "".join(f"\n#pragma {line}" for line in lines.split("|"))
    assert bool(pragmas.left_in_force([preprocessed.Text("a.h", 1, text)])) == lasts

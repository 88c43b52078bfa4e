from pathlib import Path

from sycl_tool.dpcpp.header_index import indexed, skeletons

from support import write


def test_a_skeleton_has_the_directives_and_none_of_the_code():
    header = r"""#pragma once
/* #define IN_A_COMMENT
*/
#include "near.hpp" // "a quote
#if WIDE && !defined(NARROW)
#  define TEXT "// no comment" /* one
   more */ " end"
#endif
const char *text = R"x(
#define IN_A_STRING
)x";
#pragma unroll
#include <sycl/list.def>
#include <vector>
"""
    files = {"sycl.hpp": "#include <sycl/a.hpp>", "a.hpp": header, "near.hpp": "struct S;"}
    write({**files, "list.def": "ROW(1)\n#undef ROW"}, "include/sycl")
    made = skeletons.below(Path("include"), indexed.SYCL)
    assert (list(made), made["sycl/a.hpp"].includes) == (
        ["sycl/a.hpp", "sycl/near.hpp"],
        ["sycl/near.hpp"],
    )
    lines = made["sycl/a.hpp"].text.replace("\\\n", "").splitlines()[1:]
    assert [" ".join(line.split()) for line in lines if not line.startswith("#line")] == [
        "#pragma once",
        "#include <sycl/near.hpp>",
        "#if WIDE && !defined(NARROW)",
        '#define TEXT "// no comment" " end"',
        "#endif",
        "#undef ROW",
        "#include <vector>",
    ]
    assert {"WIDE", "NARROW"} <= made["sycl/a.hpp"].tested


def test_a_macro_that_only_takes_code_away_is_not_one_that_the_header_tests():
    header = "#ifndef LESS\nint a;\n#endif\n#ifndef OTHER\nint b;\n#else\nlong b;\n#endif\n"
    header += "#ifndef WIDTH\n#define WIDTH 4\n#endif\n#ifdef MORE\nint c;\n#endif\n"
    write({"sycl.hpp": "#include <sycl/a.hpp>", "a.hpp": header}, "include/sycl")
    made = skeletons.below(Path("include"), indexed.SYCL)
    assert made["sycl/a.hpp"].tested == {"OTHER", "WIDTH", "MORE"}

"""Which of SYCL's headers a file needs, and what stands in for the others."""

from pathlib import Path

import pytest

from sycl_tool.dpcpp.header_index import declarations, rules, skeletons

from support import RECORDED, write


def needed(words):
    """In recorded/headers.cpp, a comment at the end of each line names that line's header."""
    lines = (RECORDED / "headers.cpp").read_text().splitlines()
    headers = ["", *(line.rpartition("// ")[2] for line in lines)]
    with (RECORDED / "headers/dump.txt").open() as dump:
        derived = rules.derive(declarations.read(dump, headers))
    possible = [rule for rule in derived if set(words.split()).issuperset(rule.words)]
    includes = {header: [] for header in headers} | {"stream": ["buffer"]}
    return rules.needed(possible, includes, ["core"]) - {"core"}


ALWAYS = {"overload", "specialization", "operator"}


def test_what_the_cores_own_code_can_find_is_always_read():
    assert needed("") == ALWAYS


@pytest.mark.parametrize(
    ("words", "headers"),
    [
        ("stream", ""),
        ("sycl stream", "stream buffer for_stream"),
        ("sycl half", ""),
        ("sycl ext half", "namespace half"),
        ("sycl red", "enumerator"),
        ("sycl real", "alias"),
        ("copy2d", "member"),
        ("opencl", "for_opencl"),
        ("sycl size", ""),
    ],
)
def test_a_name_brings_its_header_and_what_goes_with_its_types(words, headers):
    assert needed(words) - ALWAYS == set(headers.split())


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
    made = skeletons.below(Path("include"), "sycl/sycl.hpp")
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

"""When a prefix is precompiled, who shares it, and when it is made anew."""

from itertools import pairwise
from pathlib import Path

import pytest

from sycl_tool import settings
from sycl_tool.cmdline.command import Command
from sycl_tool.compile.passes.commands import Passes
from sycl_tool.compile.precompiled.choice import choose
from sycl_tool.compile.precompiled.header import Header
from sycl_tool.compile.precompiled.prelude import STOP, Prelude
from sycl_tool.toolchain.host import Compiler
from sycl_tool.workspace import open_workspace

from replay import SOURCE
from support import write

WITH_COMMON = {"launches.cpp": '#include "common.hpp"\n', "common.hpp": f"{SOURCE}int common();\n"}


@pytest.fixture
def ask(tools):
    """ask() gives the host pass's precompiled header, or the id of the reason for having none."""

    def ask(options="", *, device=False):
        with open_workspace(settings.load(), Compiler(("g++",))) as workspace:
            passes = Passes.ask(workspace, Command.parse(["-fsycl", *options.split()]))
            run, source = passes.device()[0] if device else passes.host(), "launches.cpp"
            chosen = choose(workspace, run, source, Prelude.of(workspace, run, source))
        return chosen.folder if isinstance(chosen, Header) else chosen.id

    return ask


def made(ask, *arguments):
    assert ask(*arguments) == "first-use"
    folder = ask(*arguments)
    assert isinstance(folder, Path), folder
    return folder


def test_the_second_file_makes_the_header_and_the_third_reads_it(ask, tools):
    assert made(ask) == ask()
    assert len(tools.ran("precompile")) == 1


def test_a_source_that_alone_begins_in_another_way_waits_for_its_header(ask):
    made(ask)
    write({"launches.cpp": f'#include "odd.hpp"\n{SOURCE}', "odd.hpp": "int odd();\n"})
    assert [ask() for _ in range(6)] == ["first-use"] * 6
    assert isinstance(ask(), Path)


def write_chain(depth):
    """Makes the source reach SYCL through this many headers, each with code of its own."""
    names = ["launches.cpp", *(f"{level}.hpp" for level in range(depth))]
    write({name: f'#include "{inner}"\nint f{len(name)}();\n' for name, inner in pairwise(names)})
    write({names[-1]: f"{SOURCE}int innermost();\n"})


def test_of_prefixes_that_are_asked_for_equally_often_only_the_longest_is_checked(ask, tools):
    write_chain(5)
    assert (made(ask) / "text").read_text() == '#include "0.hpp"\n'
    assert len([run for run in tools.ran("preprocess") if str(STOP) not in run]) == 1


def test_while_the_outer_header_is_being_edited_an_inner_one_serves(ask):
    write_chain(2)
    outer = made(ask)
    write({"0.hpp": '#include "1.hpp"\nint edited();\n'})
    inner = ask()
    assert inner != outer
    assert (inner / "text").read_text() == '#include "1.hpp"\n'


@pytest.mark.parametrize(
    ("warning", "code", "passes"), [("shadow", 0, 2), ("sign-compare", 0, 1), ("error=other", 1, 2)]
)
def test_a_pass_runs_again_only_for_a_warning_that_a_pragma_may_forbid(
    tools, warning, code, passes
):
    pragma = '#pragma GCC diagnostic ignored "-Wshadow"'
    write({**WITH_COMMON, "common.hpp": f"{SOURCE}{pragma}\nint common();\n"})
    tools.drive("-fsycl -c launches.cpp")
    tools.drive("-fsycl -c launches.cpp")
    (header,) = (w for w in tools.ran("host pass")[0] if w.endswith("_prefix.hpp"))
    said = f"launches.cpp:1:1: warning: something [-W{warning}]\n".encode()
    tools.change("host pass", header, code=code, stderr=said)
    tools.drive("-fsycl -c launches.cpp")
    assert len(tools.ran("host pass")) == passes


def test_both_passes_of_a_compile_read_their_headers(tools):
    for _ in range(2):
        tools.drive("-fsycl -c launches.cpp")
    assert "-include-pch" in tools.ran("device pass")[0]
    assert any(word.endswith("_prefix.hpp") for word in tools.ran("host pass")[0])


def test_a_header_that_crashes_the_compiler_is_dropped_and_the_pass_runs_again(tools):
    tools.drive("-fsycl -c launches.cpp")
    tools.fail("-include-pch", code=-11)
    tools.drive("-fsycl -c launches.cpp")
    assert ["-include-pch" in run for run in tools.ran("device pass")] == [True, False]
    assert len([*Path("cache").rglob("*.gch")]) == 1


def test_only_macros_that_the_headers_mention_part_two_files(ask):
    write({**WITH_COMMON, "common.hpp": f"{SOURCE}int values[WIDTH];\n"})
    narrow = made(ask, "-DWIDTH=1")
    assert ask("-DWIDTH=1 -DUNUSED") == narrow
    assert ask("-DWIDTH=2") != narrow


def test_an_edited_header_is_never_served_from_before_the_edit(ask):
    write(WITH_COMMON)
    before = made(ask)
    write({"common.hpp": f"{SOURCE}int edited();\n"})
    answers = [ask() for _ in range(8)]
    assert before not in answers
    assert isinstance(answers[-1], Path)


def test_a_new_header_that_could_shadow_one_makes_the_check_run_again(ask, tools):
    write({**WITH_COMMON, "first/other.hpp": ""})
    made(ask, "-Ifirst")

    def preprocessor_runs():
        tools.commands.clear()
        ask("-Ifirst")
        return len(tools.ran("preprocess"))

    assert preprocessor_runs() == 1
    write({"first/sycl/sycl.hpp": ""})
    assert preprocessor_runs() > 1


def test_a_damaged_header_is_made_again_and_a_restored_one_is_not(ask, tools):
    (compiled,) = made(ask).glob("*.gch")
    content = compiled.read_bytes()
    compiled.unlink()
    compiled.write_bytes(content)
    ask()
    assert len(tools.ran("precompile")) == 1
    compiled.write_bytes(content[::-1])
    ask()
    assert (len(tools.ran("precompile")), compiled.read_bytes()) == (2, content)


def test_an_edit_of_sycls_own_header_is_noticed(ask, tools):
    before = made(ask)
    write({"include/sycl/sycl.hpp": "struct edited;"}, tools.prefix)
    assert ask() != before


def test_other_options_or_another_compiler_get_another_header(ask, tools):
    before = made(ask)
    assert made(ask, "-O3") != before
    write({"bin/g++": "upgraded"}, tools.prefix.parent)
    assert ask() != before


def test_a_header_that_cannot_be_made_is_tried_ever_more_rarely(ask, tools):
    tools.fail("precompile")
    assert [ask() for _ in range(7)] == ["first-use", *["not-made"] * 6]
    assert len(tools.ran("precompile")) == 2


@pytest.mark.parametrize(
    ("before", "header", "reason"),
    [
        ("int early;", "", "code-before-sycl"),
        ('#include "unguarded.hpp"', "", "not-standalone"),
        ('#define N 1\n#include "own.hpp"', "#define N 2\nint own;", "not-standalone"),
        ('#include "own.hpp"', "auto built = __DATE__;", "not-repeatable"),
        ('#include "own.hpp"', "#pragma pack(1)\nint own;", "order-matters"),
    ],
)
def test_a_prefix_that_could_change_the_source_is_refused(ask, before, header, reason):
    write({"launches.cpp": f"{before}\n{SOURCE}", "own.hpp": header, "unguarded.hpp": "int n;"})
    assert [ask(), ask(), ask()] == ["first-use", reason, reason]


@pytest.mark.parametrize(
    ("setting", "value", "reason"),
    [("CACHE", "off", "cache-off"), ("CACHE_SIZE", "9M", "cache-full")],
)
def test_a_cache_with_no_room_is_named(ask, monkeypatch, setting, value, reason):
    monkeypatch.setenv(f"SYCL_TOOL_{setting}", value)
    assert [ask(), ask()][-1] == reason


def test_a_source_whose_own_lines_would_change_after_the_prefix_is_refused(ask, tools):
    write({"launches.cpp": f"#define EARLY 1\n{SOURCE}"})
    tools.change("-imacros", replace=("#define EARLY 1", ""))
    assert [ask(), ask()] == ["first-use", "order-matters"]


def test_a_prefix_that_cannot_be_preprocessed_alone_or_has_imacros_is_refused(ask, tools):
    assert ask("-imacros launches.cpp") == "not-standalone"
    tools.change("-dI", str(tools.prefix / "include"), unless=str(STOP), code=1)
    assert [ask(), ask()] == ["first-use", "not-standalone"]


def test_the_device_pass_precompiles_no_function_of_the_users(ask, tools):
    write({"launches.cpp": f'#include "own.hpp"\n{SOURCE}', "own.hpp": "int own() { return 1; }"})
    tools.fail("-femit-all-decls")
    assert [ask(device=True), ask(device=True)] == ["first-use", "function-before-sycl"]

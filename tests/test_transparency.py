"""Build files and options give the same output, commands and rebuilds with and without us."""

import re
from pathlib import Path

import pytest

from sycl_tool.formats import depfile

import option_oracle
import scons_idioms
from support import FUNCTION, HOSTS, TOOLCHAIN, TOOLS, cxx, need, run, write


def files_in(folder):
    names = (str(path.relative_to(folder)) for path in Path(folder).rglob("*") if path.is_file())
    return sorted(name for name in names if not re.match(r"cache/|\.sconf_temp/", name))


def scons_history(folder, text):
    """Returns what is printed by a first build, a null one, one after an edit, and a clean."""
    write({**scons_idioms.FILES, "SConstruct": text}, folder)
    Path(folder, "launch").chmod(0o755)

    def build(*arguments):
        said = run("scons", "-Q", *arguments, cwd=folder).said
        return said.replace(" -fsycl", "")

    seen = [build(), files_in(folder), build("launcher=nice")]
    write({"part.hpp": "#define PART 500"}, folder)
    return [*seen, build(), run("./app", cwd=folder).stdout, build("-c"), files_in(folder)]


@pytest.mark.parametrize("name", scons_idioms.IDIOMS)
def test_an_scons_idiom(name):
    before, between, after = scons_idioms.IDIOMS[name].split("TOOL")
    wanted = scons_history("plain", before + between + after)
    load = "env.Tool('sycl')"
    assert scons_history("early", before + load + between + after) == wanted
    assert scons_history("late", before + between + load + after) == wanted


# name: (lines of the project, options, variables)
CMAKE_IDIOMS = {
    "a launcher in CXX": ("", [], {"CXX": "env A=1 g++ -DB=2", "CC": "nice gcc"}),
    "launchers with dashes": (
        "",
        ["-DCMAKE_CXX_COMPILER_LAUNCHER=env;--", "-DCMAKE_CXX_LINKER_LAUNCHER=env;--"],
        {},
    ),
    "a rule with dashes": ('set_property(GLOBAL PROPERTY RULE_LAUNCH_COMPILE "env --")', [], {}),
    "an included policy": (
        'cmake_policy(GET CMP0156 value)\nmessage("policy ${value}")',
        ["-DCMAKE_PROJECT_INCLUDE=policy.cmake"],
        {},
    ),
    "checks": (
        "include(CheckIncludeFileCXX)\ninclude(CheckCXXCompilerFlag)\n"
        "check_include_file_cxx(zstd.h A)\ncheck_cxx_compiler_flag(-Wthread-safety B)\n"
        'get_filename_component(bin "${CMAKE_CXX_COMPILER}" DIRECTORY)\n'
        'find_path(C CL/cl_ext.h PATHS "${bin}/../include")\nmessage("${A} ${B} ${C}")',
        [],
        {},
    ),
    "a unity build and a header": (
        "set(CMAKE_UNITY_BUILD ON)\nset(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)",
        ["-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", "-DCMAKE_NINJA_FORCE_RESPONSE_FILE=ON"],
        {},
    ),
}


def cmake_history(folder, lines, options, variables):
    project = f"cmake_minimum_required(VERSION 3.25)\nproject(p C CXX)\n{lines}\n"
    project += "add_library(part part.cpp c.c)\nadd_executable(app main.cpp)\n"
    project += "target_link_libraries(app part)\n"
    policy = "cmake_policy(SET CMP0156 NEW)"
    write({**scons_idioms.FILES, "CMakeLists.txt": project, "policy.cmake": policy}, folder)
    said = run("cmake", "-GNinja", "-B", "b", *options, cwd=folder, env=variables).said
    seen = [re.sub(r".*(done \(|written to).*", "", said)]
    for edit in ({}, {}, {"part.hpp": "#define PART 500"}):
        write(edit, folder)
        seen += [run("ninja", "-j1", "-C", "b", cwd=folder).said, run("b/app", cwd=folder).stdout]
    return seen


@pytest.mark.parametrize("name", CMAKE_IDIOMS)
def test_a_cmake_idiom(name):
    lines, options, variables = CMAKE_IDIOMS[name]
    wanted = cmake_history("plain", lines, options, variables)
    assert cmake_history("ours", lines, [*options, TOOLCHAIN], variables) == wanted


@pytest.mark.parametrize("kind", ["no SYCL", "speaks of SYCL", "device function"])
def test_a_slice_of_gccs_options(kind):
    for options in option_oracle.groups(seed=1, size=30)[:8]:
        assert list(option_oracle.findings(kind, options)) == []


@pytest.mark.parametrize(
    "options",
    [
        "-Wp,-DOWN=3 -DOWN=2 -w -Wp,-MMD,deps.d -dumpdir out/x- -fstack-usage",
        "-Wall -gsplit-dwarf -fsave-optimization-record -flto-partition=none -MD -MP",
    ],
)
def test_options_that_once_differed(options):
    assert option_oracle.difference("device function", [options]) == {}


def test_a_file_with_a_kernel():
    assert option_oracle.difference("kernel", ["-Wall -Wextra -MMD -g --coverage"]) == {}


@pytest.mark.parametrize("host", ["system g++", "g++ 15", "clang++"])
def test_a_backslash_in_a_response_file_means_what_the_compiler_says(host):
    compiler = need(HOSTS[host])
    options = r"""'-DA="a\nb"' "-DB=\"a\tb\"" -DC='"\\x"'"""
    write({"options": options, "f.cpp": FUNCTION + "A B C"})
    wanted = run(compiler, "@options", "-E", "-P", "f.cpp").stdout.split()[-3:]
    words = ["-fsycl", f"-fsycl-host-compiler={compiler}", "@options", "-E", "-P", "f.cpp"]
    assert cxx(*words).stdout.split()[-3:] == wanted
    assert cxx(*words, "-fsycl-device-only").stdout.split()[-3:] == wanted


def test_a_prefix_map_holds_below_a_symbolic_link():
    for name in "ab":
        write({"f.cpp": FUNCTION}, f"real/{name}")
    Path("home").symlink_to("real")
    for name in "ab":
        run("sh", "-c", f'cd home/{name} && sycl-c++ -fsycl -g -ffile-prefix-map="$PWD"=. -c f.cpp')
    assert Path("real/a/f.o").read_bytes() == Path("real/b/f.o").read_bytes()


def test_mmd_lists_the_same_headers_under_ccache():
    write({"include/a.hpp": "", "f.cpp": '#include "a.hpp"\n#include <cstddef>\n' + FUNCTION})
    host = f"{need(TOOLS / 'gcc-15/bin/ccache')} g++ -Iinclude"
    env = {"SYCL_TOOL_HOST_COMPILER": host, "CCACHE_DIR": Path.cwd() / "store"}
    cxx("-fsycl", "-MMD", "-c", "f.cpp", env=env)
    assert depfile.prerequisites(Path("f.d").read_text()) == ["f.cpp", "include/a.hpp"]

"""sycl-c++ takes what g++ takes. Sources here include no SYCL header where none is needed."""

import os
import pty
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from sycl_tool.formats import depfile

from support import (
    FUNCTION,
    NO_CACHE,
    SOURCES,
    STRICT,
    SYCL,
    caller,
    copy_sources,
    cxx,
    host_compiler_of,
    kernel_source,
    main_source,
    need,
    output_of,
    parts_of,
    program,
    run,
    targets_of,
    write,
)

TWO_SIDED = {
    "f.cpp": '#ifdef __SYCL_DEVICE_ONLY__\n#include "device side.h"\n'
    '#else\n#include "host.h"\n#endif\n#include <cstddef>\n' + FUNCTION,
    "device side.h": "",
    "host.h": "",
}


@pytest.mark.parametrize(
    "arguments",
    [
        ["--version"],
        [],
        ["-E", "good.cpp"],
        ["-c", "bad.cpp"],
        ["missing.o"],
        ["-dumpmachine"],
        ["good.cpp", "-lmissing"],
        ["good.cpp", "-lirc"],
        ["good.cpp", "-o"],
        ["undefined.o"],
        ["-Wall", "good.cpp"],
        ["-fbogus", "good.cpp"],
    ],
    ids=" ".join,
)
def test_without_sycl_it_is_the_host_compiler(arguments):
    write({"good.cpp": "int main() { int unused; }", "bad.cpp": "oops"})
    caller("absent", name="undefined.o")
    ours, theirs = cxx(*arguments, ok=None), run("g++", *arguments, ok=None)
    assert (ours.returncode, ours.stdout, ours.stderr) == (
        theirs.returncode,
        theirs.stdout,
        theirs.stderr,
    )


def test_a_plain_program_is_byte_for_byte_the_host_compilers():
    cxx(caller(), "-o", "ours")
    run("g++", "main.o", "-o", "theirs")
    assert Path("ours").read_bytes() == Path("theirs").read_bytes()


@pytest.mark.parametrize(
    ("options", "env", "message"),
    [
        ([], {"SYCL_TOOL_COMPILER": "/no/icpx"}, "/no/icpx, which does not exist"),
        (
            [],
            {"SYCL_TOOL_COMPILER": "", "XDG_DATA_HOME": "/no", "CONDA_PREFIX": ""},
            "sycl-tool install",
        ),
        (["-fsycl-host-compiler=no-g++"], {}, "no-g++ was not found"),
        (
            ["-fsycl-targets=spir46"],
            {},
            "unknown SYCL target 'spir46'(.|\n)*spir64_x86_64(.|\n)*intel_gpu_pvc",
        ),
        ([], {"SYCL_TOOL_STRICT_HOST": "maybe"}, "SYCL_TOOL_STRICT_HOST is 'maybe'"),
        (["-fsycl-bogus"], {}, "-fsycl-bogus"),
        (["-o", "no/folder/f.o"], {}, "no folder no/folder"),
        (["-o", "f.cpp"], {}, "both an input and the output"),
        (["absent.cpp"], {}, "absent.cpp: there is no such source"),
    ],
)
def test_mistakes_get_a_message(options, env, message):
    write({"f.cpp": FUNCTION})
    said = cxx("-fsycl", "-c", "f.cpp", *options, env=env, ok=False).stderr
    assert re.search(message.replace("+", r"\+"), said)


def test_values_reach_both_passes_unchanged():
    value = r"""a b, "c" 'd' $e \f é"""
    literal = '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'
    write(
        {
            "f.cpp": f"static_assert(__builtin_strcmp(TEXT, {literal}) == 0);\n"
            f'static_assert(__builtin_strcmp(FROM_FILE, "x y") == 0);\n' + FUNCTION
        }
    )
    Path("options").write_bytes(b"\xef\xbb\xbf'-DFROM_FILE=\"x y\"'\r\n-c\r\n")
    cxx("-fsycl", f"-DTEXT={literal}", "@options", "f.cpp")
    assert targets_of("f.o") == ["spir64"]


def test_options_go_where_they_are_sent():
    checks = """#include <cstddef>
#ifdef __SYCL_DEVICE_ONLY__
#if !defined(DEVICE_A) || !defined(DEVICE_B) || defined(HOST_A) || defined(HOST_B)
#error device
#endif
#elif !defined(HOST_A) || !defined(HOST_B) || !defined(HOST_C) || defined(DEVICE_A)
#error host
#endif
static_assert(__cplusplus == 202002L && SYCL_LANGUAGE_VERSION > 0 && __GLIBCXX__ == LIBRARY);
"""
    write({"f.cpp": checks + FUNCTION, "library.cpp": "#include <cstddef>\n__GLIBCXX__"})
    library = run("g++", "-E", "-P", "library.cpp").stdout.split()[-1]
    options = shlex.split(
        f"""-Xarch_device -DDEVICE_A -Xarch_host -DHOST_A -std=c++20 -DLIBRARY={library}
        -fsycl-host-compiler-options='-DHOST_B -O1' -fsycl-host-compiler-options=-DHOST_C
        -fno-gnu-unique -Wlogical-op -ferror-limit=3 -fcolor-diagnostics -Werror
        -isystem /usr/include -march=native -fsycl-device-code-split=per_kernel"""
    )
    env = {"SYCL_TOOL_DEVICE_FLAGS": "-DDEVICE_B"}
    assert cxx("-fsycl", "-c", "f.cpp", *options, env=env).said == ""


def test_a_warning_appears_once_and_in_colour_on_a_terminal():
    write({"f.cpp": "[[deprecated]] inline void old() {}\nSYCL_EXTERNAL void f() { old(); }\n"})
    assert len(re.findall(r"f.cpp:2:\d+: warning", cxx("-fsycl", "-c", "f.cpp").stderr)) == 1
    ours, theirs = pty.openpty()
    subprocess.run(
        ["sycl-c++", "-fsycl", "-c", "f.cpp"], stderr=theirs, env={**os.environ, "TERM": "xterm"}
    )
    assert b"\x1b[" in os.read(ours, 10000)


def test_gcc_only_code_in_a_file_without_sycl_compiles():
    write({"f.cpp": "#ifdef __clang__\n#error g++ only\n#endif\nint main() {}\n"})
    cxx("-fsycl", "f.cpp", "-o", "app")
    assert output_of("app") == ""


@pytest.mark.parametrize("option", ["-MD", "-MMD"])
def test_the_depfile_has_both_passes_and_nothing_temporary(option):
    write(TWO_SIDED)
    cxx("-fsycl", "-c", "f.cpp", option, "-MP", "-MQ", "a$b", "-MT", "$(c)")
    rule, *phony = Path("f.d").read_text().replace("\\\n", "").splitlines()
    assert rule.startswith("a$$b $(c): f.cpp")
    paths = depfile.prerequisites(rule.removeprefix("a$$b "))
    assert {"device side.h", "host.h"} <= set(paths)
    assert all(map(os.path.exists, paths))
    assert any(path.endswith("/cstddef") for path in paths) == (option == "-MD")
    assert "device\\ side.h:" in phony


def test_stages_other_than_objects():
    write(TWO_SIDED)
    assert "int f()" in cxx("-fsycl", "-E", "f.cpp").stdout
    assert set(depfile.prerequisites(cxx("-fsycl", "-MM", "f.cpp").stdout)) == set(TWO_SIDED)
    cxx("-fsycl", "-fsyntax-only", "f.cpp")
    assert sorted(os.listdir()) == sorted(TWO_SIDED)
    cxx("-fsycl", "-S", "f.cpp")
    assert "_Z1fv:" in Path("f.s").read_text()
    cxx("-fsycl", "-fsycl-device-only", "f.cpp")
    assert Path("f.bc").read_bytes().startswith(b"BC")
    cxx("-fsycl", "-c", "-save-temps", "f.cpp")
    assert {"f.ii", "f.s", "f-header.h", "f-sycl-spir64-unknown-unknown.bc"} <= set(os.listdir())


def test_sources_by_any_name():
    Path("f.txt").write_bytes(b"\xef\xbb\xbf" + FUNCTION.replace("\n", "\r\n").encode())
    write({"g.sycl": FUNCTION, "h.c": "int h(void) { return 1; }"})
    cxx("-fsycl", "-c", "g.sycl", "h.c", "-x", "c++", "f.txt")
    cxx("-fsycl", "-c", "-x", "c++", "-", "-o", "stdin.o", input=FUNCTION)
    assert [targets_of(name) for name in ("f.o", "g.o", "stdin.o", "h.o")] == [["spir64"]] * 3 + [
        []
    ]


def test_the_newer_format_and_lists_as_users_write_them():
    write({"f.cpp": FUNCTION})
    cxx(
        "-fsycl",
        "--offload-new-driver",
        "-c",
        "f.cpp",
        env={"SYCL_TOOL_TARGETS": "spir64; spir64_x86_64,"},
    )
    assert [(part["target"], part["format"]) for part in parts_of("f.o")] == [
        ("spir64", "offload binary"),
        ("spir64_x86_64", "offload binary"),
    ]
    assert host_compiler_of("f.o")[0].isdigit()


def test_builds_are_reproducible_from_another_folder():
    made = []
    for name in ("first", "second folder"):
        folder = Path(name).absolute()
        folder.mkdir()
        copy_sources(destination=folder)
        shutil.copy(SOURCES / "file_local.cpp", folder / "main.cpp")
        options = ["-fsycl", "-g", f"-ffile-prefix-map={folder}=."]
        cxx(*options, "-c", folder / "main.cpp", cwd=folder)
        cxx("main.o", "-o", "app", cwd=folder, env=NO_CACHE)
        made.append([(folder / output).read_bytes() for output in ("main.o", "app")])
    assert made[0][0] == made[1][0]
    assert made[0][1] == made[1][1]
    assert output_of("first/app") == "3"


def test_verbose_steps_can_be_pasted_into_a_shell():
    write({"my file.cpp": kernel_source("one", 1)})
    steps = cxx(*SYCL, "-c", "my file.cpp", env={"SYCL_TOOL_VERBOSE": "true"}).stderr.splitlines()
    device = next(step for step in reversed(steps) if "-emit-llvm-bc" in step)
    host = next(step for step in reversed(steps) if "-frandom-seed" in step)
    part = Path(next(word for word in shlex.split(device) if word.endswith("/part.bc")))
    made = part.read_bytes()
    part.unlink()
    run("sh", "-ec", f"{device}\n{host}")
    assert part.read_bytes() == made
    assert b"slotIN7kernels3oneE" in Path("my file.o-sycl-tmp").read_bytes()


def test_clangs_lto_leaves_room_for_device_code():
    write({"f.cpp": FUNCTION})
    cxx("-fsycl", f"-fsycl-host-compiler={need('clang++-19')}", "-flto=thin", "-c", "f.cpp")
    assert targets_of("f.o") == ["spir64"]


def test_sycl_cxx_serves_make_and_meson():
    flags = ["-fsycl", "-fPIC"]
    write(
        {
            "kernel.cpp": kernel_source("one", 1),
            "main.cpp": main_source("one"),
            "Makefile": f"kernel.o: CXXFLAGS = {' '.join(flags)}\n"
            "app: main.o libk.a(kernel.o)\n\t$(CXX) main.o -L. -lk -o $@\n",
            "meson.build": "project('p', 'cpp')\n"
            f"k = static_library('k', 'kernel.cpp', cpp_args: {flags})\n"
            "executable('app', 'main.cpp', link_with: k)\n",
        }
    )
    run("make", "kernel.o", "app", "CXX=sycl-c++")
    run(need("meson"), "setup", "build", env={"CXX": "sycl-c++"})
    run("ninja", "-C", "build")
    assert (output_of("app"), output_of("build/app")) == ("1", "1")
    assert "no work to do" in run("ninja", "-C", "build").stdout


def test_native_targets_are_named_and_noted_by_their_choice():
    write({"f.cpp": FUNCTION})
    said = cxx("-fsycl", "-fsycl-targets=native,spir64", "-c", "f.cpp").said
    assert said.count("the target native means spir64_x86_64, for ") == 1
    cxx("-fsycl", "-fsycl-targets=spir64_x86_64,spir64", "-c", "f.cpp", "-o", "named.o")
    assert Path("f.o").read_bytes() == Path("named.o").read_bytes()


@pytest.mark.parametrize(
    ("launch", "cause"),
    [
        ("std::vector<int> v; q.single_task([=] { *out = v[0]; });", "holds a std::vector<int>,"),
        ("q.parallel_for(sycl::range<1>(1), [=](char *) {});", "in a header that this line uses"),
    ],
)
def test_an_error_inside_sycl_leads_with_the_users_line(launch, cause):
    first = cxx(*SYCL, "-c", program(launch), ok=False).said.splitlines()[0]
    assert (first.startswith("main.cpp:5:"), cause in first) == (True, True), first


def test_a_file_that_only_speaks_of_sycl_may_be_in_an_older_standard():
    write({"f.cpp": "#include <cmath>\n#include <complex>\nint sycl_answer();"})
    assert cxx("-fsycl", "-std=c++98", "-c", "f.cpp", env=STRICT).said == ""

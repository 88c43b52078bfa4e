"""SCons rebuilds just what a change has reached, also where its own scanner cannot know."""

import re
import shutil
from pathlib import Path

import pytest

from support import FUNCTION, main_source, output_of, run, targets_of, write

START = "env = Environment(tools=['default', 'sycl'], **ARGUMENTS)\n"


def built_by(*arguments, cwd="."):
    return sorted(re.findall(r" -o (\S+)", run("scons", "-Q", *arguments, cwd=cwd).said))


@pytest.mark.parametrize("code", ["", FUNCTION], ids=["plain", "device code"])
def test_headers_that_only_the_compiler_knows(code):
    write(
        {
            "top/SConstruct": START + "CacheDir('../cache')\n"
            "env.Program('app', 'main.cpp', CCFLAGS='-include forced.h -isystem ../outside')",
            "top/main.cpp": '#define NAME "named.h"\n#include NAME\n#include <far.h>\n'
            f'#include <cstdio>\n{code}int main() {{ std::printf("%d", FORCED + NAMED + FAR); }}',
            "top/forced.h": "#define FORCED 1",
            "top/named.h": "#define NAMED 10",
            "outside/far.h": "#define FAR 100",
        }
    )
    shutil.copytree("top", "fresh")
    assert (built_by(cwd="top"), built_by(cwd="top")) == (["app", "main.o"], [])
    assert (built_by(cwd="fresh"), built_by(cwd="fresh"), output_of("fresh/app")) == ([], [], "111")
    for name, text, wanted in (
        ("top/forced.h", "#define FORCED 2", "112"),
        ("top/named.h", "#define NAMED 20", "122"),
        ("outside/far.h", "#define FAR 200", "222"),
    ):
        write({name: text})
        assert (built_by(cwd="top"), output_of("top/app")) == (["app", "main.o"], wanted)

    # A checkout that has never been built must not take the objects of the other one's headers.
    for name in (".sconsign.dblite", "main.o", "app"):
        Path("fresh", name).unlink()
    assert (built_by(cwd="fresh"), output_of("fresh/app")) == (["app", "main.o"], "211")


def test_a_generated_header_that_only_the_compiler_knows_is_made_first():
    write(
        {
            "SConstruct": START + "env.Program('app', 'main.cpp', CCFLAGS='-include z.h')\n"
            "env.Textfile('z.h', ['#define N $N'])",
            "main.cpp": '#include <cstdio>\nint main() { std::printf("%d", N); }',
        }
    )
    run("scons", "N=1", "z.h", "app")
    run("scons", "N=2", "app")
    assert output_of("app") == "2"


def test_a_change_of_targets_reaches_only_device_code():
    write(
        {
            "SConstruct": START + "env.Program('plain', 'plain.cpp')\n"
            "env.Program('host', 'host.cpp', SYCL_ENABLE=False)\n"
            "env.Program('app', ['plain.cpp', 'f.cpp'])",
            "plain.cpp": "int main() {}",
            "host.cpp": "#include <sycl/platform.hpp>\nint main() { sycl::platform p; }",
            "f.cpp": FUNCTION,
        }
    )
    built_by()
    run("./host")
    assert built_by("SYCL_TARGETS=spir64_x86_64") == ["app", "f.o"]
    said = run("scons", "SYCL_TARGETS=native").said
    assert ("native means spir64_x86_64" in said, " -o " in said) == (True, False)


def test_loading_or_dropping_the_tool_compiles_again():
    source = "#ifdef SYCL_LANGUAGE_VERSION\n" + FUNCTION + "#endif\n"
    text = "env = Environment(tools=['default', *ARGUMENTS])\nenv.Object('f.cpp')"
    write({"SConstruct": text, "f.cpp": source})
    for arguments, wanted in (([], []), (["sycl=1"], ["spir64"]), ([], [])):
        built_by(*arguments)
        assert targets_of("f.o") == wanted


@pytest.mark.parametrize(
    "link", ["", "LINKCOM='$CXX -o $TARGET $SOURCES $_LIBFLAGS'", "LINKCOM=['$OWN', 'true']"]
)
def test_a_link_takes_its_kernels_in_an_environment_without_the_tool(built, link):
    write(
        {
            "SConstruct": "env = Environment(MAXLINELENGTH=9)\n"
            "env['OWN'] = '${TEMPFILE(\"%s\")}' % env['LINKCOM']\n"
            f"k = env.Clone(tools=['sycl']).Library('k', {str(built('one'))!r})\n"
            f"env.Program('app', 'main.cpp', LIBS=k, {link})",
            "main.cpp": main_source("one"),
        }
    )
    run("scons")
    assert output_of("app") == "1"

"""SCons projects."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest
import SCons

from support import (
    FUNCTION,
    NO_CACHE,
    PROJECTS,
    ROOT,
    STRICT,
    TOOLS,
    archive,
    caller,
    check_in_editor,
    copy_project,
    found_dpcpp,
    host_compiler_of,
    kernel_source,
    main_source,
    need,
    output_of,
    report,
    run,
    script,
    targets_of,
    write,
)

START = "env = Environment()\nenv.Tool('sycl')\n"


def scons(*arguments, **options):
    return run("scons", "-Q", *arguments, **options).said


def test_the_hello_sample():
    copy_project(ROOT / "samples/hello")
    commands = scons(env=NO_CACHE).splitlines()
    assert commands == ["g++ -fsycl -o hello.o -c hello.cpp", "g++ -o hello hello.o"]
    assert output_of("hello").startswith("Hello from")
    told = report()
    assert [(one["source"], one["host_passes"]) for one in told["compiles"]] == [("hello.cpp", 1)]
    assert [link["output"] for link in told["links"]] == [str(Path("hello").absolute())]


def test_a_tree_of_sconscripts():
    copy_project(PROJECTS / "scons-tree")
    assert "compiling src/lib/first.sycl" in scons("-n")
    assert not Path("build/lib/first.o").exists()
    assert "linking build/app/app" in scons("-j2")
    assert output_of("build/app/app") == "11 2"
    assert host_compiler_of("build/lib/first.o")[0].isdigit()
    assert not re.search("compiling|linking", scons())

    write({"src/lib/value.hpp": "#define VALUE 20"})
    assert re.findall("compiling (.*)", scons()) == ["src/lib/helper.cpp"]
    assert output_of("build/app/app") == "21 2"

    listed = [entry["file"] for entry in json.loads(Path("compile_commands.json").read_text())]
    assert "src/lib/first.sycl" in listed
    check_in_editor("src/lib/second.cpp", ".")
    scons("-c")
    assert not [path for path in Path("build").rglob("*") if path.is_file()]


def test_cachedir_is_never_stale():
    write(
        {
            "SConstruct": START + "CacheDir('cache')\nenv.Replace(**ARGUMENTS)\n"
            "env.Object('f.cpp', SYCL_DEVICE_FLAGS=['-Idevice'])",
            "f.cpp": "#ifdef __SYCL_DEVICE_ONLY__\n#include <only.h>\n#endif\n" + FUNCTION,
            "device/only.h": "",
        }
    )

    def retrieved(*arguments):
        Path("f.o").unlink(missing_ok=True)
        return "Retrieved" in scons(*arguments)

    assert (retrieved(), retrieved(), retrieved("SYCL_JOBS=1")) == (False, True, True)
    assert not retrieved("SYCL_TARGETS=spir64_x86_64")
    assert not retrieved(f"SYCL_HOST_COMPILER={need('clang++-19')}")
    assert not retrieved(f"SYCL_COMPILER={need(TOOLS / 'dpcpp-2024')}")
    write({"device/only.h": "// Edited."})
    assert not retrieved()
    for value in (1, 2):
        script("inner", f'exec g++ -DVALUE={value} "$@"')
        wrapper = script("outer", f'exec "{Path.cwd()}/inner" "$@"')
        assert not retrieved(f"CXX={wrapper}")

    # The same toolchain in another folder, as on another machine.
    Path("elsewhere/bin").mkdir(parents=True)
    Path("elsewhere/include").symlink_to(found_dpcpp().include)
    for path in found_dpcpp().compiler.parent.glob("icpx*"):
        shutil.copy(path, "elsewhere/bin")
    Path("elsewhere/bin/compiler").symlink_to(found_dpcpp().prefix / "bin/compiler")
    assert retrieved(f"SYCL_COMPILER={Path.cwd()}/elsewhere")


def test_variables_beat_the_environment_and_flags_beat_both():
    write(
        {
            "SConstruct": START + "env.Object('outer', 'f.cpp')\n"
            "env.Object('variable', 'f.cpp', SYCL_TARGETS=['spir64', 'spir64_gen'])\n"
            "env.Object('flag', 'f.cpp', SYCL_TARGETS='spir64_gen',"
            " CXXFLAGS='-fsycl-targets=spir64')\n"
            "env.Object('device.bc', 'f.cpp', CXXFLAGS='-fsycl-device-only')\n"
            "env.Object('host', 'f.cpp', CXXFLAGS='-fsycl-host-only')\n",
            "f.cpp": FUNCTION,
        }
    )
    scons(env={"SYCL_TOOL_TARGETS": "spir64_x86_64"})
    found = [targets_of(f"{name}.o") for name in ("outer", "variable", "flag", "host")]
    assert found == [["spir64_x86_64"], ["spir64", "spir64_gen"], ["spir64"], []]
    assert Path("device.bc").read_bytes().startswith(b"BC")


def test_prelinked_library_and_a_long_command(built):
    # SCons takes quadratic time in the number of spaces.
    names = [f"a long{'_name' * 35}{n}.o" for n in range(900)]
    run("gcc", "-c", "-x", "c", "/dev/null", "-o", "empty.o")
    for name in names:
        Path(name).symlink_to("empty.o")
    write(
        {
            "SConstruct": START + f"k = env.PrelinkedLibrary('k', [{str(built('one'))!r}])\n"
            f"env.Program('app', [{caller('one')!r}, *Glob('a long*'), k])"
        }
    )
    scons()
    run("g++", "main.o", "libk.a", *run("sycl-tool", "libs").stdout.split(), "-o", "plain")
    assert output_of("app") == output_of("plain") == "1"


def test_a_later_tool_does_not_undo_this_one(built):
    script = "env = Environment(tools=['sycl', 'default'])\nenv.Tool('gnulink')\n"
    script += "env.Program('app', ['f.cpp', 'main.o', 'libk.a'])"
    write({"SConstruct": script, "f.cpp": FUNCTION})
    caller("one")
    archive("libk.a", built("one"))
    run("scons")
    assert (targets_of("f.o"), output_of("app")) == (["spir64"], "1")


@pytest.mark.parametrize(("compiler", "answer"), [("", "yes"), ("/no/icpx", "no")])
def test_the_configure_check(compiler, answer):
    write(
        {
            "SConstruct": START + f"env.Replace(SYCL_COMPILER={compiler!r}, CCFLAGS='-fPIC')\n"
            "configure = Configure(env)\nconfigure.CheckSYCL(run=True)\nconfigure.Finish()"
        }
    )
    assert f"SYCL programs run... {answer}" in run("scons", env=NO_CACHE).stdout


def test_the_ninja_tool(built):
    write(
        {
            "SConstruct": "SetOption('experimental', 'ninja')\n"
            + START
            + "env.Tool('ninja')\nenv.Library('k', ['k.cpp'])\n"
            f"env.Program('app', ['main.cpp', {str(built('asks'))!r}], LIBS=['k'], LIBPATH=['.'])",
            "k.cpp": "SYCL_EXTERNAL int outer() { return 7; }",
            "main.cpp": main_source("asks"),
        }
    )
    scons("--disable-execute-ninja")
    run("ninja", "app")
    assert output_of("app") == "7"


def test_an_scons_that_is_installed_elsewhere():
    Path("elsewhere").mkdir()
    run("cp", "-r", Path(SCons.__file__).parent, "elsewhere")
    Path("elsewhere/SCons/Tool/sycl.py").unlink()
    write(
        {
            "SConstruct": "import subprocess\nenv = Environment()\n"
            "env.Tool('sycl', toolpath=[subprocess.getoutput('sycl-tool scons-toolpath')])\n"
            "env.Object('f.cpp')",
            "f.cpp": FUNCTION,
        }
    )
    run(sys.executable, "-S", "-m", "SCons", env={"PYTHONPATH": Path("elsewhere").absolute()})
    assert targets_of("f.o") == ["spir64"]


@pytest.mark.parametrize(
    ("variable", "message"),
    [
        ("SYCL_TARGETS='spir46'", "unknown SYCL target 'spir46'"),
        ("SYCL_ENABLE='perhaps'", "SYCL_ENABLE is 'perhaps'"),
        ("SYCL_COMPILER='/no/icpx'", "/no/icpx, which does not exist"),
        ("SYCL_DEVICE_FLAGS='\"-DX'", "cannot be split into words"),
    ],
)
def test_mistakes_get_a_message(variable, message):
    write({"SConstruct": START + f"env.Object('f.cpp', {variable})", "f.cpp": FUNCTION})
    assert message in scons(ok=False)


def test_opting_in():
    write(
        {
            "SConstruct": "env = Environment(tools=['default', 'sycl'], SYCL_ENABLE=False)\n"
            "env.Append(CCFLAGS='-fPIC -Werror')\n"
            "shared = env.SharedLibrary('f', env.SharedSyclObject('f.cpp'))\n"
            "env.Program('app', ['main.cpp', 'k.sycl', env.SyclObject('f.cpp')])",
            "main.cpp": "#include <sycl/sycl.hpp>\n#ifdef SYCL_LANGUAGE_VERSION\n#error\n#endif\n"
            'extern "C" int one();\nint main() { sycl::queue q; std::printf("%d", one()); }',
            "k.sycl": kernel_source("one", 1),
            "f.cpp": FUNCTION,
        }
    )
    scons("-j2", env=STRICT)
    assert [targets_of(name) for name in ("f.o", "f.os", "main.o")] == [["spir64"], ["spir64"], []]
    assert output_of("app") == "1"


@pytest.mark.parametrize(
    "source",
    [
        "// Not for SYCL.\nint f() { return __builtin_elementwise_abs(0); }",
        "// Not for SYCL.\n#include <symcat.h>",
    ],
    ids=["a builtin of clang's", "a header of the toolchain's"],
)
def test_a_file_with_no_sycl_fails_as_under_the_projects_compiler(source):
    assert Path(found_dpcpp().include, "symcat.h").exists()
    write({"SConstruct": START + "env.Object('f.cpp')", "f.cpp": source})
    assert run("g++", "-c", "f.cpp", ok=False).said in scons(ok=False)


def test_checks_answer_for_the_projects_compiler_beside_intels_options():
    write(
        {
            "SConstruct": START + "env.Append(CXXFLAGS='-fsycl-targets=spir64 -fp-model=precise')\n"
            "def takes(context, flag):\n"
            "    context.env['CCFLAGS'] = flag\n"
            "    return context.TryCompile('int main() {}', '.cpp')\n"
            "c = Configure(env, {'takes': takes})\n"
            "flags = '-Wall -Wthread-safety -Wnope -fsycl-nope -fsycl-unnamed-lambda'.split()\n"
            "print([flag for flag in flags if c.takes(flag)])\nc.Finish()"
        }
    )
    assert "['-Wall', '-fsycl-unnamed-lambda']" in scons()

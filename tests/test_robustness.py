"""Damaged input, odd paths, and builds that are cut short."""

import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support import (
    FUNCTION,
    TOOLCHAIN,
    archive,
    caller,
    cxx,
    main_source,
    output_of,
    run,
    targets_of,
    write,
)

# Takes from root its right to write anywhere.
AS_USER = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (500 << 20, 500 << 20))


def patched(data, old, new, skip=0):
    at = data.index(old) + skip
    return data[:at] + new + data[at + len(new) :]


DAMAGE = {
    "cut short": ("one", lambda data: data[: len(data) // 2], "runs past the end"),
    "device part": ("one", lambda data: patched(data, b"BC\xc0\xde", b"junk", 900), "damaged"),
    "device magic": ("one", lambda data: patched(data, b"BC\xc0\xde", b"junk"), "damaged"),
    "newer note": ("one", lambda data: patched(data, b'"format": 1', b"9", 10), "version 9"),
    "newer format": ("new", lambda data: patched(data, b"\x10\xff\x10\xad", b"\7", 4), "version 7"),
    "lying size": (
        "new",
        lambda data: patched(data, b"\x10\xff\x10\xad", b"\xff" * 7, 8),
        "runs past the end",
    ),
    "architecture": ("one", lambda data: patched(data, b"\x7fELF", b"\xb7", 18), "architecture"),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_damaged_member_is_named(built, kind):
    name, damage, cause = DAMAGE[kind]
    Path("bad.o").write_bytes(damage(built(name).read_bytes()))
    archive("libk.a", "bad.o", flags="rcS")
    before = Path("libk.a").read_bytes()
    whole = ["-Wl,--whole-archive", "libk.a", "-Wl,--no-whole-archive"]
    for command in (
        ["sycl-c++", caller(), *whole],
        ["sycl-tool", "inspect", "libk.a"],
        ["sycl-tool", "unbundle", "libk.a", "-o", "out"],
        ["sycl-tool", "prelink", "libk.a", "-o", "out.a"],
    ):
        said = run(*command, ok=False, preexec_fn=capped).stderr
        assert said.startswith("sycl-tool: error: libk.a(bad.o): ")
        assert (cause in said, said.count("\n")) == (True, 1), said
    assert sorted(os.listdir()) == ["bad.o", "libk.a", "main.o"]
    assert Path("libk.a").read_bytes() == before


def test_files_that_are_not_what_they_seem(built):
    data = Path(archive("libk.a", built("one"))).read_bytes()
    Path("cut.a").write_bytes(data[:-500])
    Path("lying.a").write_bytes(patched(data, b"one.o/", b"9999999999", 48))
    archive("thin.a", shutil.copy(built("one"), "gone.o"), flags="rcsT")
    os.unlink("gone.o")
    write({"text.a": "some words", "folder.a/x": ""})
    caller("one")
    for name, cause in {
        "cut.a": "its member one.o runs past the end",
        "lying.a": "its member one.o runs past the end",
        "thin.a": "its member gone.o is gone",
        "folder.a": "is a folder",
        "text.a": "is not an object",
    }.items():
        said = run("sycl-tool", "inspect", name, ok=False, preexec_fn=capped).stderr
        assert name in said
        assert cause in said
        # To a linker, text is a script.
        assert (name if name == "text.a" else cause) in cxx("main.o", name, ok=False).stderr


@pytest.mark.parametrize("member", ["../escape.o", "/tmp/escape.o"])
def test_members_are_written_inside_the_folder(built, member):
    data = member.encode() + built("one").read_bytes()
    header = f"{f'#1/{len(member)}':48}{len(data):<10}`\n"
    Path("odd.a").write_bytes(b"!<arch>\n" + header.encode() + data)
    written = run("sycl-tool", "unbundle", "odd.a", "-o", "deep/out").stdout.split()
    assert sorted(written) == sorted(str(p) for p in Path("deep").rglob("*") if p.is_file())
    assert {os.path.dirname(path) for path in written} == {"deep/out"}


def test_odd_paths_and_a_linked_read_only_tree(built):
    """`$` and `#` are in what is ours to handle; the build tools refuse them in a source path."""
    real = Path("réal sources (1)").absolute()
    shutil.copy(built("asks"), "asks.o")
    write(
        {
            "k.cpp": '\ufeff#include "é h.hpp"\r\nSYCL_EXTERNAL int outer() { return N; }\r\n',
            "é h.hpp": "#define N 7\r\n",
            "main.cpp": main_source("asks"),
            "CMakeLists.txt": "cmake_minimum_required(VERSION 3.25)\nproject(p CXX)\n"
            "add_library(k k.cpp)\nadd_sycl_to_target(k)\n"
            "add_executable(app main.cpp ../asks.o)\ntarget_link_libraries(app k)",
            "SConstruct": "env = Environment(tools=['default', 'sycl'])\n"
            "env.Program('app', ['main.cpp', '../asks.o', env.Library('k.cpp')])",
        },
        real,
    )
    run("chmod", "-R", "a-w", real)
    Path("it's linked").symlink_to(real)
    odd = Path("""my "çache" 'a' $b #c""").absolute()
    (odd / "tmp").mkdir(parents=True)
    env = {"SYCL_TOOL_CACHE_DIR": odd, "TMPDIR": odd / "tmp", "LC_ALL": "C"}
    run(*AS_USER, "touch", real / "new", ok=False)
    run(*AS_USER, "cmake", "-GNinja", "-S", "it's linked", "-B", "büild it", TOOLCHAIN, env=env)
    run(*AS_USER, "ninja", "-C", "büild it", env=env)
    assert "no work to do" in run("ninja", "-C", "büild it", env=env).stdout
    Path("scöns it").mkdir()
    run(*AS_USER, "scons", "-Y", real, "-f", real / "SConstruct", cwd="scöns it", env=env)
    assert output_of("büild it/app") == output_of("scöns it/app") == "7"

    source = shutil.copytree(real, odd / "src") / "k.cpp"
    cxx("-fsycl", "-MD", "-c", source, "-o", odd / "k.o", env=env)
    cxx(caller("asks"), "asks.o", archive(odd / "lib.a", odd / "k.o"), "-o", odd / "app", env=env)
    assert output_of(odd / "app") == "7"
    assert os.listdir(odd / "tmp") == []


def test_no_writable_home(built, monkeypatch):
    monkeypatch.delenv("SYCL_TOOL_CACHE_DIR")
    write({"f.cpp": FUNCTION})
    words = ["-fsycl", "f.cpp", caller("one"), built("one")]
    assert cxx(*words, env={"XDG_CACHE_HOME": "/proc/no/home"}).said == ""
    assert output_of("a.out") == "1"


def stalling_compiler(when, then):
    """A g++ that, for a command with `when` in it, writes half an output and does `then`."""
    script = f"""#!/bin/sh
case "$*" in *{when}*)
  for word; do [ "$last" = -o ] && echo half > "$word"; last=$word; done
  {then} ;;
esac
exec g++ "$@"
"""
    write({"bad-g++": script, "f.cpp": FUNCTION, "tmp/.keep": ""})
    Path("bad-g++").chmod(0o755)
    return {"SYCL_TOOL_HOST_COMPILER": f"{Path.cwd()}/bad-g++", "TMPDIR": f"{Path.cwd()}/tmp"}


def is_running(pid):
    status = Path(f"/proc/{pid}/stat")
    return status.exists() and status.read_text().split()[2] != "Z"


@pytest.mark.parametrize("step", ["-frandom-seed", "sycl-images"], ids=["compile", "link"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_build_leaves_nothing_to_trust(built, step, number):
    env = stalling_compiler(step, "sleep 60 & echo $! > pid.new; mv pid.new pid; wait")
    words = ["-fsycl", "f.cpp", "-o", "out"]
    words += [caller("one"), str(built("one"))] if step == "sycl-images" else ["-c"]
    before = {*os.listdir(), "pid"}
    child = subprocess.Popen(
        ["sycl-c++", *words],
        env=os.environ | env,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not os.path.exists("pid"):
        assert child.poll() is None
        time.sleep(0.02)
    (os.killpg if number == signal.SIGKILL else os.kill)(child.pid, number)
    assert (child.communicate()[1], child.returncode) == (b"", -number)
    assert not os.path.exists("out")
    if number != signal.SIGKILL:
        assert not is_running(Path("pid").read_text().strip())
        assert os.listdir("tmp") == [".keep"]
        assert set(os.listdir()) == before
    cxx(*words)
    assert targets_of("out") == ["spir64"]
    assert set(os.listdir()) == before | {"out"}


def test_a_compiler_that_crashes():
    env = stalling_compiler("-frandom-seed", "kill -SEGV $$")
    assert "crashed with signal 11" in cxx("-fsycl", "-c", "f.cpp", env=env, ok=False).stderr
    assert sorted(os.listdir()) == ["bad-g++", "f.cpp", "tmp"]


def test_a_full_disk(built):
    write({"f.cpp": FUNCTION})
    said = cxx("-fsycl", "-c", "f.cpp", "-o", "/dev/full", ok=False).stderr
    assert "/dev/full: No space left" in said

    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    words = [caller("one"), archive("libk.a", built("one"))]
    env = {"SYCL_TOOL_CACHE_DIR": "cache"}
    cxx(*words, env=env, preexec_fn=small_files, ok=False)
    assert not os.path.exists("a.out")
    cxx(*words, env=env)
    assert output_of("a.out") == "1"

"""Caches change how long a build takes, and nothing else."""

import json
import os
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from support import (
    FUNCTION,
    STRICT,
    SYCL,
    TOOLS,
    archive,
    caller,
    cxx,
    kernel_source,
    need,
    output_of,
    run,
    write,
)

CCACHE = TOOLS / "gcc-15/bin/ccache"


def steps(*arguments, **env):
    return cxx(*arguments, env={"SYCL_TOOL_VERBOSE": "on", **env}).stderr


def test_an_object_with_debug_information_is_the_same_with_the_cache_on_and_off():
    write({"k.cpp": kernel_source("one", 1)})
    made = set()
    for cache in ("on", "on", "off"):
        cxx(*SYCL, "-O0", "-g", "-c", "k.cpp", env={"SYCL_TOOL_CACHE": cache})
        made.add(Path("k.o").read_bytes())
    assert len(made) == 1


def test_a_sysroot_that_moves_or_is_relative_is_seen_anew():
    write({"f.cpp": "#include <sdk.h>\nstatic_assert(VERSION == WANTED);\n" + FUNCTION})
    for version in (1, 2):
        write({f"{version}/root/usr/local/include/sdk.h": f"#define VERSION {version}"})
        Path(f"{version}/root/usr/include").symlink_to("/usr/include")
        run("ln", "-sfn", f"{version}/root", "current")
        words = ["-fsycl", f"-DWANTED={version}", "-c", Path("f.cpp").absolute()]
        cxx(*words, f"--sysroot={Path.cwd()}/current", env=STRICT)
        cxx(*words, "--sysroot=root", cwd=str(version), env=STRICT)


def test_dpcpps_configuration_file_reaches_both_passes_while_it_is_named():
    write(
        {
            "f.cpp": "#ifndef SCALE\n#define SCALE 1\n#endif\nstatic_assert(SCALE == WANTED);\n"
            + FUNCTION
        }
    )
    for scale in (7, 8):
        write({"my.cfg": f"-DSCALE={scale}"})
        cxx(
            "-fsycl",
            f"-DWANTED={scale}",
            "-c",
            "f.cpp",
            env={"ICPXCFG": Path("my.cfg").absolute(), **STRICT},
        )
    cxx("-fsycl", "-DWANTED=1", "-c", "f.cpp")


def test_a_link_in_a_tiny_cache_keeps_what_it_uses(built):
    env = {"SYCL_TOOL_CACHE_DIR": "cache", "SYCL_TOOL_CACHE_SIZE": "1K"}
    steps(caller("one", "cpu"), built("one"), built("cpu"), **env)
    assert output_of("a.out") == "1 4"


def test_only_changed_groups_are_linked_again(built):
    env = {"SYCL_TOOL_CACHE_DIR": "cache", "SYCL_TOOL_TARGETS": "spir64_x86_64"}
    main = caller("cpu")

    def device_links(*inputs):
        return steps(*inputs, **env).count("# device link took")

    assert device_links(main, built("cpu")) == 1
    assert device_links(caller("cpu", "both"), built("cpu"), built("both")) == 1
    assert device_links(main, built("cpu"), built("both")) == 0
    assert output_of("a.out") == "4 5"
    program = Path("a.out").read_bytes()
    shown = run("sycl-tool", "cache", env=env).stdout.splitlines()
    assert next(line for line in shown if "images" in line).split()[-2:] == ["3", "2"]
    assert Path("cache").stat().st_mode & 0o077 == 0

    for path in Path("cache/v1/images").iterdir():
        path.write_bytes(path.read_bytes()[:-100])
    cxx(main, built("cpu"), built("both"), env=env)
    assert Path("a.out").read_bytes() == program

    write({"cache/mine": ""})
    run("sycl-tool", "cache", "--clear", env=env)
    assert os.listdir("cache") == ["mine"]


def test_sixteen_jobs_on_one_empty_cache(built):
    write({"f.cpp": FUNCTION})
    main, library = caller("one"), archive("libk.a", built("one"))

    def job(number):
        words = ["-fsycl", "f.cpp", main, library, "-o", f"app{number}"]
        cxx(*words, env={"SYCL_TOOL_CACHE_DIR": "cache"})
        return Path(f"app{number}").read_bytes()

    with ThreadPoolExecutor(16) as pool:
        assert len(set(pool.map(job, range(16)))) == 1
    assert output_of("app0") == "1"


@contextmanager
def server(*command):
    """Runs a server on a free port of the loopback interface, given after the command."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen([*map(str, command), str(port)], stdout=subprocess.DEVNULL) as child:
        try:
            for _ in range(200):
                with socket.socket() as client:
                    if client.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.05)
            yield port
        finally:
            child.terminate()


def settle():
    """ccache does not trust a file that changed in the last moment."""
    time.sleep(1.1)


def test_ccache_under_scons_and_on_redis():
    write(
        {
            "SConstruct": "import os\nenv = Environment(ENV=os.environ)\nenv.Tool('sycl')\n"
            f"env.Object('f.cpp', CXX='{need(CCACHE)} g++')",
            "f.cpp": '#ifdef __SYCL_DEVICE_ONLY__\n#include "device.h"\n#else\n#include "host.h"\n'
            "#endif\nSYCL_EXTERNAL int f() { return VALUE; }",
            "device.h": "#define VALUE 1",
            "host.h": "#define VALUE 1",
        }
    )
    redis = [need("redis-server"), "--bind", "127.0.0.1", "--save", "", "--port"]
    with server(*redis) as port:

        def build(local):
            env = {"CCACHE_DIR": Path(local).absolute()}
            env["CCACHE_REMOTE_STORAGE"] = f"redis://127.0.0.1:{port}"
            Path("f.o").unlink(missing_ok=True)
            run(CCACHE, "--zero-stats", env=env)
            run("scons", env=env)
            counts = json.loads(run(CCACHE, "--print-stats", "--format=json", env=env).stdout)
            return counts["direct_cache_hit"], Path("f.o").read_bytes()

        settle()
        hits, first = build("first")
        assert hits == 0
        assert build("first") == (1, first)
        assert build("second") == (1, first)
        made = {first}
        for header in ("host.h", "device.h"):
            write({header: "#define VALUE 2"})
            hits, edited = build("second")
            assert (hits, edited in made) == (0, False)
            made.add(edited)


def test_distcc_runs_the_host_pass():
    write({"k.cpp": kernel_source("one", 1)})
    daemon = [need("distccd"), "--daemon", "--no-detach", "--enable-tcp-insecure"]
    daemon += ["--listen", "127.0.0.1", "--allow", "127.0.0.1", "--port"]
    with server(*daemon) as port:
        env = {"DISTCC_HOSTS": f"127.0.0.1:{port}", "DISTCC_FALLBACK": "0", "DISTCC_DIR": "."}
        env |= {"DISTCC_VERBOSE": "1", "DISTCC_LOG": "log"}
        cxx(*SYCL, "-MD", "-c", "k.cpp", env={"SYCL_TOOL_HOST_COMPILER": "distcc g++", **env})
    assert "compiled on 127.0.0.1" in Path("log").read_text()
    assert "probe.hpp" in Path("k.d").read_text()
    cxx(caller("one"), "k.o")
    assert output_of("a.out") == "1"

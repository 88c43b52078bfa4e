"""Device symbols, targets, formats and prelinked libraries."""

import re
from pathlib import Path

import pytest

from support import (
    NO_CACHE,
    SOURCES,
    SYCL,
    TESTS,
    TOOLS,
    archive,
    caller,
    copy_project,
    cxx,
    found_dpcpp,
    icpx,
    kernels_of,
    need,
    output_of,
    parts_of,
    run,
    targets_of,
    write,
)


def link_and_run(*words):
    cxx(*words, "-o", "app")
    return output_of("app")


def plain_link_and_run(*words):
    run("g++", *words, *run("sycl-tool", "libs").stdout.split(), "-o", "app")
    return output_of("app")


def test_host_and_device_take_the_same_definition():
    copy_project(TESTS / "cases/two_definitions")
    cxx(*SYCL, "-c", "main.cpp", "one.cpp", "two.cpp", "outer.cpp")
    libraries = [archive(f"lib{name}.a", f"{name}.o") for name in ("one", "outer", "two")]
    assert link_and_run("main.o", *libraries) == "2 2"


def test_a_member_that_only_device_code_calls():
    copy_project(TESTS / "cases/device_only_call")
    cxx(*SYCL, "-c", "main.cpp", "helper.cpp")
    assert link_and_run("main.o", archive("libhelper.a", "helper.o")) == "42"


@pytest.mark.parametrize(
    ("objects", "members", "expected"),
    [
        ([], ["outer", "inner", "other_inner"], "42"),
        ([], ["inner", "outer", "other_inner"], "72"),
        (["weak_inner", "outer", "inner"], [], "42"),
        (["outer", "weak_inner"], ["inner"], "92"),
    ],
)
def test_device_functions_resolve_as_host_functions_do(built, objects, members, expected):
    libraries = [archive(f"lib{name}.a", built(name)) for name in members]
    assert link_and_run(caller("asks"), built("asks"), *map(built, objects), *libraries) == expected


@pytest.mark.parametrize("target", ["spir64", "spir64_x86_64"])
def test_an_undefined_device_function_is_an_error(built, target):
    kernel = built("asks")
    if target != "spir64":
        kernel = "asks.o"
        cxx(
            *SYCL,
            f"-fsycl-targets={target}",
            "-DKERNEL_FUNCTION=asks",
            "-DKERNEL_CALLS=outer",
            "-c",
            SOURCES / "kernel.cpp",
            "-o",
            kernel,
        )
    said = cxx(
        caller("asks"), archive("libk.a", kernel, built("outer")), "-o", "app", ok=False
    ).stderr
    if target == "spir64":
        assert re.search(r"nothing defines inner\(\) .* libk.a\(outer.o\) uses it", said)
    else:
        assert re.search(
            r"outer\(\) .* libk.a\(asks.o\) .* libk.a\(outer.o\) has it for spir64 only", said
        )
    assert not Path("app").exists()


def test_kernels_call_into_shared_libraries(built):
    cxx("-shared", built("outer"), built("inner"), "-s", "-o", "libours.so")
    assert link_and_run(caller("asks"), built("asks"), Path("libours.so").absolute()) == "42"
    icpx("-shared", "-static-intel", built("outer"), built("inner"), "-o", "libtheirs.so")
    assert link_and_run(caller("asks"), built("asks"), Path("libtheirs.so").absolute()) == "42"


def test_kernels_of_one_name():
    common = """#include "probe.hpp"
#define LAUNCH(Name, value) result_of([](sycl::queue &q, int *out) { \\
    q.single_task<Name>([out] { *out = ON_DEVICE(value); }); })
class Same;
inline int common() { return LAUNCH(class Inline, 5); }
"""
    write({"common.hpp": common})
    bodies = {"a": "common() + LAUNCH(Same, 10)", "b": "common()", "c": "LAUNCH(Same, 20)"}
    for name, body in bodies.items():
        function = f'extern "C" int {name}() {{ return {body}; }}'
        write({f"{name}.cpp": f'#include "common.hpp"\n{function}'})
    cxx(*SYCL, "-c", "a.cpp", "b.cpp", "c.cpp")
    assert link_and_run(caller("a", "b"), "a.o", "b.o") == "15 5"
    assert link_and_run(caller("a", "c"), "a.o", archive("libc1.a", "c.o")) == "15 20"
    cxx("-shared", "c.o", "-o", "libc2.so")
    assert link_and_run("main.o", "a.o", Path("libc2.so").absolute()) == "15 20"


@pytest.mark.parametrize("case", ["same_local_name", "same_functor_name"])
def test_name_clashes_in_another_drivers_objects_are_refused(case):
    copy_project(TESTS / "cases" / case)
    icpx("-O0", "-c", "first.cpp", "second.cpp")
    said = cxx("main.cpp", "first.o", "second.o", ok=False).stderr
    assert re.search("Fill, in first.o and in second.o", said)


def test_shared_device_state_is_linked_once():
    write(
        {
            "state.hpp": '#include "probe.hpp"\nSYCL_EXTERNAL int bump();\n',
            "state.cpp": '#include "state.hpp"\n'
            "#include <sycl/ext/oneapi/device_global/device_global.hpp>\n"
            "static sycl::ext::oneapi::experimental::device_global<int> count;\n"
            "int bump() { return ++count.get(); }",
        }
    )
    target = "-fsycl-targets=spir64_x86_64"
    cxx(*SYCL, target, "-c", "state.cpp", env=NO_CACHE)
    for name in ("first", "second"):
        kernel = [f"-DKERNEL_FUNCTION={name}", "-DKERNEL_CALLS=bump", SOURCES / "kernel.cpp"]
        cxx(*SYCL, target, *kernel, "-c", "-o", f"{name}.o", env=NO_CACHE)
    assert (
        link_and_run(
            caller("first", "second", "first"), "first.o", "second.o", archive("libs.a", "state.o")
        )
        == "1 2 3"
    )


def test_formats_drivers_and_targets_mix_in_one_link(built):
    names = ("one", "cpu", "both", "new", "bare", "bare_new")
    library = archive("libmix.a", *map(built, names))
    main = caller("one", "cpu", "both", "newer", "bare", "bare_new")
    assert link_and_run(main, library) == "1 4 5 6 8 9"
    run("sycl-tool", "verify", "app")
    assert link_and_run(main, library, "-fsycl", "-fsycl-targets=spir64") == "1 4 5 6 8 9"
    on_cpu = [
        k["name"] for p in parts_of("app") if p["target"] == "spir64_x86_64" for k in p["kernels"]
    ]
    assert on_cpu == ["kernels::cpu"]


def test_back_end_options_stay_off_a_member_of_another_target(built):
    options = ["-fsycl-targets=spir64_x86_64", "-Xs", "-march=avx2"]
    assert link_and_run(*options, caller("one"), archive("libk.a", built("one"))) == "1"


def test_bare_icpx_links_our_objects(built):
    icpx(caller("one"), built("one"), "-o", "old")
    icpx("--offload-new-driver", caller("newer"), built("new"), "-o", "new")
    env = {"LD_LIBRARY_PATH": found_dpcpp().lib}
    assert (run("./old", env=env).stdout, run("./new", env=env).stdout) == ("1 ", "6 ")
    run("sycl-tool", "verify", "old", "new")


def test_objects_of_bare_dpcpp_2024():
    prefix = need(TOOLS / "dpcpp-2024")
    run(
        f"{prefix}/bin/icpx",
        "-fsycl",
        "-DKERNEL_FUNCTION=old",
        "-DKERNEL_RESULT=24",
        "-c",
        SOURCES / "kernel.cpp",
    )
    cxx(
        caller("old"),
        archive("libold.a", "kernel.o"),
        "-o",
        "app",
        env={"SYCL_TOOL_COMPILER": prefix},
    )
    assert output_of("app") == "24"
    run("sycl-tool", "verify", "app")


@pytest.mark.parametrize(
    ("target", "options"),
    [
        ("spir64_gen", ["-Xsycl-target-backend=spir64_gen", "-device tgllp"]),
        ("nvidia_gpu_sm_90", [f"--cuda-path={TOOLS}/cuda-12"]),
        ("amd_gpu_gfx90a", ["-nogpulib"]),
    ],
)
def test_gpu_targets_link_with_the_options_of_their_compile(target, options):
    need({"spir64_gen": "ocloc", "nvidia_gpu_sm_90": TOOLS / "cuda-12"}.get(target, "g++"))
    defines = ["-DKERNEL_FUNCTION=gpu", "-DKERNEL_RESULT=3"]
    cxx(*SYCL, f"-fsycl-targets=spir64,{target}", *options, *defines, "-c", SOURCES / "kernel.cpp")
    assert link_and_run(caller("gpu"), archive("libgpu.a", "kernel.o")) == "3"
    assert len(targets_of("app")) == 2


def test_spirv_parts_and_compressed_images(built):
    cxx(
        *SYCL,
        "-fsycl-device-obj=spirv",
        "-DDEFINES=inner",
        "-DRETURNS=10",
        "-c",
        SOURCES / "function.cpp",
    )
    run("ld", "-r", built("outer"), "function.o", built("asks"), "-o", "all.o")
    assert [part["encoding"] for part in parts_of("all.o")] == ["bitcode", "SPIR-V", "bitcode"]
    assert link_and_run(caller("asks"), "all.o", "--offload-compress") == "12"
    run("sycl-tool", "verify", "app")


def test_unbundle_gives_back_each_part_of_a_partial_link(built):
    def unbundled(path):
        run("sycl-tool", "unbundle", path, "-o", Path(path).stem)
        return sorted(file.read_bytes() for file in Path(Path(path).stem).glob("*.bc"))

    objects = [built(name) for name in ("one", "both", "new", "bare")]
    run("ld", "-r", *objects, "-o", "all.o")
    assert unbundled("all.o") == sorted(part for path in objects for part in unbundled(path))
    assert len(unbundled("all.o")) == 5
    bundler = found_dpcpp().tool("clang-offload-bundler")
    run(
        bundler,
        "-unbundle",
        "-type=o",
        "-targets=sycl-spir64-unknown-unknown",
        f"-input={built('bare')}",
        "-output=theirs",
    )
    assert Path("theirs").read_bytes() in unbundled("all.o")
    assert parts_of("all/all-host.o") == []
    assert " T one" in run("nm", "all/all-host.o").stdout


def test_inspect_draws_a_tree(built):
    tree = run("sycl-tool", "inspect", archive("libk.a", built("both"), caller())).stdout
    assert re.search(
        r"both.o: \d+ bytes\n.*sycl spir64: bundle, bitcode, \d+ bytes\n.*kernels::both\n", tree
    )
    assert re.search(r"main.o: \d+ bytes, no device code", tree)


def test_prelinked_libraries_need_only_gxx(built):
    functions = archive("libf.a", built("outer"), built("inner"), built("three"))
    run("sycl-tool", "prelink", archive("libk.a", built("one"), built("cpu")), "-o", "libfirst.a")
    run("sycl-tool", "prelink", built("asks"), functions, "-o", "second.o")
    main = caller("one", "cpu", "asks")
    assert plain_link_and_run(main, "libfirst.a", "second.o", "-Wl,--gc-sections") == "1 4 42"
    assert "kernels::three" not in kernels_of("app")
    plain = parts_of("app")
    assert link_and_run(main, "libfirst.a", "second.o") == "1 4 42"
    assert parts_of("app") == plain
    # A prelinked library still lends its functions to other kernels.
    assert link_and_run(caller("asks", "asks_too"), built("asks_too"), "second.o") == "42 42"


def test_fsycl_link_gives_the_images_alone(built):
    cxx("-fsycl", "-fsycl-link", built("one"), "-o", "images.o")
    assert plain_link_and_run(caller("one"), built("one"), "images.o") == "1"

"""What we cannot read, or cannot prove of a link, is refused. Sound programs raise no alarm."""

import re
import shutil
from pathlib import Path

import pytest

from support import (
    FUNCTION,
    LINKERS,
    SOURCES,
    STRICT,
    SYCL,
    archive,
    caller,
    cxx,
    linker_option,
    output_of,
    program,
    run,
    script,
    targets_of,
    write,
)


@pytest.mark.parametrize("options", [[], ["-fsycl"]], ids=["plain", "-fsycl"])
@pytest.mark.parametrize(
    ("spoiled", "message"),
    [
        (">/dev/null", "does not say which members it takes from libk.a"),
        ("| sed 's/^(.*/member elsewhere/'", "no device image for these kernels:\n  kernels::one"),
    ],
    ids=["silent", "another form"],
)
def test_a_linker_whose_trace_is_unknown_is_refused(built, options, spoiled, message):
    script("bin/ld", f'ld.bfd "$@" {spoiled}')
    words = ["-Bbin", *options, caller("one"), archive("libk.a", built("one"))]
    assert message in cxx(*words, ok=False).stderr
    assert not Path("a.out").exists()


def test_a_linker_that_lists_no_inputs_cannot_hide_device_code(built):
    script(
        "bin/ld",
        'for w; do shift; case $w in --dependency-file*) ;; *) set -- "$@" "$w";; esac; done\n'
        'exec ld.bfd "$@"',
    )
    archive("lib/libk.a", built("one"))
    libraries = run("sycl-tool", "libs").stdout.split()
    cxx("-Bbin", caller("one"), "-Wl,-Llib,-lk", *libraries)
    assert output_of("a.out") == "1"


def test_a_script_that_drops_the_images_is_noticed(built):
    write({"drop.ld": "SECTIONS { /DISCARD/ : { *sycl-images*(*) } } INSERT BEFORE .text;"})
    assert "kernels::one" in cxx(caller("one"), built("one"), "-Wl,-T,drop.ld", ok=False).stderr


def test_strings_that_look_like_kernels_raise_no_alarm(built):
    write({"texts.c": 'const char *whole = "_ZTS5Other", *piece = "_ZTSN7kernels3o";'})
    run("gcc", "-c", "texts.c")
    cxx(caller("two"), "texts.o", archive("libk.a", built("one"), built("two")))
    assert "every kernel" in run("sycl-tool", "verify", "a.out").stdout


@pytest.mark.parametrize("name", ["-", "/dev/stdin"])
@pytest.mark.parametrize("language", ["-fsycl", "-fno-sycl"])
def test_a_source_in_a_pipe_is_read_once(name, language):
    words = [language, "-x", "c++", name, "-shared", "-fPIC", "-o", "lib.so"]
    cxx(*words, input="int answer() { return 42; }")
    assert "answer" in run("nm", "-D", "lib.so").stdout
    assert "oops" in cxx(*words, input="oops", ok=False).stderr


@pytest.mark.parametrize("name", ["MyCompilerABI.cpp", "CMakeCXXCompilerABI.cpp"])
def test_a_source_that_is_named_like_a_probe(name):
    write({name: FUNCTION})
    cxx("-fsycl", "-c", name, "-o", "f.o")
    assert targets_of("f.o") == ["spir64"]


def test_two_files_that_a_prefix_map_gives_one_name():
    for name, value in (("first", 1), ("second", 2)):
        source = f"""#include "probe.hpp"
        namespace {{ struct Put {{
          int *out; void operator()() const {{ *out = ON_DEVICE({value}); }} }}; }}
        extern "C" int {name}() {{
          return result_of([](auto &q, int *out) {{ q.single_task(Put{{out}}); }}); }}"""
        write({f"{name}/k.cpp": source})
        folder = Path(name).absolute()
        cxx(*SYCL, f"-ffile-prefix-map={folder}=.", "-c", "k.cpp", cwd=folder, env=STRICT)
    cxx(caller("first", "second"), "first/k.o", "second/k.o")
    assert output_of("a.out") == "1 2"


def test_free_function_kernels_of_one_name_each_run_their_own_code():
    source = """#include "probe.hpp"
    #include <sycl/ext/oneapi/experimental/enqueue_functions.hpp>
    #include <sycl/ext/oneapi/kernel_properties/properties.hpp>
    #include <sycl/kernel_bundle.hpp>
    namespace ext = sycl::ext::oneapi::experimental;
    #define KERNEL SYCL_EXT_ONEAPI_FUNCTION_PROPERTY((ext::single_task_kernel))
    namespace { KERNEL void hidden(int *out) { *out = ON_DEVICE(VALUE); } }
    namespace outer { namespace { KERNEL void local(int *out) { *out += 10 * VALUE; } } }
    KERNEL void GLOBAL(int *out) { *out += 100 * VALUE; }
    template <auto *Function> static void launch(sycl::queue &q, int *out) {
      auto bundle =
        ext::get_kernel_bundle<Function, sycl::bundle_state::executable>(q.get_context());
      ext::single_task(q, bundle.template ext_oneapi_get_kernel<Function>(), out), q.wait();
    }
    extern "C" int NAME() {
      return result_of([](auto &q, int *out) {
        launch<hidden>(q, out), launch<outer::local>(q, out), launch<GLOBAL>(q, out); });
    }"""
    write({"k.cpp": source})
    for name, value, function in (("first", 1, "a"), ("second", 2, "b"), ("third", 3, "a")):
        defines = [f"-DNAME={name}", f"-DVALUE={value}", f"-DGLOBAL=global_{function}"]
        cxx(*SYCL, *defines, "-c", "k.cpp", "-o", f"{name}.o", env=STRICT)
    library = Path("libfirst.so").absolute()
    cxx("-shared", "first.o", "-o", library)
    cxx(caller("first", "second"), "second.o", library)
    assert output_of("a.out") == "111 222"
    cxx(caller("first", "third"), "third.o", library)
    assert output_of("a.out") == "111 333"


def make_library(built, inner, *options):
    cxx("-shared", built("outer"), built(inner), "-Wl,--gc-sections", *options, "-o", "libf.so")
    return Path("libf.so").absolute()


@pytest.mark.parametrize("linker", LINKERS)
def test_a_program_follows_a_library_that_is_rebuilt(built, linker):
    library = make_library(built, "inner", linker_option(linker))
    cxx(caller("asks"), built("asks"), "-Wl,--as-needed,--gc-sections", library)
    assert output_of("a.out") == "42"
    make_library(built, "other_inner")
    assert output_of("a.out") == "72"


def test_a_program_notices_a_change_two_libraries_away(built):
    cpu = "-fsycl-targets=spir64_x86_64"

    def library(name, *words):
        path = Path(f"lib{name}.so").absolute()
        cxx(
            *SYCL, cpu, "-shared", f"-DDEFINES={name}", SOURCES / "function.cpp", *words, "-o", path
        )
        return path

    outer = library("outer", "-DCALLS=inner", library("inner", "-DRETURNS=40"))
    asks = ["-DKERNEL_FUNCTION=asks", "-DKERNEL_CALLS=outer", SOURCES / "kernel.cpp"]
    cxx(*SYCL, cpu, caller("asks"), *asks, outer)
    assert output_of("a.out") == "42"
    library("inner", "-DRETURNS=70")
    assert "link_again_since_device_code_changed" in run("./a.out", ok=False).stderr


def test_a_kernel_that_the_target_cannot_run_is_named_and_the_others_run():
    body = """if (argc > 1) q.parallel_for<class odd>(
      sycl::nd_range<1>(3, 3), [=](auto) [[sycl::reqd_sub_group_size(3)]] { *out = 1; });
    q.single_task([=] { *out = ON_DEVICE(5); });"""
    cxx(*SYCL, "-fsycl-targets=spir64_x86_64", "-c", program(body), env=STRICT)
    assert re.search("note: .* no spir64_x86_64 image .*\n.*odd", cxx("main.o").stderr)
    assert output_of("a.out") == "5"
    run("sycl-tool", "verify", "a.out")

    # In one image with it, DPC++ drops the other kernel too.
    said = cxx("main.o", "-fsycl-device-code-split=off", "-o", "whole", ok=False).stderr
    assert re.search("main.o: .* though the device can run them:\n.*lambda.*\nTry", said)
    assert not Path("whole").exists()


def test_a_program_with_copies_refuses_a_library_that_has_changed(built):
    """The program's own `inner` must win inside the library, so the run time cannot link them."""
    library = make_library(built, "weak_inner")
    words = [
        caller("asks"),
        built("asks"),
        built("inner"),
        "-Wl,--as-needed,--gc-sections",
        library,
    ]
    cxx(*words)
    assert output_of("a.out") == "42"
    shutil.copy(SOURCES / "function.cpp", ".")
    cxx(
        "-fsycl",
        "-fPIC",
        "-shared",
        "-DDEFINES=outer",
        "-DRETURNS=3",
        "function.cpp",
        "-o",
        library,
    )
    assert "link_again_since_device_code_changed" in run("./a.out", ok=False).stderr

    write({"exports": "{ global: _Z*; local: *; };"})
    make_library(built, "weak_inner", "-Wl,--version-script=exports")
    assert re.search("would get copies .* version script", cxx(*words, ok=False).stderr)
    write({"exports": "{ global: _Z*; sycl_tool_*; local: *; };"})
    make_library(built, "weak_inner", "-Wl,--version-script=exports")
    cxx(*words)
    assert output_of("a.out") == "42"

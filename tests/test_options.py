"""Every SYCL option of DPC++ works, or is refused by name."""

import re
from pathlib import Path

import pytest

from sycl_tool.cmdline.table import UNKNOWN, look_up

from support import (
    FUNCTION,
    NO_CACHE,
    SOURCES,
    STRICT,
    SYCL,
    TOOLCHAIN,
    TOOLS,
    archive,
    build_and_run,
    caller,
    cxx,
    found_dpcpp,
    kernel_source,
    linker_option,
    need,
    output_of,
    program,
    run,
    targets_of,
    write,
)

OF_SYCL = re.compile(
    r"-(?!W|fhip|fopenmp|fno-openmp|Xopenmp|-libomp).*(sycl|offload|mkl|tbb|preview|huge-device)|-Xcuda|-Xdevice|-Xspirv|-Xarch"
)
CATCH_ALL = ("-fsycl-", "-fno-sycl-")
OF_OPENMP = ("-fiopenmp-offload", "-fno-iopenmp-offload")


def test_the_table_knows_every_sycl_option_of_the_compiler():
    """When this fails on a new DPC++, it lists what is new."""
    compiler = found_dpcpp().compiler
    listed = run(compiler, "--autocomplete=-").stdout + run(compiler, "--help-hidden").stdout
    words = set(re.findall(r"^(?:  )?(-[\w-]+=?)", listed, re.MULTILINE))
    rows = {word: look_up(word) for word in words if OF_SYCL.match(word) and word not in OF_OPENMP}
    assert len(rows) > 100
    assert (
        sorted(w for w, row in rows.items() if row.route is UNKNOWN or row.name in CATCH_ALL) == []
    )


def steps(*arguments):
    return cxx(*arguments, env={"SYCL_TOOL_VERBOSE": "on"}).stderr


def test_no_relocatable_device_code_ahead_of_time():
    options = ["-fno-sycl-rdc", "-fsycl-targets=spir64_x86_64"]
    write({"k.cpp": kernel_source("one", 9)})
    cxx(*SYCL, *options, "-c", "k.cpp", env=STRICT)
    cxx(*options, caller("one"), "k.o")
    assert (output_of("a.out"), targets_of("a.out")) == ("9", ["spir64_x86_64"])


def test_the_preview_interface_gets_its_own_run_time(built):
    body = "static_assert(__INTEL_PREVIEW_BREAKING_CHANGES);"
    body += "q.single_task([=] { *out = ON_DEVICE(8); });"
    assert build_and_run(program(body), "-fpreview-breaking-changes", env=STRICT) == ("8", "")
    assert re.findall(r"libsycl[\w-]*", run("readelf", "-d", "app").stdout) == ["libsycl-preview"]
    assert "both with it, or neither" in cxx("main.o", built("one"), ok=False).stderr


@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_huge_device_code_lies_after_host_data(built, linker):
    words = ["-flink-huge-device-code", caller("both"), built("both")]
    cxx(linker_option(linker), *words)
    sections = re.findall(r"\] (\.bss|__CLANG\S+)", run("readelf", "-SW", "a.out").stdout)
    assert (output_of("a.out"), sections[0], len(sections)) == ("5", ".bss", 3)
    assert "gold cannot read" in cxx(linker_option("gold"), *words, ok=False).stderr


def test_the_device_sanitizer_finds_an_overflow():
    body = (
        """q.parallel_for(sycl::nd_range<1>(1, 1), [=](auto) { out[argc - 1] = ON_DEVICE(6); });"""
    )
    options = ["-g", "-Xarch_device", "-fsanitize=address"]
    assert build_and_run(program(body), *options, env=STRICT | NO_CACHE)[0] == "6"
    assert re.search("out-of-bounds(.|\n)*main.cpp:5", run("./app", "x", ok=False).said)


def test_virtual_functions_of_objects_from_other_files():
    shapes = """#include "probe.hpp"
    namespace ext = sycl::ext::oneapi::experimental;
    #define CALLABLE SYCL_EXT_ONEAPI_FUNCTION_PROPERTY(ext::indirectly_callable)
    struct Shape { CALLABLE virtual int area(int) const { return 0; } };
    struct Square : Shape { CALLABLE int area(int side) const override { return side * side; } };
    struct Measure {
      const Shape *shape;
      int *out;
      void operator()() const { *out = ON_DEVICE(shape->area(5)); }
      auto get(ext::properties_tag) const { return ext::properties{ext::assume_indirect_calls}; }
    };
    Shape *make_square(sycl::queue &q);"""
    square = """#include "shapes.hpp"
    Shape *make_square(sycl::queue &q) {
      Square *square = sycl::malloc_shared<Square>(1, q);
      q.single_task([=] { new (square) Square; }).wait();
      return square;
    }"""
    write({"shapes.hpp": shapes, "square.cpp": square})
    main = program("q.single_task(Measure{make_square(q), out});", header="shapes.hpp")
    cxx(*SYCL, "-c", "square.cpp", main, env=STRICT)
    cxx("main.o", archive("libsquare.a", "square.o"))
    assert output_of("a.out") == "25"


def test_offload_arch_names_targets_and_back_end_options_reach_the_back_end(built):
    cuda = f"--cuda-path={need(TOOLS / 'cuda-12')}"
    write({"k.cpp": kernel_source("gpu", 3)})
    cxx(*SYCL, "--offload-arch=sm_80,broadwell", cuda, "-c", "k.cpp")
    assert targets_of("k.o") == ["nvidia_gpu_sm_80", "spir64_x86_64"]
    assert "Used" in cxx(caller("gpu"), "k.o", "-Xcuda-ptxas", "-v").stderr
    assert output_of("a.out") == "3"
    cxx("main.o", "k.o", "-Xcuda-ptxas", "--no-such-option", ok=False)


def test_the_device_link_gets_its_options(built):
    said = steps(caller("one"), built("one"), "-Xoffload-linker", "-cl-no-signed-zeros")
    assert "-Xsycl-target-linker -cl-no-signed-zeros" in said
    assert (output_of("a.out"), b"-cl-no-signed-zeros" in Path("a.out").read_bytes()) == ("1", True)
    cxx("-fsycl", "-g", "-O1", "-DDEFINES=outer", "-DRETURNS=2", "-c", SOURCES / "function.cpp")
    assert re.search("-fsycl-link .* -g -O1 ", steps(caller("asks"), built("asks"), "function.o"))


def test_intels_processors_and_several_options_for_one_side():
    sides = "#if defined(__SYCL_DEVICE_ONLY__) ? !(A && B) : !__AMX_TILE__ || A\n#error\n#endif\n"
    write({"f.cpp": sides + FUNCTION})
    cxx("-fsycl", "-xSAPPHIRERAPIDS", "-Xarch_device", "-O1 -DA=1 -DB=1", "-c", "f.cpp", env=STRICT)
    assert targets_of("f.o") == ["spir64"]


def test_options_for_one_side_may_stand_in_a_whole_projects_flags():
    lists = "cmake_minimum_required(VERSION 3.25)\nproject(p CXX)\nadd_executable(app main.cpp)"
    write({"CMakeLists.txt": lists, "main.cpp": "int main() { return SIDE; }"})
    flags = "-DCMAKE_CXX_FLAGS=-Xarch_host -DSIDE=0 -Xarch_device -DSIDE=1"
    run("cmake", "-B", "b", TOOLCHAIN, flags)
    run("cmake", "--build", "b")
    run("b/app")


def test_vtables_stay_visible_for_a_project_that_expects_clang():
    write({"f.cpp": "struct A { virtual void f(); };\nvoid A::f() {}\n" + FUNCTION})
    words = ["-fsycl", "-fvisibility=hidden", "-fvisibility-ms-compat", "-c", "f.cpp"]
    for intel_id, visibility in (("on", "DEFAULT"), ("off", "HIDDEN")):
        cxx(*words, env={"SYCL_TOOL_INTEL_ID": intel_id, **STRICT})
        assert re.search(rf"{visibility} +\d+ _ZTV1A", run("readelf", "-sW", "f.o").stdout)


@pytest.mark.parametrize(
    ("options", "fused"), [([], "1"), (["-ffp-contract=off"], "0")], ids=["by default", "off"]
)
def test_kernels_fuse_a_multiply_and_an_add_and_reorder_no_sum(options, fused):
    """The square's last bit is lost if it is rounded, and so is the 1 that is added to 2^24."""
    body = """const float x = argc + 0x1p-12f, big = argc * 0x1p24f, rounded = argc + 0x1p-11f;
    q.single_task([x, big, rounded, out] {
      const float square = x * x;
      *out = ON_DEVICE((square - rounded != 0) + 10 * ((big + 1) - big != 0));
    });"""
    assert build_and_run(program(body), "-O2", *options, env=STRICT)[0] == fused

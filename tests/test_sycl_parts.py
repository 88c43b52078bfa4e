"""A pass reads only the parts of SYCL that the file names, and the file means what it did."""

from pathlib import Path

import pytest

from sycl_tool.cmdline.command import Command
from sycl_tool.compile.passes.commands import Passes
from sycl_tool.compile.scan.scan import real_path
from sycl_tool.compile.scan.scans import Scans
from sycl_tool.toolchain.host_compiler import Compiler
from sycl_tool.workspace import open_workspace

from support import (
    HOSTS,
    NO_CACHE,
    STRICT,
    SYCL,
    build_and_run,
    cxx,
    need,
    program,
    script,
    steps_of,
    write,
)


def test_names_that_are_pasted_aliased_or_found_by_their_arguments_need_no_second_try():
    before = """#include <complex>
    #include <unordered_set>
    #define GLUE(a, b) a##b
    namespace s = sycl;
    namespace one = s::ext::oneapi;
    template <class T, class = void> constexpr bool is_complete = false;
    template <class T> constexpr bool is_complete<T, decltype(void(sizeof(T)))> = true;
    static_assert(is_complete<s::GLUE(str, eam)> && s::is_group_v<s::sub_group>);
    static_assert(s::has_known_identity_v<s::plus<std::complex<float>>, std::complex<float>>);
    static_assert(SYCL_EXT_ONEAPI_BINDLESS_IMAGES && sizeof(std::variant<int>) > 0);
    std::unordered_set<s::kernel_id> ids;"""
    body = """int *grid = s::malloc_shared<int>(4, q);
    q.ext_oneapi_fill2d(grid, 2, 5, 2, 2).wait();
    *out = 0;
    q.parallel_for(s::nd_range<1>(4, 4), [=](s::nd_item<1> item) {
      const int total = reduce_over_group(item.get_group(), grid[3], s::plus<>());
      const auto half = s::vec<float, 2>(0.5f).convert<s::half>();
      s::GLUE(atomic_, ref)<int, s::memory_order::relaxed, s::memory_scope::device> sum(*out);
      sum += ON_DEVICE(total * float(half[0]) + float(one::bfloat16(0.5f)) * 2);
    });"""
    assert build_and_run(program(body, before), env=STRICT) == ("44", "")
    assert [step for step in steps_of("main.o") if "pass" in step] == ["device pass", "host pass"]


def test_every_macro_and_standard_header_stays_and_half_of_sycl_goes():
    listing = 'g++ "${@:1:$#-4}" -E -o text && g++ "${@:1:$#-4}" -E -dM -o macros'
    spy = script("spy", f'[[ "$*" == *" k.cpp -c "* ]] && {listing}\nexec g++ "$@"')
    write({"k.cpp": "#include <sycl/sycl.hpp>\nsycl::queue *queue;"})
    found = []
    for shortcuts in ("on", "off"):
        env = {"SYCL_TOOL_SHORTCUTS": shortcuts, "SYCL_TOOL_CACHE": "off"}
        cxx(*SYCL, f"-fsycl-host-compiler={spy}", "-MD", "-c", "k.cpp", env=env)
        read = {path for path in Path("k.d").read_text().split() if "/c++/" in path}
        found.append((set(Path("macros").read_text().splitlines()), read, Path("text").read_text()))
    (macros, read, text), (all_macros, all_read, all_text) = found
    assert (macros, read) == (all_macros, all_read)
    assert ("bindless_image_sampler" in text, "bindless_image_sampler" in all_text) == (False, True)
    assert text.count("sycl::") < 0.5 * all_text.count("sycl::")


@pytest.mark.parametrize("compiler", HOSTS.values(), ids=HOSTS)
def test_a_scan_shows_the_same_with_skeletons_of_the_standard_library(compiler):
    code = "#if __has_include(<span>) && __cpp_lib_ranges\nint n = INT_MAX + errno;\n#endif\n"
    write({"k.cpp": f"#include <bits/stdc++.h>\n#include <sycl/sycl.hpp>\n{code}"})
    command = Command.parse(["-fsycl", "-std=c++20", "-c", "k.cpp"])
    with open_workspace(command.settings(), Compiler.parse(str(need(compiler)))) as workspace:
        quick = Passes.ask(workspace, command).with_indexes()
        both = [Scans.of(one, "k.cpp") for one in (quick, quick._replace(standard_skeletons=None))]
    for short, whole in zip(*((one.host, *one.device) for one in both), strict=True):
        assert short.meaning == whole.meaning
        assert "intn=" in short.meaning[0]
        read = [[real_path(file.path) for file in scan.origins] for scan in (short, whole)]
        assert read[0] == read[1]
        assert len(short.text) < len(whole.text) / 2


def test_a_part_that_no_name_shows_is_read_at_a_second_try():
    """Behind `std::`, a name is taken for the standard's."""
    before = "namespace own { namespace std = sycl; int total(sycl::nd_item<1> item) {\n"
    before += "return std::reduce_over_group(item.get_group(), 3, std::plus<>()); } }"
    body = (
        "q.parallel_for(sycl::nd_range<1>(4, 4), [=](auto i) { *out = ON_DEVICE(own::total(i)); });"
    )
    assert build_and_run(program(body, before), env=STRICT) == ("12", "")
    assert steps_of("main.o").count("host pass") > 1


def test_a_function_that_is_declared_in_the_core_and_defined_elsewhere_is_not_left_undefined():
    before = "struct Filler {\n"
    before += "  using std = sycl::handler;\n"
    before += "  static constexpr auto fill = &std::ext_oneapi_fill2d<int>; };"
    body = "q.submit([&](sycl::handler &h) { (h.*Filler::fill)(out, 1, 9, 1, 1); });"
    assert build_and_run(program(body, before), env=STRICT) == ("9", "")


def test_a_name_behind_a_using_directive_of_sycls_needs_no_second_try():
    write({"k.cpp": "#include <sycl/sycl.hpp>\nsycl::ext::oneapi::detail::Builder *builder;"})
    cxx(*SYCL, "-c", "k.cpp", env=STRICT)
    assert steps_of("k.o").count("host pass") == 1


def test_a_release_build_reads_no_more_than_a_debug_build():
    spy = script(
        "spy", '[[ "$*" == *" k.cpp -c "* ]] && g++ "${@:1:$#-4}" -E -o text\nexec g++ "$@"'
    )
    write({"k.cpp": "#include <sycl/sycl.hpp>\nsycl::queue *queue;"})
    cxx(*SYCL, f"-fsycl-host-compiler={spy}", "-DNDEBUG", "-c", "k.cpp", env=NO_CACHE)
    text = Path("text").read_text()
    assert ("class __attribute__" in text, "image_plain" in text) == (True, False)

"""Code and options that were written for DPC++ stay on g++ where that means the same."""

import pytest

from support import (
    FUNCTION,
    STRICT,
    SYCL,
    archive,
    build_and_run,
    caller,
    cxx,
    found_dpcpp,
    host_compiler_of,
    kernel_source,
    output_of,
    program,
    write,
)

SHADOWING = "struct S { S(int n) : n(n) {} int n; };\n"


def test_a_member_named_as_its_type_builtins_and_no_exceptions():
    before = "enum order { rows = 2 }; struct S { order order = rows; };\n"
    before += "#ifdef __cpp_exceptions\n#error\n#endif"
    bits = "__builtin_rotateleft8(0x81, 1) + __builtin_bitreverse8(0x40)"
    body = f"S s; static_assert({bits} == 5); "
    stored = f"ON_DEVICE(1) * (s.order + {bits})"
    body += f"q.single_task([=] {{ __builtin_nontemporal_store({stored}, out); }});"
    options = "-fno-exceptions", "-Wall", "-Werror"
    assert build_and_run(program(body, before), *options, env=STRICT) == ("7", "")


def test_taking_such_a_member_lets_no_other_warning_past_werror():
    text = "#include <sycl/sycl.hpp>\nenum order {}; struct S { order order; };\n"
    # Only the optimizer warns of this, and it does not run while the member is an error.
    write({"k.cpp": text + "int at(int i) { static int a[2]; return i == 5 ? a[i]++ : 0; }"})
    options = "-DSYCL_TOOL_ENABLE=1", "-O2", "-Warray-bounds", "-Werror", "-c", "k.cpp"
    assert cxx(*options, env=STRICT, ok=False).returncode
    assert "-Wsycl-tool-gcc-only-warning" in cxx("-fsycl", *options[1:], env=STRICT).said


def test_syclcompat():
    before = "#include <syclcompat.hpp>\nvoid put(int *p, int n) { *p = ON_DEVICE(n); (void)n; }"
    body = "syclcompat::launch<put>(syclcompat::dim3(1), syclcompat::dim3(1), q, out, 4);"
    assert build_and_run(program(body, before), "-w", env=STRICT) == ("4", "")


@pytest.mark.parametrize(
    ("options", "text", "builds"),
    [
        ("-fsycl -Wshadow -Werror", SHADOWING, True),
        ("-fsycl -Werror=shadow", SHADOWING, True),
        # Both compilers warn.
        ("-fsycl -Wshadow -Wall -Werror", SHADOWING + "void g() { int idle; }", False),
        # Only g++ has that option, so the command was written for it.
        ("-fsycl -Wshadow -Wlogical-op -Werror", SHADOWING, False),
        ("-DSYCL_TOOL_ENABLE=1 -Wshadow -Werror", SHADOWING, False),
        ("-fsycl -Wshadow -Werror -Werror=sycl-tool-gcc-only-warning", SHADOWING, False),
    ],
)
def test_werror_spares_only_warnings_that_its_author_never_saw(options, text, builds):
    write({"f.cpp": FUNCTION + text})
    said = cxx(*options.split(), "-c", "f.cpp", ok=builds, env=STRICT).said
    assert "shadows a member" in said
    assert ("[-Wsycl-tool-gcc-only-warning]" in said) == builds


def test_a_note_is_switched_by_its_id_and_advises_no_newer_compiler_in_vain():
    write({"f.cpp": FUNCTION + "int g() { return __builtin_elementwise_abs(-1); }"})
    said = cxx("-fsycl", "-c", "f.cpp").said
    assert (said.endswith("[-Wsycl-tool-host-compiler-error]\n"), "newer" in said) == (True, False)
    assert cxx("-fsycl", "-c", "f.cpp", "-Wno-sycl-tool-host-compiler-error").said == ""
    fail = "-Werror=sycl-tool-host-compiler-error"
    assert f"[{fail}]" in cxx("-fsycl", "-c", "f.cpp", fail, "-o", "g.o", ok=False).said
    cxx("-fsycl", "-c", "f.cpp", fail, fail.replace("-W", "-Wno-"))
    assert "names no message" in cxx("-fsycl", "-c", "f.cpp", "-Wno-sycl-tool-x", ok=False).said


@pytest.mark.parametrize("form", ["objects", "archive", "library"])
def test_a_file_that_falls_back_shares_templates_with_gxx(form):
    result = "template <class T> std::enable_if_t<std::is_integral<T>::value, T>"
    write(
        {
            "t.hpp": f"#include <type_traits>\n{result} by_gxx(T); {result} by_dpcpp(T);\n",
            "gxx.cpp": f'#include "t.hpp"\n{result} by_gxx(T n) {{ return 2 * n; }}\n'
            "template int by_gxx(int);",
            "dpcpp.cpp": f'#include "t.hpp"\n{FUNCTION}{result} by_dpcpp(T n) '
            "{ return __builtin_elementwise_abs(by_gxx(n)); }\ntemplate int by_dpcpp(int);",
            "main.cpp": '#include "t.hpp"\n#include <cstdio>\n'
            'int main() { std::printf("%d", by_dpcpp(-21)); }',
        }
    )
    cxx(*SYCL, "-c", "gxx.cpp", "dpcpp.cpp", "main.cpp")
    assert host_compiler_of("dpcpp.o") == "DPC++"
    inputs = ["dpcpp.o", "gxx.o"]
    if form == "archive":
        inputs = [archive("libt.a", *inputs)]
    if form == "library":
        cxx("-shared", *inputs, "-o", "libt.so")
        inputs = ["./libt.so"]
    cxx("main.o", *inputs)
    assert output_of("a.out") == "42"


@pytest.mark.parametrize("options", ["-O2", "-O0 -g"])
def test_the_run_times_copy_of_a_kernel_is_aligned_and_ends_once(options):
    before = """std::atomic<int> alive;
    struct alignas(128) Counted {
      int *out, value;
      Counted(int *out, int value) : out(out), value(value) { count(1); }
      Counted(const Counted &other) : Counted(other.out, other.value) {}
      ~Counted() { count(-1); }
      static void *operator new(std::size_t) = delete;
      void operator()() const { *out = ON_DEVICE(value); }
      void count([[maybe_unused]] int step) const {
    #ifndef __SYCL_DEVICE_ONLY__
        alive += reinterpret_cast<std::uintptr_t>(this) % 128 ? 1000 : step;
    #endif
      }
    };
    template <> struct sycl::is_device_copyable<Counted> : std::true_type {};"""
    # The run time may keep the last few for a while.
    body = """for (int i = 0; i < 200; ++i)
      q.submit([&](sycl::handler &h) { h.single_task(Counted(out, 7)); }).wait();
    *out += 10 * (alive < 0 || alive > 20);"""
    assert build_and_run(program(body, before), *options.split(), env=STRICT) == ("7", "")


def test_a_range_that_is_too_large_throws_and_the_next_launch_runs():
    body = """const sycl::range<2> huge(size_t(1) << 40, size_t(1) << 40);
    try {
      q.submit([&](sycl::handler &h) { h.parallel_for(huge, [=](sycl::id<2>) { *out = -1; }); });
    } catch (const sycl::exception &error) {
      const int seen = error.code() == sycl::errc::runtime && std::strstr(error.what(), "size_t");
      q.single_task([=] { *out = ON_DEVICE(4) + seen; });
    }"""
    assert build_and_run(program(body), env=STRICT) == ("5", "")


def test_an_object_for_lto_links_after_one_whose_host_code_is_dpcpps():
    write({f"{name}.cpp": kernel_source(name, value) for name, value in (("a", 1), ("b", 2))})
    host = f"-fsycl-host-compiler={found_dpcpp().compiler}"
    cxx("-fsycl", host, "-O0", "-c", "a.cpp")
    cxx("-fsycl", "-O2", "-flto", "-c", "b.cpp", env=STRICT)
    cxx("-O2", "-flto", caller("a", "b"), "a.o", "b.o")
    assert output_of("./a.out").split() == ["1", "2"]

"""A file with no device code gets no device pass, and no file with some goes without."""

from pathlib import Path

import pytest

from support import (
    STRICT,
    SYCL,
    archive,
    caller,
    cxx,
    kernels_of,
    need,
    output_of,
    record_of,
    run,
    steps_of,
    write,
)

LIBRARY = """#pragma once
#include "probe.hpp"
namespace exp_ = sycl::ext::oneapi::experimental;
struct Seven { int *out; void operator()() const { *out = ON_DEVICE(7); } };
inline void by_lambda(sycl::queue &q, int *out) { q.single_task([=] { *out = ON_DEVICE(6); }); }
inline void by_functor(sycl::queue &q, int *out) { q.single_task(Seven{out}); }
template <class Term> void sum(sycl::queue &q, int *out, Term term) {
  *out = 0;
  q.parallel_for(sycl::range<1>(4), sycl::reduction(out, sycl::plus<>()), term);
}
"""
VARIABLE = """#pragma once
#include "library.hpp"
template <class T> using Global = exp_::device_global<T>;
static Global<int> counter;
static inline void bump(sycl::queue &q, int *out) {
  const int start = 40;
  q.copy(&start, counter).wait();
  q.single_task([=] { *out = ON_DEVICE(counter + 2); });
}
"""
QUEUE = 'extern "C" int size() { return sycl::queue().get_context().get_devices().size() > 0; }\n'


def compiled(name, text, *options):
    write({"library.hpp": LIBRARY, "variable.hpp": VARIABLE, f"{name}.cpp": text})
    said = cxx(*SYCL, *options, "-c", f"{name}.cpp", env=STRICT).said
    assert said == ""
    return [step for step in steps_of(f"{name}.o") if step != "precompile"]


@pytest.mark.parametrize(
    ("header", "options"),
    [
        ("library.hpp", ""),
        ("library.hpp", "-O2 -flto"),
        ("library.hpp", "-O2 -fsycl-host-compiler=clang++-19"),
        ("variable.hpp", "-O2"),
    ],
)
def test_what_the_file_never_uses_does_not_count(header, options):
    need("clang++-19")
    assert compiled("k", f'#include "{header}"\n{QUEUE}', *options.split()) == ["host pass"]
    assert (kernels_of("k.o"), record_of("k.o")["has_device_code"]) == ([], False)
    assert ".debug_info" not in run("readelf", "-S", "k.o").stdout or "-flto" in options
    cxx(caller("size"), archive("libk.a", "k.o"))
    assert output_of("a.out") == "1"


def test_launches_and_variables_behind_a_librarys_functions_are_found():
    uses = {"by_lambda": "library", "by_functor": "library", "bump": "variable"}
    for name, header in uses.items():
        text = (
            f'#include "{header}.hpp"\nextern "C" int run_{name}() {{ return result_of({name}); }}'
        )
        assert "device pass" in compiled(name, text, "-O2")
    cxx(caller(*(f"run_{name}" for name in uses)), *(f"{name}.o" for name in uses))
    assert output_of("a.out") == "6 7 42"


def test_device_code_that_no_launch_shows_is_kept():
    defining = {
        "function": "#ifdef __SYCL_DEVICE_ONLY__\nEXPORTED int hidden() { return 30; }\n#endif",
        "variable": '#include "variable.hpp"\nSYCL_EXTERNAL Global<int> shared;',
        "unused": '#include "variable.hpp"\nGlobal<int> only_on_the_host;',
        "named": '#include "library.hpp"\n'
        "inline void unused(sycl::queue &q) { q.single_task<class Named>([] {}); }",
    }
    for name, text in defining.items():
        assert "device pass" in compiled(name, text, "-O2", "-DEXPORTED=SYCL_EXTERNAL")
    assert [name for name in kernels_of("named.o") if "Named" in name]
    main = """#include "variable.hpp"
    SYCL_EXTERNAL int hidden();
    SYCL_EXTERNAL extern Global<int> shared;
    extern "C" int both() { return result_of([](sycl::queue &q, int *out) {
      const int twelve = 12;
      q.copy(&twelve, shared).wait();
      q.single_task([=] { *out = ON_DEVICE(hidden() + shared); });
    }); }"""
    compiled("main", main, "-O2")
    cxx(caller("both", name="caller.o"), "main.o", "function.o", "variable.o")
    assert output_of("a.out") == "42"


@pytest.mark.parametrize(
    ("header", "options"), [("library.hpp", []), ("library.hpp", ["-flto"]), ("variable.hpp", [])]
)
def test_the_last_compile_changes_the_order_of_the_passes_and_not_the_object(header, options):
    launch = "bump" if "variable" in header else "by_lambda"
    texts = [
        f'#include "{header}"\n{code}'
        for code in (QUEUE, f"int f() {{ return result_of({launch}); }}")
    ]
    objects = []
    for index in (0, 0, 1, 1, 0):
        passes = compiled("k", texts[index], "-O2", *options)
        objects.append((index, Path("k.o").read_bytes()))
    assert (len(set(objects)), "device pass" in passes) == (2, True)


def test_an_error_in_a_kernel_counts_once_the_kernel_is_launched():
    bad = (
        "static int count;\ninline void bad(sycl::queue &q) { q.single_task([=] { ++count; }); }\n"
    )
    compiled("k", f'#include "probe.hpp"\n{bad}')
    write({"k.cpp": f'#include "probe.hpp"\n{bad}void use(sycl::queue &q) {{ bad(q); }}'})
    assert "non-const static" in cxx(*SYCL, "-c", "k.cpp", ok=False).stderr


def test_a_header_that_only_the_device_reads_is_in_the_depfile():
    text = '#ifdef __SYCL_DEVICE_ONLY__\n#include "device.h"\n#endif\nint plain;'
    write({"device.h": ""})
    assert compiled("k", text, "-MMD") == ["host pass"]
    assert "device.h" in Path("k.d").read_text()


def test_a_file_that_never_mentions_sycl_gets_the_users_own_command():
    write({"k.cpp": '#include <string>\n#include "own.h"\nint f() { int unused; return N; }'})
    write({"own.h": '#ifdef __clang__\n#include "other.h"\n#endif\n#define N 1', "other.h": ""})
    words = ["-Wall", "-g", "-MD", "-c", "k.cpp", "-o", "k.o"]
    results = []
    for compiler in (["g++"], ["sycl-c++", "-fsycl"]):
        said = run(*compiler, *words).stderr
        results.append((said, Path("k.o").read_bytes(), Path("k.d").read_bytes()))
    assert results[0] == results[1]
    assert [step["name"] for step in record_of("k.o")["steps"]] == ["host pass"]
    write({"other.h": "SYCL_EXTERNAL int g() { return 2; }"})
    cxx("-fsycl", *words)
    assert record_of("k.o")["has_device_code"]


@pytest.mark.parametrize("option", ["-P", "-Xpreprocessor -P"])
def test_an_option_that_hides_the_includes_loses_no_kernel(option):
    write({"k.cpp": '#include "library.hpp"\nextern "C" int k() { return result_of(by_lambda); }'})
    write({"library.hpp": LIBRARY})
    cxx(*SYCL, *option.split(), "-c", "k.cpp")
    cxx(caller("k"), "k.o")
    assert output_of("a.out") == "6"


def test_a_lost_bet_that_headers_launch_nothing_costs_one_pass_and_changes_no_object():
    start = '#include "library.hpp"\n'
    launching = start + 'extern "C" void run(sycl::queue &q, int *out) { by_functor(q, out); }'
    for name in "abcd":
        assert "device pass" not in compiled(name, start + QUEUE)
    assert compiled("late", launching).count("host pass") == 2
    after_the_loss = Path("late.o").read_bytes()
    assert compiled("later", launching).count("host pass") == 1
    assert compiled("late", launching).count("host pass") == 1
    assert Path("late.o").read_bytes() == after_the_loss
    assert len(kernels_of("late.o")) == len(kernels_of("later.o")) > 0

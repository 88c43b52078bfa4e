"""Which differences between two compilers' tokens are written into the device pass's text."""

import pytest

from sycl_tool.compile.agreement import tokens


def output(lines):
    return '# 1 "k.cpp"\n' + "\n".join(lines.split(" / ")) + "\n"


def edited(host, dpcpp, device=None):
    found = tokens.differences(output(host), output(dpcpp), lambda *_: True, is_gcc=True)
    text = tokens.as_on_the_host(output(device or dpcpp), found)
    assert text.count("\n") == output(device or dpcpp).count("\n")
    return "".join(text.partition("\n")[2].split())


@pytest.mark.parametrize(
    ("host", "dpcpp"),
    [
        ("a; / int n = 2;", "a; / int n = 4;"),
        ("a; /  / using T = float; / b;", "a; / using T = double; /  / b;"),
        ("enum { A, /  / C };", "enum { A, / B, / C };"),
        ("enum { A, / B, / C };", "enum { A, /  / C };"),
        ('id(hash("k.cpp"), 3);', 'id(hash("k.cpp"), 4);'),
        ('fail("x", "k.cpp", 1); / return 8;', 'fail("x", "k.cpp", 1); / return 4;'),
        ("a; / int n = 8;", "a; / int n = sizeof(__int128);"),
    ],
)
def test_the_device_gets_the_hosts_tokens(host, dpcpp):
    assert edited(host, dpcpp) == "".join(host.replace(" / ", " ").split())


@pytest.mark.parametrize(
    ("host", "dpcpp"),
    [
        ("inline int f();", "__attribute__((always_inline)) [[intel::x(1)]] int f();"),
        ("a; / return loop(x);", "a; / return __builtin_clz(x);"),
        ("a; / sycl::old(x);", "a; / sycl::ext::current(x);"),
        ('f("x", "k.cpp", 3, __PRETTY_FUNCTION__);', 'f("x", "./k.cpp", 4, __PRETTY_FUNCTION__);'),
        ("using matrix_type = M;", "using matrix_type = M;"),
    ],
    ids=["hints", "a builtin", "SYCL's function", "a message", "a name like an attribute's"],
)
def test_what_is_no_value_stays(host, dpcpp):
    assert edited(host, dpcpp) == "".join(dpcpp.replace(" / ", " ").split())


def test_a_value_beside_a_builtin_still_counts():
    host = "a; /  /  / int width = 2; / int f() { return 1; }"
    dpcpp = "a; / int width = 8; / int f() { return __builtin_x(); } /  / "
    assert edited(host, dpcpp) == "a;intwidth=2;intf(){return__builtin_x();}"


@pytest.mark.parametrize("between", [" / ", " "])
def test_a_value_in_a_line_that_both_read_counts_beside_a_builtin(between):
    host = f"a; / if (x) return 0;{between}return x * 2;"
    dpcpp = f"a; / if (__builtin_expect(x, 1)) return 0;{between}return x * 8;"
    assert edited(host, dpcpp) == "a;if(__builtin_expect(x,1))return0;returnx*2;"


def test_a_header_that_only_the_host_compiler_reads_is_carried_over():
    host = '# 1 "k.cpp"\na;\n# 1 "gcc.hpp" 1\ntuned;\n# 3 "k.cpp" 2\nb;\n'
    dpcpp = '# 1 "k.cpp"\na;\n\nb;\n'
    found = tokens.differences(host, dpcpp, lambda *_: True, is_gcc=True)
    assert tokens.as_on_the_host(dpcpp, found).split()[3:] == ["a;", "tuned", ";", "b;"]


def test_a_line_that_the_source_changes_for_the_device_keeps_that_change():
    assert edited("f(host, 1, 2);", "f(host, 1, 4);", "f(device, 1, 4);") == "f(device,1,2);"


def test_what_gxx_reads_otherwise_is_changed():
    line = "typedef float v __attribute__((ext_vector_type(4))); / f(__PRETTY_FUNCTION__);"
    assert edited(line, line).startswith('typedeffloatv__attribute__((unknown(4)));f("constexpr')

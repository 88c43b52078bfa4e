import pytest

from sycl_tool.dpcpp.header_index import declarations, rules

from support import RECORDED


def needed(words):
    """In recorded/headers.cpp, a comment at the end of each line names that line's header."""
    lines = (RECORDED / "headers.cpp").read_text().splitlines()
    headers = ["", *(line.rpartition("// ")[2] for line in lines)]
    with (RECORDED / "headers/dump.txt").open() as dump:
        derived = rules.derive(declarations.read(dump, headers))
    possible = [rule for rule in derived if rules.words_of(words).issuperset(rule.words)]
    includes = {header: [] for header in headers} | {"stream": ["buffer"]}
    return rules.needed(possible, includes, ["core"]) - {"core"}


ALWAYS = {"overload", "specialization", "operator"}


def test_what_the_cores_own_code_can_find_is_always_read():
    assert needed("") == ALWAYS


@pytest.mark.parametrize(
    ("words", "headers"),
    [
        ("stream", ""),
        ("sycl stream", "stream buffer for_stream"),
        ("sycl half", ""),
        ("sycl ext half", "namespace half"),
        ("sycl red", "enumerator"),
        ("sycl real", "alias"),
        ("copy2d", "member"),
        ("opencl", "for_opencl"),
        ("sycl size", ""),
        ("sycl::second(1)", "function"),
        ("sycl pair.second + at->second + std::second", ""),
        ("sycl queue.copy2d()", "member"),
        ("sycl::ext::inside", "namespace inside around"),
        ("sycl::old::detail::builder", "using"),
        ("sycl::bits::flag", "flag any_operands"),
    ],
)
def test_a_name_brings_its_header_and_what_goes_with_its_types(words, headers):
    assert needed(words) - ALWAYS == set(headers.split())

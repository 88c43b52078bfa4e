import pytest

from sycl_tool.link import shared_device_functions
from sycl_tool.link.resolve import resolve

from made_links import binary, chosen
from support import part


@pytest.mark.parametrize(
    ("libraries", "is_left"),
    [([True], True), ([False], False), ([True, True], False)],
    ids=["with an image", "of the first release", "two that define it"],
)
def test_the_run_time_links_a_librarys_function_only_where_it_must_choose_right(libraries, is_left):
    shared = [
        binary(part(f"lib{n}", defines="f"), *([".sycl_exports"] if has_image else []))
        for n, has_image in enumerate(libraries)
    ]
    selected = chosen([part("k", "K", needs="f")], shared=shared)
    assert (
        shared_device_functions.can_leave_to_run_time(resolve(selected, [])[0], selected) == is_left
    )

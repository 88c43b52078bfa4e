"""Whether SYCL's headers may be read ahead of what a source has before them."""

import pytest

from sycl_tool.compile.precompiled.prelude import allows_sycl_first
from sycl_tool.compile.precompiled.survey import Survey

SURVEY = Survey(["-DNDEBUG=CHOICE"], "", [], "M_PI", "M_PI SYCL_SIMPLE_SWIZZLES NDEBUG", [])


@pytest.mark.parametrize(
    ("text", "is_allowed"),
    [
        ("#define MINE 1\nstruct Own {};", True),
        ("#define SYCL_SIMPLE_SWIZZLES", False),
        ("#define CHOICE 2", False),
        ("double M_PI;", False),
        ("int n = abs(-1.5);", False),
        ('# 1 "/dpcpp/include/sycl/stl_wrappers/cmath" 1 3\nint abs(int);', True),
        ("#pragma pack(1)", False),
        ("namespace outer {", False),
    ],
)
def test_what_comes_first(text, is_allowed):
    assert allows_sycl_first(f'# 1 "k.cpp"\n{text}\n', SURVEY) == is_allowed

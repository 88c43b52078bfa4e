import pytest

from sycl_tool.dpcpp import device_link
from sycl_tool.formats import spirv

from support import part


@pytest.mark.parametrize(
    ("said", "image"),
    [
        ("warning: Undefined function _Z6absentv found in a.bc. This may result in errors.", b""),
        ("", spirv.import_of(b"_Z6absentv") + spirv.import_of(b"__devicelib_sinf")),
        ("CompilerException Failed to lookup symbol\nSymbols not found: [ _Z6absentv ]", None),
    ],
    ids=["a warning", "the image", "a back end's failure"],
)
def test_an_undefined_function_shows_in(said, image):
    parts = [part("k", needs="_Z6absentv sinf __devicelib_sinf own"), part("f", defines="own")]
    assert device_link.undefined(said, image, parts) == ["_Z6absentv"]

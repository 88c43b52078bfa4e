from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sycl_tool.cmdline import response
from sycl_tool.errors import SyclToolError


@given(st.lists(st.text("a é\"'\\$,%\n\t")))
def test_any_word_survives_a_response_file(words):
    assert response.split(response.join(words)) == words


def test_response_files_have_limits():
    Path("loop").write_text("-c @loop")
    with pytest.raises(SyclToolError, match="loop includes itself"):
        response.expand(["@loop"])
    for level in range(40):
        Path(f"level{level}").write_text(f"@level{level + 1} " * 2)
    with pytest.raises(SyclToolError, match="past the limit"):
        response.expand(["@level0"])

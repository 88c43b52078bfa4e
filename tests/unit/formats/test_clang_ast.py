import pytest

from sycl_tool.errors import FormatError
from sycl_tool.formats import clang_ast

from support import RECORDED

PACKED = [f"_ZZ6packedIJiiEEvDpT_ENKUlvE{number}_clEv" for number in ("", 0, 1)]


def test_clang_lists_lambdas_as_written_and_a_right_folds_captures_backwards():
    text = (RECORDED / "lambdas/clang.json").read_text()
    made = [found for found in clang_ast.lambdas(text) if found.symbols]
    assert [found.symbols[0] for found in made] == PACKED
    assert [(found.place.line, found.packs) for found in made] == [(6, ((1, 0),)), (7, ()), (7, ())]
    with pytest.raises(FormatError):
        clang_ast.lambdas(text[:-100])

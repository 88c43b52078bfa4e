"""Reading a preprocessor's output."""

from sycl_tool.formats import preprocessed

OUTPUT = r"""# 1 "main.cpp"
#define A 1
# 1 "caf\303\251.h" 1
int inner;
# 1 "/usr/stdio.h" 1 3 4
const char *text = "\" 1
# 3 "caf\303\251.h" 2
# 3 "main.cpp" 2
#undef A
int outer;
"""


def test_each_file_has_its_own_text_and_its_includes():
    main, inner, system = preprocessed.parse(OUTPUT).walk()
    assert (inner.path, inner.is_system, system.is_system) == ("café.h", False, True)
    assert (inner.holds(system), system.holds(inner), inner.walk()) == (
        True,
        False,
        [inner, system],
    )
    lines = [line for text in main.own_texts for line in text.lines()]
    assert lines == [(1, "#define A 1"), (3, "#undef A"), (4, "int outer;")]
    assert preprocessed.macro_changes(main.own_output) == {"A": "#undef A"}
    assert preprocessed.without_directives(inner.own_output).split() == ["int", "inner;"]

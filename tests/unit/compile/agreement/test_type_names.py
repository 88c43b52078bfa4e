import pytest

from sycl_tool.compile.agreement import type_names


@pytest.mark.parametrize(
    ("gcc", "clang"),
    [
        ("f()::{lambda()#1}::operator()<int>() const::{lambda()#2}",
         "f()::{lambda<typename $T0>()#3}::operator()<int>() const::{lambda()#1}"),
        ("f<._anon_7>(._anon_7)::{lambda()#1}", "f<$_0>($_0)::{lambda()#1}"),
        ("f<first::{lambda()#1}>(int)::{lambda()#1}", "f<{lambda()#2}>(int)::{lambda()#1}"),
    ],
)  # fmt: skip
def test_two_compilers_names_have_one_outline(gcc, clang):
    assert type_names.outline(gcc) == type_names.outline(clang)
    assert type_names.outline(gcc) != type_names.outline(clang.replace("f", "g", 1))


def test_the_lambdas_in_which_look_alikes_differ():
    name = "wrap<ns::S<1, 2>::run(int) const::{{lambda()#{}}}, 3>()::{{lambda()#1}}"
    (first,), (second,) = type_names.differing_lambdas([name.format(2), name.format(1)])
    assert (type_names.number_of(first), type_names.outermost_name(first)) == (2, "S")
    call = "auto ns::S<1, 2>::run(int) const::{lambda()#1}::operator()<int>(int) const"
    assert type_names.closure_of(call) == second

import pytest

from made_links import CPU, grouped
from support import part


def origins(found):
    return sorted(" ".join(member.part.origin for member in group.members) for group in found)


@pytest.mark.parametrize(("variables", "wanted"), [("", ["a f", "b f"]), ("v", ["a b f"])])
def test_functions_are_copied_into_groups_and_variables_join_them(variables, wanted):
    users = [part(name, name.upper(), needs="f", target=CPU) for name in "ab"]
    assert (
        origins(grouped(*users, part("f", defines="f", variables=variables, target=CPU))) == wanted
    )


@pytest.mark.parametrize(("size", "count"), [(1, 2), (40_000, 1)])
def test_much_shared_code_is_not_copied_where_the_run_time_compiles_each_copy(size, count):
    users = [part(f"user{n}", f"K{n}", needs="f") for n in range(40)]
    assert len(grouped(*users, part("f" * size, defines="f"))) == count

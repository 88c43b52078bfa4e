from sycl_tool.link.resolve import host_symbols_to_force, resolve

from made_links import CPU, chosen
from support import part


def test_a_strong_definition_wins_and_a_spare_member_lends_only_what_is_missing():
    taken = [part("k", "K", needs="f g"), part("weak", weak="f"), part("strong", defines="f")]
    (found,) = resolve(chosen(taken, [part("other", defines="f"), part("lender", defines="g")]), [])
    assert [found.definitions[name].origin for name in "fg"] == ["strong", "lender"]
    assert host_symbols_to_force([found], ()) == []


def test_a_lender_with_variables_comes_in_whole():
    found = resolve(
        chosen([part("k", "K", needs="f")], [part("lender", defines="f", variables="v")]), []
    )
    assert host_symbols_to_force(found, ()) == ["lender"]


def test_a_part_for_another_target_stays_if_it_is_all_that_a_kernel_has():
    taken = [part("a", "A"), part("a", "A", target=CPU), part("b", "B", target=CPU)]
    found = resolve(chosen(taken), ["spir64"])
    assert [[root.origin for root in one.roots] for one in found] == [["a"], ["b"]]

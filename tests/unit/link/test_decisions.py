"""Which parts are linked, in which groups, and what the audit refuses."""

from collections import Counter

import pytest

from sycl_tool.errors import SyclToolError
from sycl_tool.formats import elf, notes
from sycl_tool.formats.fat import Binary
from sycl_tool.formats.inputs import Input
from sycl_tool.formats.view import View
from sycl_tool.link import audit, groups, linkers, selection, shared_device_functions, sycl_images
from sycl_tool.link.device_options import Chooser
from sycl_tool.link.resolve import host_symbols_to_force, resolve
from sycl_tool.link.selection import Selection

from support import STORED, part, write

CPU = "spir64_x86_64"


def binary(held, *sections):
    view = View.of_bytes(
        elf.with_sections(elf.empty_object(), [elf.NewSection(s, b"") for s in sections])
    )
    made = Binary.open(Input(held.origin, None, view))
    vars(made).update(
        parts=[held], notes=[held.note] if held.note else [], host_definitions=[held.origin]
    )
    vars(made)["listed_device_symbols"] = set(held.defines)
    return made


def chosen(taken, spare=(), shared=()):
    return Selection(
        [*map(binary, taken)], [*map(binary, spare)], [*shared], {}, [], linkers.GNU_LD
    )


def grouped(*taken, spare=()):
    (resolution,) = resolve(chosen(taken, spare), [])
    return groups.split(resolution, Chooser([], [], str, bool), exports=False)


def origins(found):
    return sorted(" ".join(member.part.origin for member in group.members) for group in found)


def test_the_trace_chooses_members():
    write({"lib.a": ""})
    items = [Input("lib.a", name, View.of_file(str(STORED))) for name in ("used.o", "spare.o")]
    judged = selection._judge(None, "lib.a", items, Counter([("lib.a", "used.o")]))
    assert [(item.member, bool(entry)) for item, entry in judged] == [
        ("used.o", True),
        ("spare.o", False),
    ]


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


def test_an_images_key_follows_its_parts_and_options_alone():
    def keys(*parts):
        return [sycl_images._key("tools", group.options, group) for group in grouped(*parts)]

    first, second = part("a", "A", target=CPU), part("b", "B", target=CPU)
    assert keys(first, second)[0] == keys(first, part("edited", "B", target=CPU))[0]
    assert keys(first, second)[1] != keys(first, part("edited", "B", target=CPU))[1]
    assert keys(first) != keys(part("a", "A", target=CPU, note=notes.Note([], [["-g"]], {})))


def test_an_image_for_the_cpu_is_keyed_by_the_processor_that_links_it(monkeypatch):
    (group,) = grouped(part("a", "A", target=CPU))
    before = sycl_images._key("tools", [], group)
    monkeypatch.setattr("sycl_tool.toolchain.probe.processor", lambda: "flags: other")
    assert sycl_images._key("tools", [], group) != before


def written_at(name, place):
    return part(name, "_ZTS1K", note=notes.Note([], [], {notes.digest("_ZTS1K"): (place, "")}))


def test_stored_kernels_with_other_code_are_one_only_if_they_are_written_in_one_place():
    def held(name, place):
        return audit.Held(own := written_at(name, place), binary(own))

    audit.refuse_unless_inline("_ZTS1K", held("a", "header"), held("b", "header"))
    with pytest.raises(SyclToolError, match="named K, in a and in b"):
        audit.refuse_unless_inline("_ZTS1K", held("a", "here"), held("b", "there"))
    with pytest.raises(SyclToolError, match="named K, in a and in b"):
        audit.refuse_library_namesake("_ZTS1K", held("a", "here"), [held("b", "there").binary])


def test_an_undefined_function_is_named_with_its_user_and_its_other_target():
    user, other = part("k", "K", needs="_Z1fv"), part("f", defines="_Z1fv", target=CPU)
    with pytest.raises(
        SyclToolError, match=rf"defines f\(\) .* in k uses it. f has it for {CPU} only"
    ):
        audit.refuse_undefined(["_Z1fv"], [user], chosen([user], [other]))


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

import pytest

from sycl_tool.errors import SyclToolError
from sycl_tool.formats import elf, notes
from sycl_tool.formats.fat import Binary
from sycl_tool.link import audit

from made_links import CPU, binary, chosen, selected
from replay import STEPS
from support import part

WEAK = 2


def holding(held, weak=(), strong=()):
    made = Binary.at(STEPS / "gcc.o")
    kinds = ((weak, WEAK), (strong, elf.STB_GLOBAL))
    some = next(symbol for symbol in made.host_symbols if symbol.defined)
    symbols = [some._replace(name=n, binding=binding) for names, binding in kinds for n in names]
    vars(made).update(parts=[held], notes=[held.note] if held.note else [], host_symbols=symbols)
    return made


def test_local_kernel_names_whose_host_code_would_be_merged_are_refused():
    kernels = part("a", "_ZTSZ1fvE4Fill"), part("b", "_ZTSZ1gvE4Fill")
    audit.refuse_merged_host_code(selected(*map(holding, kernels)))
    with pytest.raises(SyclToolError, match="two different kernels"):
        audit.refuse_merged_host_code(
            selected(*(holding(k, ["_ZN4sycl1hI4FillEEv"]) for k in kernels))
        )


def test_a_free_function_kernel_that_a_library_also_has_must_be_inline():
    name = "_Z15__sycl_kernel_fv"
    kernel = part("a", name, note=notes.Note([], [], {notes.digest(name): ("", "")}))
    inline, only = holding(kernel, ["_Z1fv"]), holding(kernel, [], ["_Z1fv"])
    audit.refuse_library_namesake(name, audit.Held(kernel, inline), [holding(kernel)])
    with pytest.raises(SyclToolError, match="two different kernels"):
        audit.refuse_library_namesake(name, audit.Held(kernel, only), [holding(kernel)])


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

"""What the audit refuses in bare objects, in other languages and from a silent linker."""

from pathlib import Path

import pytest

from sycl_tool.errors import SyclToolError
from sycl_tool.formats import elf, fat, notes
from sycl_tool.formats.fat import Binary
from sycl_tool.formats.parts import Part
from sycl_tool.formats.symbols import DeviceSymbol, Linkage, Role
from sycl_tool.formats.target import Target
from sycl_tool.link import audit, device_side, linkers, omitted_kernels
from sycl_tool.link.groups import Group, Member
from sycl_tool.link.selection import Selection
from sycl_tool.link.sycl_images import GroupImage

from replay import STEPS
from support import archive, part

WEAK = 2


def holding(held, weak=(), strong=()):
    made = Binary.at(STEPS / "gcc.o")
    kinds = ((weak, WEAK), (strong, elf.STB_GLOBAL))
    some = next(symbol for symbol in made.host_symbols if symbol.defined)
    symbols = [some._replace(name=n, binding=binding) for names, binding in kinds for n in names]
    vars(made).update(parts=[held], notes=[held.note] if held.note else [], host_symbols=symbols)
    return made


def selected(*taken, shared=()):
    return Selection([*taken], [], [*shared], {}, [], linkers.GNU_LD)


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


def group_of(held):
    return Group(held.target, [Member(held, {})], held.target.name, [])


def test_a_device_variable_that_nothing_defines_is_refused():
    user = part("k", "K")
    user.symbols.append(DeviceSymbol("counter", Linkage.UNDEFINED, Role.VARIABLE))
    with pytest.raises(SyclToolError, match="nothing defines counter"):
        device_side._audited(group_of(user), GroupImage(Path("image"), []), {}, selected())


def test_a_kernel_that_an_image_lacks_is_an_error_unless_the_device_cannot_run_it(monkeypatch):
    group, image = group_of(part("k", "Absent", target="spir64_x86_64")), elf.empty_object()
    monkeypatch.setattr(omitted_kernels, "_unfit", lambda *_: ["Absent"])
    assert b"Absent" in omitted_kernels.accounted_for(None, group, image)
    monkeypatch.setattr(omitted_kernels, "_unfit", lambda *_: [])
    with pytest.raises(SyclToolError, match="though the device can run them"):
        omitted_kernels.accounted_for(None, group, image)


def test_device_code_of_another_language_is_refused(tools):
    hip = Part(Target("hip", "amdgcn-amd-amdhsa"), (STEPS / "device.bc").read_bytes(), "hip.o")
    Path("hip.o").write_bytes(fat.carrier([hip]))
    with pytest.raises(SyclToolError, match="holds hip device code"):
        tools.drive("hip.o -o app")


def test_a_linker_that_does_not_say_what_it_takes_is_refused(tools, run_time, monkeypatch):
    tools.drive("-fsycl -c launches.cpp")
    monkeypatch.setattr(linkers.Linker, "taken", lambda *_: [])
    with pytest.raises(SyclToolError, match="does not say which members it takes"):
        tools.drive(f"-u _Z5twicei {archive('libk.a', 'launches.o')} -o app")

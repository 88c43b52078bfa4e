"""Compares the two passes: which kernel each launch is, and whether its arguments arrive whole."""

from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import chain
from typing import NamedTuple, Protocol

from sycl_tool.compile.agreement import layout_check, pairing, type_names
from sycl_tool.compile.agreement.layout_check import Difference
from sycl_tool.compile.agreement.pairing import Launch, SameFile, Tie
from sycl_tool.compile.agreement.wording import Wording
from sycl_tool.dpcpp import names
from sycl_tool.dpcpp.integration import Integration
from sycl_tool.dpcpp.record_dump import Dump
from sycl_tool.dpcpp.slots import NO_KERNEL, Arrangement, Filling, Slots, kernel_names
from sycl_tool.formats.layouts import Type
from sycl_tool.reasons import Reason
from sycl_tool.toolchain.demangle import is_mangled

# What include/sycl_tool/marks.hpp puts in place of a kernel's name.
_DEVICE_GLOBAL = "__sycl_tool::device_global<"
_CONSTANT = "__sycl_tool::specialization_constant<"
_FREE_FUNCTION = "__sycl_tool::free_function<"
_SLOT = "__sycl_tool::(anonymous namespace)::slot<", ">::value"
_MARK = "__sycl_tool::(anonymous namespace)::mark<", ">::value"

# What to write into each slot, by its symbol.
Binding = dict[str, Filling]


class MoreFacts(Protocol):
    """Resolves ambiguous kernels and captured packs by running the compilers again."""

    def number_packs(self, objects: Sequence[Collection[Type]]) -> None: ...

    def break_ties(self, ties: Sequence[Tie]) -> dict[Launch, Launch]: ...


class Comparison(NamedTuple):
    code: Integration
    # One for each target.
    dumps: Sequence[Dump]
    wording: Wording
    same_file: SameFile
    more_facts: MoreFacts
    demangle: Callable[[Collection[str]], Mapping[str, str]]

    def of(self, slots: Slots) -> Binding | Reason:
        launches, asked = self._host_side(slots)
        kernels = self._device_side()
        self.more_facts.number_packs([dump.objects.values() for dump in self.dumps])
        paired, ties = pairing.pair(launches, kernels, self.same_file)
        paired |= self.more_facts.break_ties(ties)
        taken = set(paired.values())
        left = [kernel for kernel in kernels if kernel not in taken]
        lone = [one for one in launches if one not in paired and not _is_global(one)]
        if reason := self._unpaired(lone, left, ties) or self._unseen(left, asked, kernels):
            return reason
        return self._binding(slots, paired)

    def _host_side(self, slots: Slots) -> tuple[list[Launch], set[str]]:
        """Returns the host's launches, and the kernels that it queries but never launches.

        The queried kernels are given by their names, reduced with `type_names.outline`.
        """
        shown = self.demangle([*slots.positions, *(mark.symbol for mark in slots.marks)])
        named = {slot: _between(shown[slot], *_SLOT) for slot in slots.positions}
        # SYCL may pass one kernel along as several types, which are compared one by one later.
        launches = {}
        for mark in slots.marks:
            object_name = _between(shown[mark.symbol], *_MARK).removeprefix(named[mark.slot] + ", ")
            name, object_name = map(self._as_written, (named[mark.slot], object_name))
            line = mark.object.place.line if mark.object.place else 0
            launches[mark.slot] = Launch(
                mark.slot, name, object_name, mark.object, mark.stable_name, line
            )
        asked = (text for slot, text in named.items() if slot not in launches)
        return list(launches.values()), {type_names.outline(self._as_written(n)) for n in asked}

    def _device_side(self) -> list[Launch]:
        objects = self.dumps[-1].objects if self.dumps else {}
        lines = {kernel.name: kernel.place.line for kernel in self.code.kernels or ()}
        shown = self.demangle([*objects, *(found.mangled for found in objects.values())])
        found = []
        for key, held in objects.items():
            name, object_name = map(self._as_written, (shown[key], shown[held.mangled]))
            found.append(Launch(key, name, object_name, held, names.hashed(key), lines.get(key, 0)))
        return [one for one in found if one.key in lines or _is_global(one)]

    def _as_written(self, name: str) -> str:
        return type_names.with_spelled_types(name, lambda mangled: self.demangle([*mangled]))

    def _unpaired(
        self, lone: Sequence[Launch], left: Sequence[Launch], ties: Sequence[Tie]
    ) -> Reason | None:
        if not lone:
            return None
        if unread := [one for one in (*lone, *left) if is_mangled(one.name)]:
            place = self.wording.place_of(unread[0].object)
            return self.wording.unreadable_name(unread[0].name, place)
        launch = min(lone, key=lambda one: is_wrapper(one.name))
        if any(launch in tie.launches for tie in ties):
            return self.wording.look_alikes(launch)
        same_type = [k for k in left if k.object_outline == launch.object_outline]
        same_line = [k for k in left if k.line and k.line == launch.line]
        return self.wording.no_kernel(launch, renamed=next(iter(same_type + same_line), None))

    def _unseen(
        self, left: Sequence[Launch], asked: Collection[str], kernels: Sequence[Launch]
    ) -> Reason | None:
        """Returns a reason if a kernel or a device variable has escaped the layout check.

        `left` are the device's entries that matched nothing on the host, and `asked` are the
        kernels that the host queries without a launch that we saw.
        """
        for kernel in left:
            if kernel.outline in asked:
                return self.wording.unchecked(self.wording.place_of(kernel.object))
            if _is_global(kernel):
                return self.wording.unmatched_global(kernel)
        expected = {
            _DEVICE_GLOBAL: self.code.has_device_globals,
            _CONSTANT: self.code.has_specialization_constants,
        }
        for prefix, is_expected in expected.items():
            if is_expected and not any(kernel.name.startswith(prefix) for kernel in kernels):
                return self.wording.unchecked_globals()
        return None

    def _by_name_alone(self, asked: Collection[str]) -> Binding | Reason:
        """Returns the slot contents for free functions, and for kernels that are only asked for.

        Each slot gets only the kernel's name, by which the run time finds it in whichever file.
        """
        readings = {slot: kernel_names(slot) for slot in sorted(asked)}
        shown = self.demangle([*readings, *chain(*readings.values())]) if asked else {}
        binding = {}
        for slot, possible in readings.items():
            written = _between(shown[slot], *_SLOT)
            name = next((name for name in possible if shown[name] == written), "")
            if written.startswith(_FREE_FUNCTION):
                index = int(_between(written, _FREE_FUNCTION, ">"))
                name = self.code.final_name(self.code.free_functions[index])
            elif name and names.is_file_local(name):
                name = ""  # No other file can launch it.
            elif not name:
                return self.wording.unreadable_name(written, self.wording.whole_file)
            binding[slot] = Filling(NO_KERNEL._replace(name=name))
        return binding

    def _binding(self, slots: Slots, paired: Mapping[Launch, Launch]) -> Binding | Reason:
        described = {kernel.name: kernel for kernel in self.code.kernels or ()}
        by_slot = {launch.key: kernel for launch, kernel in paired.items()}
        named = self._by_name_alone(slots.positions.keys() - {mark.slot for mark in slots.marks})
        if isinstance(named, Reason):
            return named
        binding = dict.fromkeys(slots.positions, Filling(NO_KERNEL)) | named
        arrangements: dict[str, Arrangement | None] = {}
        for mark in (mark for mark in slots.marks if mark.slot in by_slot):
            kernel = by_slot[mark.slot]
            for dump in (dump for dump in self.dumps if kernel.key in dump.objects):
                device = dump.objects[kernel.key]
                is_kernel = not _is_global(kernel)
                outcome = layout_check.compare(
                    device, mark.object, dump.used, may_rearrange=is_kernel
                )
                if isinstance(outcome, Difference):
                    return self.wording.differs(outcome, kernel if is_kernel else None)
                if arrangements.setdefault(mark.slot, outcome) != outcome:
                    return self.wording.targets_differ(device)
            if kernel.key in described:
                final = described[kernel.key]._replace(name=self.code.final_name(kernel.key))
                binding[mark.slot] = Filling(final, arrangements[mark.slot])
        return binding


def is_wrapper(name: str) -> bool:
    """Says whether SYCL made this kernel around the user's. Messages prefer the user's own."""
    return name.startswith("sycl::_V1::detail::")


def _is_global(launch: Launch) -> bool:
    return launch.name.startswith((_DEVICE_GLOBAL, _CONSTANT))


def _between(text: str, start: str, end: str) -> str:
    return text.removeprefix(start).removesuffix(end).strip()

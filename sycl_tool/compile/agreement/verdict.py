"""Judges a host object: which kernel each launch is, and whether its arguments arrive whole."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sycl_tool.compile.agreement import layouts, pairing
from sycl_tool.compile.agreement.layouts import Difference
from sycl_tool.compile.agreement.pairing import Candidate
from sycl_tool.compile.agreement.reasons import Reason, Wording
from sycl_tool.dpcpp import keys, names
from sycl_tool.dpcpp.hooks import Hook
from sycl_tool.dpcpp.integration import Arrangement, Binding, Integration
from sycl_tool.dpcpp.launches import Launch, Launches
from sycl_tool.formats.layouts import Type


class DeviceView(NamedTuple):
    # Each kernel's object by its name, in the order that the device pass met them.
    objects: dict[str, Type]
    # The classes that its code reads, unless it calls functions in other files.
    used: set[str] | None
    globals: list[Type]


class Judge(NamedTuple):
    code: Integration
    views: Sequence[DeviceView]
    # Each kernel's name, demangled.
    shown: Mapping[str, str]
    wording: Wording
    gcc: bool
    hook: Hook

    def guess(self, last: Binding | None) -> Binding:
        """`last` was right for this file before, and stands if it has the same unnamed kernels."""
        spelled = self._spelled()
        unnamed = [kernel for kernel in self.code.kernels if kernel.name not in spelled]
        if last:
            is_known = self.shown.keys() >= {*last.keys.values(), *last.arrangements}
            if is_known and set(last.keys.values()) - spelled == {k.name for k in unnamed}:
                return last
        foreseen = keys.foreseen(((self.shown[k.name], k.size) for k in unnamed), gcc=self.gcc)
        return Binding({key: k.name for key, k in zip(foreseen, unnamed, strict=True)}, {})

    def needs_dpcpp(self) -> Reason | None:
        # A wrapper from SYCL's headers has the same reason as the kernel in it, and a worse place.
        kernels = sorted(self.code.kernels, key=lambda kernel: _is_wrapper(self.shown[kernel.name]))
        return next((self.wording.esimd(kernel) for kernel in kernels if kernel.esimd), None)

    def unchecked(self) -> Reason | None:
        """If no hook fits these headers, or the device pass's missed a kernel."""
        for kernel in self.code.kernels:
            if not self.hook or kernel.name not in self.views[-1].objects:
                return self.wording.unchecked(self.wording.place(kernel.place))
        return None

    def judge(self, launches: Launches) -> Binding | Reason:
        """The binding that this object should have been compiled with."""
        spelled = {names.hashed(self.code.final_name(name)): name for name in self._spelled()}
        named = {
            one.key: spelled[one.bound]
            for one in launches.made
            if one.bound in spelled and not one.is_keyed
        }
        # A name may be launched with several types, on its way through SYCL's overloads.
        unnamed = list({one.key: one for one in launches.made if one.key not in named}.values())
        free = [kernel for kernel in self._candidates() if kernel.name not in named.values()]
        paired = pairing.pair(unnamed, free, gcc=self.gcc)
        left = [kernel for kernel in free if kernel.name not in paired.values()]
        if lone := [launch for launch in unnamed if launch.key not in paired]:
            return self._unpaired(lone, left)
        if missed := self._missed_by_hook(launches, left):
            return self.wording.unchecked(self.wording.place_of(missed.object))
        for view in self.views:
            if difference := layouts.compare_globals(view.globals, launches.globals, view.used):
                return self.wording.global_differs(difference)
        arrangements = {}
        for launch in launches.made:
            name = named.get(launch.key) or paired[launch.key]
            outcome = self._compare(name, launch)
            if isinstance(outcome, Reason):
                return outcome
            if outcome:
                arrangements[name] = outcome
        return Binding(paired, arrangements)

    def _spelled(self) -> set[str]:
        return {kernel.name for kernel in self.code.kernels if kernel.spelling}

    def _candidates(self) -> list[Candidate]:
        objects = self.views[-1].objects if self.views else {}
        return [
            Candidate(name, self.shown[name], objects[name])
            for name in objects
            if name in self.shown
        ]

    def _unpaired(self, lone: Sequence[Launch], left: Sequence[Candidate]) -> Reason:
        launch = min(lone, key=lambda launch: _is_wrapper(launch.name))
        return self.wording.unpaired(launch, is_absent=not left)

    def _missed_by_hook(self, launches: Launches, left: Sequence[Candidate]) -> Candidate | None:
        """A kernel that the host names, and that no hook saw launched."""
        asked = {pairing.outline(name, self.gcc) for name in launches.only_asked}
        # A wrong guess has put other kernels' names into the object.
        guessed = {launch.bound for launch in launches.made}
        strings = () if self.code.has_free_functions else launches.named
        named = {name for name in strings if names.hashed(name) not in guessed}
        for kernel in left:
            is_named = self.code.final_name(kernel.name) in named
            if is_named or pairing.outline(kernel.shown, self.gcc) in asked:
                return kernel
        return None

    def _compare(self, name: str, launch: Launch) -> Arrangement | Reason | None:
        outcomes = []
        for view in self.views:
            if not (device := view.objects.get(name)):
                continue
            outcome = layouts.compare(
                device, launch.object, view.used, may_rearrange=self.hook.can_rearrange
            )
            if isinstance(outcome, Difference):
                return self.wording.differs(device, outcome, self.shown[name])
            outcomes.append(outcome)
        if len(set(outcomes)) > 1:
            return self.wording.targets_differ(self.views[-1].objects[name])
        return outcomes[0]


def _is_wrapper(shown: str) -> bool:
    return shown.startswith("sycl::_V1::detail::")

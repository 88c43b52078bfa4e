"""Matches each kernel launch in the host code to a kernel in the device code.

Compilers number lambdas differently, so equal names prove nothing. A launch and a
kernel match if their names are equal but for those numbers, and their lambdas are
written at the same places. Where one place holds several lambdas, as in a macro or the
expansion of a pack, they pair by the order of the syntax trees that both compilers
print.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from sycl_tool.compile.agreement import type_names
from sycl_tool.compile.agreement.members import counterparts
from sycl_tool.formats.layouts import Kind, Type


@dataclass(frozen=True, eq=False)
class Launch:
    """Describes a kernel and its function object, as one of the two compilers sees them."""

    # The device's mangled name for the kernel, or the symbol of the host's slot.
    key: str
    # The kernel's name and the name of its object's type are both demangled.
    name: str
    object_name: str
    object: Type
    # The hash of DPC++'s own name for the kernel, or 0 if another compiler saw this launch.
    stable_name: int = 0
    # Where the type of the object is written, or 0.
    line: int = 0

    @cached_property
    def outline(self) -> str:
        return type_names.outline(self.name)

    @cached_property
    def object_outline(self) -> str:
        is_name = self.object_name == self.name
        return self.outline if is_name else type_names.outline(self.object_name)


class Tie(NamedTuple):
    """Launches and kernels that neither their names nor their places tell apart."""

    launches: list[Launch]
    kernels: list[Launch]


class Pairing(NamedTuple):
    # From each launch to its kernel.
    paired: dict[Launch, Launch]
    ties: list[Tie]


# Says whether the device pass's path, and the host's, name one file.
SameFile = Callable[[str, str], bool]


def pair(launches: Sequence[Launch], kernels: Sequence[Launch], same_file: SameFile) -> Pairing:
    paired: dict[Launch, Launch] = {}
    ties: list[Tie] = []

    def take(name_of: Callable[[Launch], Hashable]) -> None:
        taken = {*paired, *paired.values()}
        for tie in ties:
            taken.update(tie.launches, tie.kernels)
        groups: dict[Hashable, Tie] = defaultdict(lambda: Tie([], []))
        for launch in launches:
            if launch not in taken:
                groups[name_of(launch)].launches.append(launch)
        for kernel in kernels:
            if kernel not in taken:
                groups[name_of(kernel)].kernels.append(kernel)
        for group in groups.values():
            found = _by_places(group, same_file)
            paired.update(found.paired)
            ties.extend(found.ties)

    take(lambda one: (one.outline, one.object_outline))
    # Inside a macro call of several lines, the compilers give __LINE__ different values.
    take(lambda one: (type_names.without_integers(one.name), one.object_outline))
    take(lambda one: one.outline)
    paired |= _by_written_names(launches, kernels, paired)
    return Pairing(paired, [tie for tie in ties if tie.launches[0] not in paired])


def _by_written_names(
    launches: Sequence[Launch], kernels: Sequence[Launch], paired: dict[Launch, Launch]
) -> dict[Launch, Launch]:
    """Pairs what is left by a name that the user wrote. That is enough, whatever the object is."""
    uses = Counter(one.outline for one in (*launches, *kernels))
    by_name = {}
    for kernel in set(kernels) - set(paired.values()):
        has_lambda = "@" in kernel.outline
        if not has_lambda and uses[kernel.outline] == 2:
            by_name[kernel.outline] = kernel
    found = {}
    for launch in launches:
        if launch not in paired and launch.outline in by_name:
            found[launch] = by_name[launch.outline]
    return found


def _by_places(group: Tie, same_file: SameFile) -> Pairing:
    index = _by_line(group.kernels) if group.launches else {}
    candidates = {}
    for launch in group.launches:
        lines = {0}
        for held in launch.object.reachable():
            if not held.name:
                lines.update(held.lines)
        near: dict[Launch, None] = {}
        for line in sorted(lines):
            near.update(dict.fromkeys(index.get(line, ())))
        fitting = [kernel for kernel in near if _same_places(kernel, launch, same_file)]
        candidates[launch] = _closest(launch, fitting)
    paired: dict[Launch, Launch] = {}
    # A lambda in another's list of captures fits both, until the outer one is taken.
    while certain := _certain(candidates):
        paired |= certain
        taken = set(certain.values())
        for launch in certain:
            del candidates[launch]
        for launch, fitting in candidates.items():
            candidates[launch] = [kernel for kernel in fitting if kernel not in taken]
    tied = defaultdict(list)
    for launch, fitting in candidates.items():
        tied[frozenset(fitting)].append(launch)
    claims = Counter(kernel for fitting in tied for kernel in fitting)
    ties = []
    for shared, theirs in tied.items():
        if not shared:
            continue
        ours = candidates[theirs[0]]
        by_name = {kernel.stable_name: kernel for kernel in ours}
        # A lambda that only one pass sees would shift DPC++'s names, and the sets would differ.
        if by_name.keys() == {launch.stable_name for launch in theirs}:
            paired |= {launch: by_name[launch.stable_name] for launch in theirs}
        else:
            is_apart = all(claims[kernel] == 1 for kernel in ours)
            ties.append(Tie(theirs, ours if is_apart else []))
    return Pairing(paired, ties)


def _certain(candidates: dict[Launch, list[Launch]]) -> dict[Launch, Launch]:
    only = {launch: fitting[0] for launch, fitting in candidates.items() if len(fitting) == 1}
    counts = Counter(only.values())
    return {launch: kernel for launch, kernel in only.items() if counts[kernel] == 1}


def _by_line(kernels: Sequence[Launch]) -> dict[int, list[Launch]]:
    """Indexes the kernels by source line, for finding a launch's candidates quickly.

    A kernel is listed under the opening lines of whichever of its lambdas the fewest
    kernels share, or under 0 if it has no lambda.
    """
    lambdas = {kernel: list(_held_lambdas(kernel.object)) for kernel in kernels}
    counts = Counter(found.place for held in lambdas.values() for found in held)
    index = defaultdict(list)
    for kernel, held in lambdas.items():
        rarest = min(held, key=lambda found: counts[found.place], default=None)
        for line in rarest.lines if rarest else [0]:
            index[line].append(kernel)
    return index


def _held_lambdas(device: Type) -> Iterator[Type]:
    if device.place:
        yield device
    for part in device.parts:
        yield from _held_lambdas(part.type)


def _closest(launch: Launch, kernels: list[Launch]) -> list[Launch]:
    """Narrows the candidate kernels to those that best match the launch's name and line.

    The compilers do not always agree on these, so a test that no kernel passes is skipped.
    """
    facts: tuple[Callable[[Launch], object], ...] = (
        lambda one: type_names.without_lambdas(one.name),
        lambda one: type_names.without_numbers(one.name),
        # Two classes in one function may have one name.
        lambda one: launch.object.name and one.line,
    )
    for fact in facts if len(kernels) > 1 else ():
        wanted = fact(launch)
        kernels = [kernel for kernel in kernels if fact(kernel) == wanted] or kernels
    return kernels


def _same_places(kernel: Launch, launch: Launch, same_file: SameFile) -> bool:
    both = _lambdas_of_both(kernel.object, launch.object, set())
    return all(_is_within(theirs, ours, same_file) for ours, theirs in both)


def _is_within(host: Type, device: Type, same_file: SameFile) -> bool:
    """Says whether the host's place for a lambda is in the head of the device's lambda.

    A clang host gives no column, and outside a template g++ gives the end of the capture
    list.
    """
    assert host.place and device.place
    start, (earliest, latest) = device.place, host.bounds or (host.place, host.place)
    if not earliest.column:
        is_there = earliest.line == start.line
    elif not device.head_end:
        is_there = earliest.line <= start.line and start[1:] <= latest[1:]
    else:
        is_there = start[1:] <= latest[1:] and earliest[1:] <= device.head_end[1:]
    return is_there and same_file(start.file, earliest.file)


def _lambdas_of_both(device: Type, host: Type, seen: set[Type]) -> Iterator[tuple[Type, Type]]:
    """Yields each lambda that both objects hold or point to, as each side describes it."""
    if device in seen or device.kind is not host.kind:
        return
    seen.add(device)
    if device.kind is not Kind.RECORD:
        if device.target and host.target:
            yield from _lambdas_of_both(device.target, host.target, seen)
        return
    if device.place and host.place:
        yield device, host
    for ours, theirs in counterparts(device, host):
        if theirs:
            yield from _lambdas_of_both(ours.type, theirs.type, seen)

"""Splits a target's parts into groups that can be linked apart, and cached apart."""

import zlib
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from sycl_tool.formats import bitcode
from sycl_tool.formats.parts import BITCODE, Part
from sycl_tool.formats.symbols import Linkage, Role
from sycl_tool.formats.target import JIT, Target
from sycl_tool.link.device_options import Chooser, Words
from sycl_tool.link.resolve import Resolution

# A link without code generation costs little more for this many parts than for one.
_FEW_PARTS = 16
# The run time compiles each group's copy of shared code. More than this is not copied.
_MOST_COPIED_BYTES = 32 << 10


class Member(NamedTuple):
    part: Part
    # New linkages: for kernels that another group holds, and definitions that lost to another.
    linkages: dict[str, int]

    @property
    def data(self) -> bytes:
        part = self.part
        if part.encoding != BITCODE or not (self.linkages or part.new_names):
            return part.data
        module = bitcode.Module(part.data)
        old_names = {new: old for old, new in part.new_names.items()}
        linkages = {old_names.get(name, name): value for name, value in self.linkages.items()}
        if part.is_apart:
            linkages |= dict.fromkeys(module.inline_code(), bitcode.INTERNAL)
        return module.edited(part.new_names, linkages)


class Group(NamedTuple):
    target: Target
    members: list[Member]
    # The target as DPC++ is told of it.
    name: str
    options: list[Words]


def split(resolution: Resolution, chooser: Chooser, *, exports: bool) -> list[Group]:
    """Returns the groups of one target.

    `exports` keeps functions that no kernel here calls, for other libraries' kernels.
    """
    owners: dict[str, Part] = {}
    for part in resolution.roots:
        for name in part.kernels:
            owners.setdefault(name, part)
    launchers = set(owners.values())
    roots = [
        p for p in resolution.roots if p in launchers or (exports and p.has_external_functions)
    ]
    reach = {root: resolution.reachable(root) for root in roots}
    options = {root: chooser.choose(resolution.target, reach[root]).options for root in roots}
    sets = _Sets()
    for root in roots:
        for part in reach[root]:
            for shared in _unique_things(part):
                sets.join(root, shared)
        if any(o[0] == "-fsycl-device-code-split=off" for o in options[root]):
            sets.join(root, "one image")
    if resolution.target.machine == JIT:
        # A power of two near the square root, which weighs a full link against one after an edit.
        buckets = 1 << ((len(roots) // _FEW_PARTS).bit_length() + 1) // 2
        for root in roots:
            called = reach[root][1:]
            for part in called if sum(len(p.data) for p in called) > _MOST_COPIED_BYTES else ():
                sets.join(root, part)
            # By name, so that an edit moves no part to another bucket.
            bucket = (
                zlib.crc32(min(root.kernels or root.defines).encode(errors="replace")) % buckets
            )
            sets.join(root, (bucket, *options[root]))
    together = defaultdict(list)
    for root in roots:
        together[sets.find(root)].append(root)
    return [
        _group(resolution, {p for root in own for p in reach[root]}, set(own), owners, chooser)
        for own in together.values()
    ]


def of_functions(resolution: Resolution, parts: Iterable[Part], chooser: Chooser) -> Group:
    """Returns a group of these parts' functions, without their kernels."""
    return _group(resolution, set(parts), set(), {}, chooser)


def _group(
    resolution: Resolution,
    reached: set[Part],
    own: set[Part],
    owners: dict[str, Part],
    chooser: Chooser,
) -> Group:
    """Returns the group that holds the kernels of the `own` parts, and the functions of all
    `reached` ones.
    """
    parts = sorted(reached, key=resolution.rank.__getitem__)
    members = []
    for part in parts:
        linkages = {
            name: bitcode.WEAK
            for name, symbol in part.defines.items()
            if symbol.binding is Linkage.STRONG and resolution.definitions[name] is not part
        }
        elsewhere = (name for name in part.kernels if part not in own or owners[name] not in own)
        members.append(Member(part, linkages | dict.fromkeys(elsewhere, bitcode.DISCARDABLE)))
    return Group(resolution.target, members, *chooser.choose(resolution.target, parts))


def _unique_things(part: Part) -> Iterable[object]:
    """Yields a key for each thing in the part that must exist only once in a program.

    These are its variables, its virtual functions, and the part itself if it cannot be
    copied. Plain functions may be copied into every group that calls them.
    """
    if part.has_state or part.encoding != BITCODE:
        yield part
    # The run time links a kernel with every image that has virtual functions.
    if any(symbol.name.startswith("_ZTV") for symbol in part.symbols):
        yield "virtual functions"
    yield from (name for name, symbol in part.defines.items() if symbol.role is Role.VARIABLE)


class _Sets:
    """Disjoint sets, also known as union-find."""

    def __init__(self) -> None:
        self._parents: dict[object, object] = {}

    def find(self, item: object) -> object:
        while (parent := self._parents.get(item, item)) != item:
            self._parents[item] = self._parents.get(parent, parent)
            item = parent
        return item

    def join(self, first: object, second: object) -> None:
        self._parents[self.find(first)] = self.find(second)

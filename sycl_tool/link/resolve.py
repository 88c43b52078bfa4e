"""Chooses, for each target, the device parts to link and the definition of each device symbol."""

import os
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field

from sycl_tool.dpcpp import names
from sycl_tool.formats.elf import ET_REL
from sycl_tool.formats.fat import Binary
from sycl_tool.formats.parts import Part
from sycl_tool.formats.symbols import Linkage
from sycl_tool.formats.target import SYCL, Target
from sycl_tool.link.selection import Selection


@dataclass
class Resolution:
    target: Target
    # The parts of the objects that the host link takes, as opposed to those they call into.
    roots: list[Part]
    # Parts of members that the host link passed by, in the order that they were needed.
    added: dict[Part, Binary] = field(default_factory=dict)
    definitions: dict[str, Part] = field(default_factory=dict)
    # Every part that may be linked. An earlier one wins over a later one.
    rank: dict[Part, int] = field(default_factory=dict)

    def providers(self, part: Part) -> Iterator[Part]:
        """Yields the parts that define what this one uses, or override what it defines weakly."""
        for name in (*part.needs, *part.out_of_line):
            if self.definitions.get(name, part) is not part:
                yield self.definitions[name]

    def reachable(self, root: Part) -> list[Part]:
        found, seen = [root], {root}
        for part in found:
            fresh = [p for p in dict.fromkeys(self.providers(part)) if p not in seen]
            seen.update(fresh)
            found += fresh
        return found

    def admit(self, part: Part, *, may_override: bool) -> None:
        self.rank[part] = len(self.rank)
        for name, symbol in part.defines.items():
            held = self.definitions.setdefault(name, part).defines[name]
            if (
                may_override
                and symbol.binding is Linkage.STRONG
                and held.binding is not Linkage.STRONG
            ):
                self.definitions[name] = part


def resolve(selection: Selection, asked: Sequence[str]) -> list[Resolution]:
    """Returns one resolution for each target.

    `asked` are the link's SYCL targets. With none, every target that a part has is linked.
    """
    parts = [part for binary in selection.taken for part in binary.parts]
    roots: dict[Target, list[Part]] = defaultdict(list)
    for part in _roots([part for part in parts if not part.prelinked], asked):
        roots[part.target].append(part)
    return [_resolve(Resolution(target, found), selection) for target, found in roots.items()]


def _roots(parts: Sequence[Part], asked: Sequence[str]) -> Iterator[Part]:
    def is_asked(part: Part) -> bool:
        return part.target.language != SYCL or not asked or any(map(part.target.answers_to, asked))

    covered: set[str] = set()
    for part in filter(is_asked, parts):
        covered.update(part.defines)
    # A part for another target stays in if it is all that a kernel or function has.
    return (p for p in parts if p.defines and (is_asked(p) or not covered.issuperset(_own(p))))


def _own(part: Part) -> list[str]:
    return part.kernels or part.out_of_line


def _resolve(resolution: Resolution, selection: Selection) -> Resolution:
    target = resolution.target
    holders = {}
    for binary in selection.taken:
        holders.update({part: binary for part in binary.parts if part.target == target})
    for part in holders:
        resolution.admit(part, may_override=True)
    lenders = selection.shared + selection.spare
    spare: dict[str, list[tuple[Part, Binary]]] | None = None
    queue = list(resolution.roots)
    seen = set(queue)
    for part in queue:
        for name in part.needs:
            # Skipping built-ins spares most links the reading of members that they do not take.
            if name in resolution.definitions or names.is_built_in(name):
                continue
            spare = _index(lenders, target) if spare is None else spare
            if name in spare:
                # As a host linker would: the next archive that has it, else an earlier one.
                here = _place(selection, holders[part])
                found, holder = min(spare[name], key=lambda c: _distance(selection, c[1], here))
                holders[found] = resolution.added[found] = holder
                resolution.admit(found, may_override=False)
        fresh = [p for p in dict.fromkeys(resolution.providers(part)) if p not in seen]
        seen.update(fresh)
        queue += fresh
    return resolution


def _place(selection: Selection, binary: Binary) -> int:
    return selection.order.get(os.path.realpath(binary.input.path), len(selection.order))


def _distance(selection: Selection, lender: Binary, here: int) -> tuple[bool, int]:
    place = _place(selection, lender)
    # A shared library serves the archives after it too.
    return place < here and lender not in selection.shared, place


def _index(spare: Sequence[Binary], target: Target) -> dict[str, list[tuple[Part, Binary]]]:
    found = defaultdict(list)
    for binary in spare:
        for part in binary.parts:
            for name in part.defines if part.target == target else ():
                found[name].append((part, binary))
    return found


def host_symbols_to_force(resolutions: Sequence[Resolution], whole: Container[Binary]) -> list[str]:
    """Returns one symbol for each archive member that the host link must also take.

    Such a member's host code registers its device variables.
    """
    symbols: list[str] = []
    for resolution in resolutions:
        for part, holder in resolution.added.items():
            needs_host_code = holder in whole or part.has_state or part.target.language != SYCL
            if holder.elf.type == ET_REL and needs_host_code:
                symbols += holder.host_definitions[:1]
    return list(dict.fromkeys(symbols))

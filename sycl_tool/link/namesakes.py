"""Decides by their code whether kernels of one name are one kernel, and names them accordingly.

Where the code differs, all but one get a tag in their name. In a library every kernel does, since
its link cannot know what the library will be loaded beside.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import product

from sycl_tool import disk_cache
from sycl_tool.formats import fingerprint, kernel_tags
from sycl_tool.formats.fat import Binary
from sycl_tool.formats.finished_images import kernel_strings, listed_kernels, tagged_kernels
from sycl_tool.formats.inputs import reading
from sycl_tool.formats.kernel_table import Table
from sycl_tool.formats.parts import BITCODE, Part
from sycl_tool.formats.target import Target
from sycl_tool.link import audit
from sycl_tool.link.resolve import Resolution, resolve
from sycl_tool.link.selection import Selection


@dataclass(eq=False)
class Source:
    """What one source file has put into an object."""

    binary: Binary
    # One for each target.
    parts: list[Part]
    # None for an object of bare DPC++ or an earlier release, whose host code holds the names.
    table: Table | None
    new_names: dict[str, str] = field(default_factory=dict)
    # The sources that have other code for one of its kernels, and whose launches could win.
    rivals: list["Source"] = field(default_factory=list)

    @property
    def options(self) -> object:
        return self.parts[0].note and self.parts[0].note.link_options

    @property
    def held(self) -> audit.Held:
        return audit.Held(self.parts[0], self.binary)

    def can_rename(self, kernel: str) -> bool:
        is_open = all(part.encoding == BITCODE and not part.prelinked for part in self.parts)
        return is_open and self.table is not None and kernel in self.table.names.values()


_Holders = dict[str, list[Source]]


def settle(selection: Selection, store: disk_cache.Cache, *, is_library: bool) -> list[Source]:
    """Returns the link's sources, each with the names that its kernels get."""
    sources = [source for binary in selection.taken for source in _sources_of(binary)]
    holders, prelinked = _holders(sources)
    shared = {name for name, own in holders.items() if len(own) > 1 or name in prelinked}
    code = _Fingerprints(store, shared)
    tags = _Tags(selection)
    in_libraries: set[str] = set()
    for library in selection.shared:
        in_libraries |= listed_kernels(library) - tagged_kernels(library)
    asked_plainly = _asked_by_host_code(sources)
    elsewhere = {name: binary for name, binary in asked_plainly.items() if name not in holders}
    sealed = dict.fromkeys(source.binary for own in prelinked.values() for source in own)
    audit.refuse_lost_queries(elsewhere, [*selection.shared, *sealed])
    for name, own in holders.items():
        fixed = [source for source in own if not source.can_rename(name)]
        identities = code.of(name, own)
        _meet_prelinked(name, own, prelinked.get(name, []), code)
        for source in fixed[1:]:
            if identities[source] != identities[fixed[0]]:
                audit.refuse_unless_inline(name, fixed[0].held, source.held)
        if fixed:
            audit.refuse_library_namesake(name, fixed[0].held, selection.shared)
        usual = identities[fixed[0]] if fixed else Counter(identities.values()).most_common(1)[0][0]
        is_private = name in in_libraries or (is_library and name not in asked_plainly)
        firsts = {identity: source for source, identity in reversed(identities.items())}
        for source in (source for source in own if source not in fixed):
            differs = identities[source] != usual
            source.rivals += [firsts[usual]] if differs else []
            if differs or is_private:
                digest = tags.of(firsts[identities[source]])
                source.new_names[name] = kernel_tags.for_link(name, digest)
    _redirect_queries(sources, holders)
    return sources


def renamed(selection: Selection, sources: Sequence[Source]) -> Selection:
    """Returns the selection with the new names in its parts."""
    changed = {}
    for source in sources:
        for part in source.parts if source.new_names else ():
            changed[part] = replace(part, new_names=source.new_names, is_apart=bool(source.rivals))
    taken = [b.with_parts([changed.get(part, part) for part in b.parts]) for b in selection.taken]
    return selection._replace(taken=taken) if changed else selection


def _sources_of(binary: Binary) -> Iterator[Source]:
    parts = binary.sycl_parts
    for note in binary.notes:
        with reading(binary.label):
            table = Table.of(binary.elf, note)
        yield Source(binary, [part for part in parts if part.note is note], table)
    yield from (Source(binary, [part], None) for part in parts if not part.note)


def _holders(sources: Sequence[Source]) -> tuple[_Holders, _Holders]:
    """Returns the sources of each kernel, and apart from them those where a prelink tagged it."""
    holders: _Holders = defaultdict(list)
    prelinked: _Holders = defaultdict(list)
    for source in sources:
        kernels = dict.fromkeys(name for part in source.parts for name in part.kernels)
        is_prelinked = any(part.prelinked for part in source.parts)
        tagged = tagged_kernels(source.binary) if is_prelinked else set()
        for name in kernels:
            (prelinked if name in tagged else holders)[name].append(source)
    return holders, prelinked


def _meet_prelinked(
    name: str, own: Sequence[Source], prelinked: Sequence[Source], code: "_Fingerprints"
) -> None:
    """A prelinked kernel has a name of its own, but offers the linker its inline launches."""
    for source, other in product(own, prelinked):
        if source.table and len(set(code.of(name, [source, other]).values())) > 1:
            source.rivals.append(other)


def _asked_by_host_code(sources: Sequence[Source]) -> dict[str, Binary]:
    """Returns the names that are written into host code, where no link can change them."""
    closed = {source.binary: set[str]() for source in sources if not source.table}
    for source in sources:
        if source.table and source.binary in closed:  # A partial link has joined both kinds.
            closed[source.binary].update(map(kernel_tags.as_compiled, source.table.names.values()))
    asked = {}
    for binary, in_tables in closed.items():
        for name in kernel_strings(binary.elf):
            if kernel_tags.as_compiled(name) not in in_tables:
                asked[name] = binary
    return asked


def _redirect_queries(sources: Sequence[Source], holders: _Holders) -> None:
    """Gives a file that only asks for a kernel the name under which this link has it."""
    for source in sources:
        for name in source.table.names.values() if source.table else ():
            own = holders.get(name, [])
            if own and source not in own and all(name in other.new_names for other in own):
                source.new_names[name] = own[0].new_names[name]


class _Fingerprints:
    def __init__(self, store: disk_cache.Cache, shared: set[str]) -> None:
        self._store = store
        self._shared = shared
        self._known: dict[str, dict[str, str]] = {}

    def of(self, name: str, sources: Sequence[Source]) -> dict[Source, object]:
        """Returns for each source a value that is equal only where the kernel's code is."""
        parts = [{p.target: p for p in source.parts if name in p.defines} for source in sources]
        common: list[Target] = sorted(set(parts[0]).intersection(*parts))
        digests = [tuple(own[target].digest for target in common or own) for own in parts]
        if len(set(digests)) == 1 or not common:
            return dict(zip(sources, digests, strict=True))
        found = [tuple(self._in(own[target])[name] for target in common) for own in parts]
        return dict(zip(sources, found, strict=True))

    def _in(self, part: Part) -> dict[str, str]:
        if part.digest not in self._known:
            names = [name for name in part.kernels if name in self._shared]
            compute = partial(fingerprint.of_kernels, part.data, names)
            if part.encoding != BITCODE:
                compute = partial(dict.fromkeys, names, part.digest)
            with reading(part.origin):
                key = disk_cache.key("fingerprints", part.digest, names)
                self._known[part.digest] = self._store.remember(key, compute)
        return self._known[part.digest]


class _Tags:
    def __init__(self, selection: Selection) -> None:
        self._selection = selection
        self._known: dict[Source, str] = {}

    def of(self, source: Source) -> str:
        """Returns a digest of a source's device code, and of all that this calls in other files."""
        if source not in self._known:
            reached = []
            for part in source.parts:
                if resolution := self._resolutions.get(part.target):
                    reached += [other.digest for other in resolution.reachable(part)]
            self._known[source] = disk_cache.key(reached)
        return self._known[source]

    @cached_property
    def _resolutions(self) -> dict[Target, Resolution]:
        return {found.target: found for found in resolve(self._selection, ())}

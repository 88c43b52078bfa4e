"""Learns which objects a link takes, by running it. We never imitate a linker's search."""

import os
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from sycl_tool import process
from sycl_tool.errors import SyclToolError
from sycl_tool.formats import archive, depfile, elf, finished_images, inputs
from sycl_tool.formats.fat import Binary
from sycl_tool.formats.inputs import Input
from sycl_tool.formats.view import View
from sycl_tool.link import linkers, runtime_libraries
from sycl_tool.link.host_side import HostLink
from sycl_tool.link.linkers import Entry, Linker
from sycl_tool.link.plain_link import likely_inputs, may_hold_device_code
from sycl_tool.toolchain import hints, probe

# The device images and the run time are still missing, and the output is thrown away.
_FORGIVING = "-Wl,--unresolved-symbols=ignore-all,--noinhibit-exec,--no-gc-sections,-S"


class Selection(NamedTuple):
    # Objects with device code that the host link takes, in its order.
    taken: list[Binary]
    # Members with device code that it passes by.
    spare: list[Binary]
    # Shared libraries with SYCL code.
    shared: list[Binary]
    # Every input, by its real path, in the order of the command.
    order: dict[str, int]
    # Every input, by the path at which the linker found it.
    read: list[str]
    linker: Linker


class _Taken(NamedTuple):
    entry: Entry
    binary: Binary


class _Trial(NamedTuple):
    linker: Linker
    read: list[str]
    entries: list[Entry]


def select(link: HostLink) -> Selection:
    named = [option.value for option in link.command.inputs]
    for path in named:
        if os.path.isdir(path):
            next(inputs.open_inputs(path))
    only_objects = all(_starts_with(path, elf.MAGIC) for path in named)
    searches = link.command.has("-l", "-Wl,", "-Xlinker", "-T") or not only_objects
    linker, read, entries = _probe(link) if searches else _Trial(link.linker, [], [])
    link, is_silent = link._replace(linker=linker), searches and not entries
    paths = {os.path.realpath(path): path for path in reversed([*read, *named])}
    order = {real: index for index, real in enumerate(reversed(paths))}
    if "--start-lib" not in link.command.linker_words():
        entries += [Entry(os.path.realpath(path), None) for path in named]
    counts = Counter(entries)
    taken, spare, shared = [], [], []
    for real in filter(may_hold_device_code, order):
        items = list(inputs.open_inputs(paths[real]))
        if items and items[0].member is None and _is_sycl_library(items[0]):
            shared.append(Binary.open(items[0]))
        for item, entry in _judge(link, real, items, counts):
            binary = Binary.open(item._replace(alias=link.labels.get(item.path, "")))
            if entry:
                taken.append(_Taken(entry, binary))
            elif item.member is not None:
                spare.append(binary)
    if is_silent and spare:
        raise SyclToolError(
            f"the linker does not say which members it takes from {spare[0].input.path}, so their "
            "kernels could be lost. If the linker is a wrapper script, let it pass on all that it "
            "prints. Or name another with -fuse-ld=bfd."
        )
    return Selection(
        _in_link_order(taken, counts), spare, shared, order, list(paths.values()), linker
    )


def _in_link_order(taken: Sequence[_Taken], entries: Iterable[Entry]) -> list[Binary]:
    """Sorts the objects as the linker took them, and keeps a file that is listed twice only once.

    A thin archive's member may also be named as a file. Then it counts as the member.
    """
    rank = {entry: index for index, entry in enumerate(entries)}
    members_last = sorted(taken, key=lambda one: one.binary.input.member is not None)
    last = {one.entry: one.binary for one in members_last}
    kept = (one for one in taken if one.entry.member is not None or last[one.entry] is one.binary)
    return [one.binary for one in sorted(kept, key=lambda one: rank[one.entry])]


def _probe(link: HostLink, *, can_list: bool = True) -> _Trial:
    folder = link.workspace.folder("probe")
    listing, link_map = folder / "inputs", folder / "map"
    options = ["--trace", "--trace", f"--dependency-file={listing}" if can_list else "--verbose"]
    if link.command.linker_value("Map") or link.linker.needs_map:
        options.append(f"-Map={link_map}")
    result = _run(link, folder, options)
    if can_list and result.code and linkers.refuses_listing(result.messages):
        return _probe(link, can_list=False)
    if (linker := linkers.behind(result.output, link.linker)) is not link.linker:
        return _probe(link._replace(linker=linker))
    listed = depfile.linker_inputs(_text(listing))
    if not can_list:
        listed = linkers.opened(result.output + result.messages)
    entries = linker.taken(result.output, _text(link_map))
    if not linker.tells_optimized_members:
        entries += _optimized_members(folder / "output", listed)
    if result.code:
        # A damaged input is better named by us; any other failure, by the real link.
        for path in filter(may_hold_device_code, likely_inputs(link.command)):
            for item in filter(inputs.is_offload_object, inputs.open_inputs(path)):
                Binary.open(item)
        if not listed:
            hints.relay(result._replace(stdout=b""))
    return _Trial(linker, [*listed, *(path for path, _ in entries)], entries)


def _optimized_members(output: Path, read: Iterable[str]) -> Iterator[Entry]:
    """Yields the members that went through link-time optimization, which only their kernels' names
    in the output reveal.
    """
    if not output.exists():
        return
    launched = cache(lambda: finished_images.kernel_strings(Binary.at(output).elf))
    for path in filter(may_hold_device_code, read):
        for item in filter(inputs.is_offload_object, inputs.open_inputs(path)):
            member = Binary.open(item)
            kernels = (name for part in member.parts for name in part.kernels)
            if member.elf.mentions(".gnu.lto_") and not launched().isdisjoint(kernels):
                yield Entry(os.path.realpath(path), item.member)


def _run(link: HostLink, folder: Path, options: Sequence[str]) -> process.Result:
    passed = [word for option in options for word in ("-Xlinker", option)]
    if link.makes_program:
        passed.append("-no-pie")
    if link.relocatable and not link.linker.can_map_partial_link:
        # A bare static program takes the same members.
        link = link._replace(command=link.command.without("-r"))
        passed.append("-static")
    if link.is_trial_quick and link.linker.tells_optimized_members:
        passed += _without_optimizing(link, folder)
    with suppress(SyclToolError):  # A link may need no DPC++.
        if link.linker.looks_ahead and not link.relocatable and not link.static:
            passed += runtime_libraries.for_sycl(link, [])
        passed += runtime_libraries.last_resort(link.workspace.dpcpp)
    return link.run([_FORGIVING, *passed], folder / "output", launcher=False)


def _without_optimizing(link: HostLink, folder: Path) -> list[str]:
    """A linker has chosen its members before it hands them to link-time optimization."""
    workspace = link.workspace
    if probe.takes_clang_options(workspace.compiler.words, workspace.cache):
        is_lto = any(option.words[0].startswith("-flto") for option in link.command.options)
        return ["-O0"] if is_lto else []
    # GCC's plugin runs this program, which then returns no objects.
    (folder / "lto-wrapper").symlink_to(shutil.which("true", path=os.defpath) or "true")
    return [f"-B{folder}/"]


def _text(path: Path) -> str:
    return os.fsdecode(path.read_bytes()) if path.exists() else ""


def _judge(
    link: HostLink, real: str, items: Sequence[Input], counts: Counter[Entry]
) -> Iterator[tuple[Input, Entry | None]]:
    """Yields each object with device code, with its entry in the linker's trace.

    The entry is None if the linker did not take the object.
    """
    by_name = defaultdict(list)
    for item in items:
        by_name[item.member].append(item)
    thin = _starts_with(real, archive.THIN_MAGIC)
    in_trace = [entry for entry in counts if entry.path == real] if thin else []
    for member, namesakes in by_name.items():
        offloading = [item for item in namesakes if inputs.is_offload_object(item)]
        if not offloading:
            continue
        entry = Entry(real, member)
        is_own_file = thin and namesakes[0].view.start == 0
        if is_own_file and member and entry not in counts:
            file = os.path.realpath(os.path.join(os.path.dirname(namesakes[0].path), member))
            aliases = (e for e in in_trace if e.member and os.path.realpath(e.member) == file)
            entry = next(aliases, Entry(file, None))
        taken = namesakes if counts[entry] else []
        if 0 < counts[entry] < len(namesakes):
            taken = _tell_apart(link, namesakes, counts[entry])
        yield from ((item, entry if item in taken else None) for item in offloading)


def _tell_apart(link: HostLink, namesakes: Sequence[Input], count: int) -> list[Input]:
    """Returns which of several members of one name the linker took.

    It asks where a symbol of each one came from.
    """
    defined = [set(_defined_by(item)) for item in namesakes]
    shared = Counter(name for names in defined for name in names)
    telling = [min((n for n in names if shared[n] == 1), default="") for names in defined]
    folder = link.workspace.folder("probe")
    options = [f"--trace-symbol={name}" for name in telling if name]
    result = _run(link, folder, [*options, "--no-demangle", f"-Map={folder}/map"])
    found = link.linker.definitions(result.output + result.messages, _text(folder / "map"))
    pairs = list(zip(namesakes, telling, strict=True))
    taken = [item for item, name in pairs if (item.member, name) in found]
    # Of members that define the same symbols, a linker takes the first.
    return taken + [item for item, name in pairs if not name][: max(0, count - len(taken))]


def _defined_by(item: Input) -> Iterable[str]:
    return Binary.open(item).host_definitions if item.view.head(4) == elf.MAGIC else ()


def _starts_with(path: str, magic: bytes) -> bool:
    return os.path.isfile(path) and View.of_file(path).head(len(magic)) == magic


def _is_sycl_library(item: Input) -> bool:
    head = item.view.head(18)
    is_shared = int.from_bytes(head[16:], "little") == elf.ET_DYN
    if not head.startswith(elf.MAGIC + b"\x02\x01") or not is_shared:
        return False
    with inputs.reading(item.label):
        return elf.Elf(item.view).mentions(inputs.SYMBOLS_SECTION, inputs.NOTES_SECTION)

"""Finishes a host object: fills its slots, and strips the debug information we added."""

import os
import re
from contextlib import suppress
from pathlib import Path

from sycl_tool import files
from sycl_tool.cmdline.command import Stage
from sycl_tool.compile.agreement import lambda_symbols
from sycl_tool.compile.agreement.verdict import Binding
from sycl_tool.compile.passes import debug
from sycl_tool.compile.passes.host import HostObject
from sycl_tool.dpcpp import slots
from sycl_tool.errors import FormatError, OwnLimitError
from sycl_tool.formats import dwarf_types, elf
from sycl_tool.formats.elf import Elf
from sycl_tool.formats.view import View
from sycl_tool.toolchain import binutils

_LTO_OPTIONS = ".gnu.lto_.opts"
_DEBUG_DIRECTIVE = re.compile(r"^\t(\.loc\b|\.file[ \t]+\d|#DEBUG_).*\n", re.MULTILINE)
_DEBUG_SECTION = re.compile(
    r"^\t\.section\t\.debug_.*\n(?:(?!\t\.(?:section|text|data|bss|ident)\b).*\n)*", re.MULTILINE
)


def bind(host: HostObject, binding: Binding) -> None:
    """Writes each kernel's name and arguments into its slot, changing `host.data`.

    It also strips the debug information that the user did not ask for.
    """
    if not (host.data and host.is_compared):
        return
    is_lto = host.uses_lto
    if host.run.is_stripped and debug.is_split(host.host_pass.scan.run):
        # g++ writes this file even with nothing to put in it, and a build system may expect it.
        files.write(host.unit.sibling(".dwo"), elf.empty_object())
    if binding:
        # Two objects may share a table's symbol only if their tables are the same.
        content = "" if is_lto else f"_{slots.table_digest(binding)}"
        host.table = host.host_pass.table_symbol + content
        host.entries = slots.entry_offsets(binding, lto=is_lto)
    try:
        if host.unit.stage is Stage.ASSEMBLY:
            host.data = _bound_assembly(host, binding)
        elif is_lto:
            host.data = _bound_for_lto(host, binding)
        else:
            host.data = _bound_object(host, binding)
    except FormatError as error:
        raise OwnLimitError(f"the kernels cannot be added to its host object ({error})") from None


def _bound_object(host: HostObject, binding: Binding) -> bytes:
    data = slots.fill_object(host.data, host.slots, binding) if binding else host.data
    options = ["--strip-debug", "--keep-file-symbols"] if host.run.is_stripped else []
    facts = host.passes.host_facts
    suffix = host.kind.symbol_suffix(facts.gcc_version)
    renamed = {name: f"{name}.{suffix}" for name in _private_symbols(host, binding)}
    if binding:
        renamed[slots.PLACEHOLDER] = host.table
        options.append(f"--weaken-symbol={host.table}")  # A link may override it.
    if renamed:
        pairs = host.workspace.folder("symbols") / "renamed"
        pairs.write_bytes(os.fsencode("".join(f"{old} {new}\n" for old, new in renamed.items())))
        options.append(f"--redefine-syms={pairs}")
    # objcopy would spoil clang's table of symbols whose addresses matter.
    return _objcopy(host, data, [*options, "-R", ".llvm_addrsig"]) if options else data


def _private_symbols(host: HostObject, binding: Binding) -> list[str]:
    listed = host.elf.symbols()
    private = lambda_symbols.of_lambdas(listed)
    has_left = host.kind is not host.passes.host_facts.kind
    if has_left or any(filling.arrangement for filling in binding.values()):
        # Other objects may lay out this one's lambdas differently.
        with suppress(FormatError):  # The file has been reported as unchecked.
            inline = lambda_symbols.inline_functions(listed).difference(private)
            described = dwarf_types.signatures(host.elf, host.split_debug, inline)
            private += lambda_symbols.that_return_lambdas(described)
    return list(dict.fromkeys(private))


def _bound_assembly(host: HostObject, binding: Binding) -> bytes:
    text = os.fsdecode(host.data)
    if host.run.is_stripped:
        text = _DEBUG_SECTION.sub("", _DEBUG_DIRECTIVE.sub("", text))
    if binding:
        text = slots.fill_assembly(text, host.table, binding)
    return os.fsencode(text)


def _bound_for_lto(host: HostObject, binding: Binding) -> bytes:
    """Returns an LTO object joined with a second one that defines the table of kernels.

    The join is a partial link, which leaves both unoptimized.
    """
    workspace, data = host.workspace, host.data
    if host.run.is_stripped:
        # The intermediate code refers to its own debug sections, so those stay. -g0 keeps them out
        # of a program that is linked without -g.
        recorded = host.elf.contents(_LTO_OPTIONS)
        recorded = re.sub(rb"'-g2?'", b"'-g0'", recorded)
        data = Elf(View.of_bytes(data)).replaced({_LTO_OPTIONS: recorded})
        data = _objcopy(host, data, ["-R", ".debug_*", "-R", ".rela.debug_*"])
    if not binding:
        return data
    folder = workspace.folder("table")
    source, table, own, joined = (folder / name for name in ("table.cpp", "t.o", "h.o", "j.o"))
    source.write_text(slots.table_source(host.table, binding))
    own.write_bytes(data)
    compiler, seed = host.run.program, f"{host.unit.id}-table"
    options = ["-flto", "-ffat-lto-objects", "-fPIC", "-w", "-g0", "-c"]
    options += host.kind.reproducible_options({str(folder): "sycl-tool"}, seed)
    # The main file's path goes into the intermediate code, and no prefix map reaches it.
    options += ["-include", str(source), "-x", "c++", os.devnull]
    workspace.run([*compiler, *options, "-o", str(table)]).check(compiler[0])
    # The link must follow the user's options alone.
    table.write_bytes(_objcopy(host, table.read_bytes(), ["-R", _LTO_OPTIONS]))
    words = ["-r", "-nostdlib", "-fno-lto", "-fno-use-linker-plugin", str(own), str(table)]
    workspace.run([*compiler, *words, "-o", str(joined)]).check("the partial link")
    return joined.read_bytes()


def _objcopy(host: HostObject, data: bytes, options: list[str]) -> bytes:
    workspace = host.workspace
    path = Path(workspace.folder("objcopy"), "host.o")
    path.write_bytes(data)
    workspace.run([binutils.find("objcopy"), *options, str(path)]).check("objcopy")
    return path.read_bytes()

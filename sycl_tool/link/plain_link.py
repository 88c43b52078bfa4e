"""The quick way through for a link without device code, which is most links."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from sycl_tool import files, process
from sycl_tool.cmdline.command import Command
from sycl_tool.errors import SyclToolError
from sycl_tool.formats import depfile, elf, inputs, launches
from sycl_tool.formats.view import View
from sycl_tool.link import linkers
from sycl_tool.settings import Settings
from sycl_tool.toolchain.host_compiler import Compiler

# Every link reads these, and they hold thousands of members.
_SYSTEM_ARCHIVE = re.compile(r".*/lib(gcc(_eh)?|c_nonshared|m-[\d.]+|mvec|stdc\+\+\w*)\.a")
# The symbols of the run times for SYCL and for OpenMP offload, and of Intel's compiler.
# enable_if and decltype are in the symbols that link/twin_symbols.py may define.
_OURS_TO_ADD = re.compile(r"sycl::|4sycl|__tgt_|__kmpc_|_intel_|__svml_|enable_if|decltype")


def may_hold_device_code(path: str) -> bool:
    return os.path.isfile(path) and not _SYSTEM_ARCHIVE.fullmatch(path)


def try_link(
    command: Command, compiler: Compiler, arguments: list[str], settings: Settings
) -> bool:
    """Runs the user's link, with only a depfile added, and says whether that has done the job.

    Returns False if the full link must follow, as when an input has device code.
    """
    if any(map(os.path.isdir, likely_inputs(command))):
        return False  # The full link names the cause, and a linker does not.
    named = set(filter(may_hold_device_code, likely_inputs(command)))
    # A pipe can be read only once, and the full link may have to follow.
    if _any_device_code(named) or any(files.is_stream(o.value) for o in command.sources):
        return False
    words = [*compiler.command, *arguments]
    listing = command.linker_value("dependency-file")
    if not listing:
        listing = f"/proc/{os.getpid()}/fd/{os.memfd_create('inputs')}"
        words.append(f"-Wl,--dependency-file={listing}")
    result = process.run(words, step="link")
    if result.code and not command.linker_value("dependency-file") and _refuses_listing(result):
        # GNU ld before 2.35 lacks the option, and the "compiler" may be ld or nvcc.
        result = process.run(words[:-1], step="link")
    if result.code and _may_succeed_in_full(command, compiler, settings, result.messages):
        return False
    read = []
    with suppress(OSError), open(listing, "rb") as file:
        read = depfile.linker_inputs(os.fsdecode(file.read()))
    output = command.link_output
    unnamed = filter(may_hold_device_code, set(read) - named)
    if _any_device_code(unnamed) or (not result.code and _has_sycl(output)):
        if os.path.isfile(output) and not files.is_stream(output):
            os.unlink(output)
        return False
    if result.code:
        from sycl_tool.toolchain import hints

        hints.relay(result)
    result.relay()
    return True


def _refuses_listing(result: process.Result) -> bool:
    said = result.messages + result.output
    return linkers.refuses_listing(said) or "-Wl" in said


def _may_succeed_in_full(
    command: Command, compiler: Compiler, settings: Settings, said: str
) -> bool:
    """Says whether a plain link that failed might succeed as sycl-tool's full link.

    It might if it lacks a library that sycl-tool adds. `said` is the linker's output.
    """
    from sycl_tool.toolchain import dpcpp

    if _OURS_TO_ADD.search(said):
        return True
    with suppress(SyclToolError):
        found = dpcpp.find(settings.compiler, compiler.program)
        names = (word[2:] for word in command.linker_words() if word.startswith("-l"))
        missed = (name for name in names if name.lstrip(":") in said)
        candidates = (f for n in missed for f in (n.lstrip(":"), f"lib{n}.so", f"lib{n}.a"))
        return any(map(found.library, filter(None, candidates)))
    return False


def likely_inputs(command: Command) -> Iterator[str]:
    """Yields the inputs that a link will probably read.

    Device code in one of them saves trying a plain link. A wrong guess is harmless, since
    the files that the linker did read are checked afterwards.
    """
    yield from (option.value for option in command.inputs if not option.name)
    for name in command.values("-l"):
        yield from (f"{folder}/lib{name}.a" for folder in command.values("-L"))


def _has_sycl(output: str) -> bool:
    """Says whether the output has a launch, or sections that only an object with device code
    brings, whatever the linker said that it read.
    """
    if files.is_stream(output) or not os.path.isfile(output):
        return False
    with suppress(SyclToolError):  # It may have been asked for another format.
        file = elf.Elf(View.of_file(output))
        if file.mentions(inputs.SYMBOLS_SECTION, inputs.NOTES_SECTION):
            return True
        return b"_ZN4sycl" in file.contents(".dynstr") and bool(launches.without_slot(file))
    return False


def _any_device_code(paths: Iterable[str]) -> bool:
    try:
        return any(inputs.is_offload_object(item) for p in paths for item in inputs.open_inputs(p))
    except SyclToolError:
        return True  # The full link says what is wrong with it.

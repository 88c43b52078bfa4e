"""Every parser that we wrote, as a function of bytes. Only SyclToolError may come out of one.

To fuzz one: pip install atheris, then python tests/parsers.py NAME CORPUS_FOLDER. A find goes
into tests/fuzz-finds as NAME-something.
"""

import os
import sys
from contextlib import nullcontext, suppress

if __name__ == "__main__":
    import atheris

with atheris.instrument_imports() if __name__ == "__main__" else nullcontext():
    from sycl_tool.cmdline import response
    from sycl_tool.cmdline.command import Command
    from sycl_tool.compile.passes import diagnostics
    from sycl_tool.dpcpp import device_records, integration, record_dump, slots
    from sycl_tool.errors import SyclToolError
    from sycl_tool.formats import (
        archive,
        bitcode,
        clang_ast,
        depfile,
        elf,
        fat,
        fingerprint,
        finished_images,
        gimple,
        offload_binary,
        parts,
    )
    from sycl_tool.formats.inputs import Input
    from sycl_tool.formats.target import Target
    from sycl_tool.formats.view import View
    from sycl_tool.link import linkers


def read_archive(data):
    return [(m.name, m.view and m.view.all()) for m in archive.members(View.of_bytes(data))]


def read_object(data):
    binary = fat.Binary.open(Input("x", None, View.of_bytes(data)))
    return binary.host_symbols, [part.symbols for part in binary.parts], fat.host_part(binary)


def read_program(data):
    binary = fat.Binary.open(Input("x", None, View.of_bytes(data)))
    return finished_images.images(binary), finished_images.without_image(binary, {"absent"})


def read_launches(data):
    return repr(slots.read(elf.Elf(View.of_bytes(data)), None))


def read_parts(data):
    return [parts.Part(Target("sycl", "spir64"), piece, "x").symbols for piece in parts.split(data)]


def read_bitcode(data):
    module = bitcode.Module(data)
    names = [symbol.name for symbol in module.symbols]
    module.edited({name: f"{name}x" for name in names}, dict.fromkeys(names, bitcode.INTERNAL))
    return fingerprint.of_kernels(data, names[:3])


def read_command(data):
    text = os.fsdecode(data.replace(b"\0", b"%00"))  # No argument can hold a NUL itself.
    words = [word for word in response.split(text) if "@" not in word]
    command = Command.parse(words)
    return command.stage, command.sycl, command.settings(), command.linker_words()


def read_tool_output(data):
    text = os.fsdecode(data.replace(b"\0", b""))
    readers = (depfile.prerequisites, depfile.linker_inputs, record_dump.parse, diagnostics.errors)
    readers += (gimple.lambda_positions, lambda text: device_records.read(text, ()))
    each = map(linkers.named, ("bfd", "gold", "mold"))
    traces = [(linker.taken(text, text), linker.definitions(text, text)) for linker in each]
    return repr([read(text) for read in readers]), traces, integration.kernels(text, [])


PARSERS = {
    "archive": read_archive,
    "object": read_object,
    "program": read_program,
    "launches": read_launches,
    "parts": read_parts,
    "bitcode": read_bitcode,
    "offload": lambda data: list(offload_binary.read_all(data)),
    "syntax tree": lambda data: clang_ast.lambdas(os.fsdecode(data)),
    "command": read_command,
    "output": read_tool_output,
}


def survive(name, data):
    """Returns what was read, or None if the data was refused."""
    with suppress(SyclToolError):
        return PARSERS[name](data)
    return None


if __name__ == "__main__":
    chosen = sys.argv.pop(1)
    atheris.Setup(sys.argv, lambda data: survive(chosen, data))
    atheris.Fuzz()

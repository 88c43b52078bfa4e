"""Show members, targets, formats, kernels and sizes in an object, archive, library or program."""

import json
from argparse import ArgumentParser, Namespace
from typing import Any

from sycl_tool.formats import elf, finished_images, inputs
from sycl_tool.formats.fat import Binary
from sycl_tool.formats.inputs import Input
from sycl_tool.formats.target import Target
from sycl_tool.toolchain.demangle import demangle

EXAMPLE = "sycl-tool inspect libblur.a --json"
_Json = dict[str, Any]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE")
    parser.add_argument("--json", action="store_true", help="print it for programs to read")
    parser.add_argument("--kernels", action="store_true", help="show one row for each kernel")


def run(arguments: Namespace) -> None:
    if arguments.kernels:
        _print_kernels(arguments.file, as_json=arguments.json)
        return
    members = [_member(item) for item in inputs.open_inputs(arguments.file)]
    kernels = []
    for member in members:
        for part in member["parts"]:
            kernels += part["kernels"]
    shown = demangle(kernel["symbol"] for kernel in kernels)
    for kernel in kernels:
        kernel["name"] = shown[kernel["symbol"]]
    kind = "archive" if inputs.is_archive(arguments.file) else members[0]["kind"]
    report = {"file": arguments.file, "kind": kind, "members": members}
    if arguments.json:
        print(json.dumps(report, indent=2))
    else:
        _print_tree(report)


def _print_kernels(path: str, *, as_json: bool) -> None:
    from sycl_tool.cli import kernels

    rows = kernels.rows(path)
    if as_json:
        print(json.dumps({"file": path, "kernels": rows}, indent=2))
    else:
        print("\n".join(kernels.table(rows)) if rows else f"{path} has no kernels.")


def _member(item: Input) -> _Json:
    kind, parts = "other", []
    if item.member is None or item.view.head(4) == elf.MAGIC:
        binary = Binary.open(item)
        with inputs.reading(item.label):
            kind, parts = _kind(binary), _parts(binary)
    name = item.path if item.member is None else item.member
    return {"name": name, "kind": kind, "size": item.view.size, "parts": parts}


def _kind(binary: Binary) -> str:
    if binary.elf.type == elf.ET_REL:
        return "object"
    is_library = binary.elf.type == elf.ET_DYN and not binary.elf.mentions(".interp")
    return "shared library" if is_library else "program"


def _parts(binary: Binary) -> list[_Json]:
    if binary.elf.type != elf.ET_REL:
        return [
            _part(i.target, "image", "", i.size, i.kernels) for i in finished_images.images(binary)
        ]
    found = []
    for part in binary.parts:
        form = "prelinked" if part.prelinked else "offload binary" if part.wrapper else "bundle"
        found.append(_part(part.target, form, part.encoding, len(part.data), part.kernels))
    return found


def _part(target: Target, form: str, encoding: str, size: int, kernels: list[str]) -> _Json:
    return {
        "language": target.language,
        "triple": target.triple,
        "target": target.name,
        "format": form,
        "encoding": encoding,
        "size": size,
        "kernels": [{"symbol": name} for name in kernels],
    }


def _print_tree(report: _Json) -> None:
    from rich.console import Console
    from rich.text import Text
    from rich.tree import Tree

    root = Tree(Text(f"{report['file']}: {report['kind']}"))
    for member in report["members"]:
        summary = f"{member['size']} bytes" + ("" if member["parts"] else ", no device code")
        if report["kind"] == "archive":
            branch = root.add(Text(f"{member['name']}: {summary}"))
        else:
            branch, root.label = root, Text(f"{root.label}, {summary}")
        for part in member["parts"]:
            traits = filter(None, (part["format"], part["encoding"], f"{part['size']} bytes"))
            twig = branch.add(Text(f"{part['language']} {part['target']}: {', '.join(traits)}"))
            for kernel in part["kernels"]:
                twig.add(Text(kernel["name"]))
    # As wide as any name, so that none is cut or folded.
    Console(width=1_000_000).print(root, crop=False)

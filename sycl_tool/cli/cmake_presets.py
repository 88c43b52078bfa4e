"""Write or update CMakeUserPresets.json, so that a project's own presets hold no path of ours."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sycl_tool import files
from sycl_tool.cli import cmake_toolchain
from sycl_tool.errors import SyclToolError

EXAMPLE = "sycl-tool cmake-presets && cmake --preset release-sycl"

Preset = dict[str, Any]
_USER, _PROJECT = "CMakeUserPresets.json", "CMakePresets.json"
_CONFIGURE = "configurePresets"
_LATER_STEPS = ("buildPresets", "testPresets")
_VENDOR = "sycl-tool"
_CHAINLOAD = "SYCL_TOOL_CHAINLOAD_TOOLCHAIN_FILE"
# The first version of the format that has `toolchainFile`.
_LEAST_VERSION = 3


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", default=".", type=Path, help="the project's top")


def run(arguments: Namespace) -> None:
    folder = arguments.folder
    if not (folder / "CMakeLists.txt").is_file():
        raise SyclToolError(f"{folder} has no CMakeLists.txt. Name the project's top folder.")
    user = _read(folder / _USER)
    documents = [
        *_with_included(folder / _PROJECT, folder),
        *_with_included(folder / _USER, folder),
    ]
    theirs = {}
    for kind in (_CONFIGURE, *_LATER_STEPS):
        listed = (preset for document in documents for preset in document.get(kind, []))
        theirs[kind] = {preset["name"]: preset for preset in listed if not _is_ours(preset)}
    made = {_CONFIGURE: _configure_presets(theirs[_CONFIGURE])}
    for kind in _LATER_STEPS:
        made[kind] = _later_presets(theirs[kind], made[_CONFIGURE])
    for kind, presets in made.items():
        if merged := _merged(user.get(kind, []), presets, theirs[kind]):
            user[kind] = merged
        else:
            user.pop(kind, None)
    user["version"] = max(user.get("version", 0), _LEAST_VERSION)
    text = json.dumps({"version": 0} | user, indent=2, ensure_ascii=False)
    files.write((folder / _USER).resolve(), f"{text}\n".encode())
    print(f"Wrote {folder / _USER}. Keep it out of version control, and configure with:")
    for preset in made[_CONFIGURE]:
        if not preset.get("hidden") and preset["name"] not in theirs[_CONFIGURE]:
            print(f"  cmake --preset {preset['name']}")


def _configure_presets(theirs: dict[str, Preset]) -> list[Preset]:
    """Returns a twin of each preset that has our toolchain file, and loads its own through that."""
    ours = str(cmake_toolchain.path())
    made: list[Preset] = [{"name": _VENDOR, "hidden": True, "toolchainFile": ours}]
    for name, preset in theirs.items():
        if preset.get("hidden") or _VENDOR in _parents(preset):
            continue
        twin: Preset = {"name": f"{name}-sycl", "inherits": [_VENDOR, name]}
        own = _toolchain_of(name, theirs)
        if own and own != ours and "SYCL_TOOL" not in own:
            twin["cacheVariables"] = {_CHAINLOAD: own}
        made.append(twin)
    if len(made) == 1:
        made.append({"name": "sycl", "inherits": [_VENDOR], "binaryDir": "${sourceDir}/build"})
    return made


def _later_presets(theirs: dict[str, Preset], configuring: list[Preset]) -> list[Preset]:
    """Returns a twin of each build or test preset, or a plain one where there is none."""
    bare = [preset["name"] for preset in configuring if not preset.get("hidden")]
    twins, made = set(bare), []
    for name, preset in theirs.items():
        configured = (one.get("configurePreset") for one in _lineage(name, theirs))
        twin = f"{next(filter(None, configured), '')}-sycl"
        if twin in twins and not preset.get("hidden"):
            made.append({"name": f"{name}-sycl", "inherits": [name], "configurePreset": twin})
    used = {preset[field] for preset in made for field in ("name", "configurePreset")}
    return made + [{"name": name, "configurePreset": name} for name in bare if name not in used]


def _merged(old: list[Preset], made: list[Preset], theirs: dict[str, Preset]) -> list[Preset]:
    """Keeps the user's own presets, and the fields that they have added to ours."""
    merged = [preset for preset in old if not _is_ours(preset)]
    earlier = {preset["name"]: preset for preset in old if _is_ours(preset)}
    for preset in made:
        if preset["name"] not in theirs:
            before = earlier.get(preset["name"], {})
            variables = before.pop("cacheVariables", {})
            variables.pop(_CHAINLOAD, None)
            variables |= preset.get("cacheVariables", {})
            fields = before | preset | {"vendor": {_VENDOR: {"name": preset["name"]}}}
            fields.pop("cacheVariables", None)
            merged.append(fields | {"cacheVariables": variables} if variables else fields)
    return merged


def _is_ours(preset: Preset) -> bool:
    """A copy that the user has renamed is theirs."""
    return bool(preset.get("vendor", {}).get(_VENDOR, {}).get("name") == preset["name"])


def _toolchain_of(name: str, presets: dict[str, Preset]) -> str:
    lineage = list(_lineage(name, presets))
    named = [preset.get("toolchainFile") for preset in lineage]
    named += [preset.get("cacheVariables", {}).get("CMAKE_TOOLCHAIN_FILE") for preset in lineage]
    found = next(filter(None, named), "")
    return str(found["value"] if isinstance(found, dict) else found)


def _lineage(name: str, presets: dict[str, Preset]) -> Iterator[Preset]:
    """Yields a preset and those that it inherits from, the nearest first."""
    if name in presets:
        yield presets[name]
        rest = {other: preset for other, preset in presets.items() if other != name}
        for parent in _parents(presets[name]):
            yield from _lineage(parent, rest)


def _parents(preset: Preset) -> list[str]:
    parents = preset.get("inherits", [])
    return [parents] if isinstance(parents, str) else list(parents)


def _with_included(first: Path, top: Path) -> Iterator[dict[str, Any]]:
    paths = [first.resolve()]
    for path in paths:
        document = _read(path)
        yield document
        for name in document.get("include", []):
            name = name.replace("${sourceDir}", str(top.resolve())).replace("${fileDir}", ".")
            if (included := (path.parent / name).resolve()) not in paths:
                paths.append(included)


def _read(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    try:
        document: dict[str, Any] = json.loads(path.read_bytes())
        for kind in (_CONFIGURE, *_LATER_STEPS):
            for preset in document.get(kind, []):
                _is_ours(preset)
    except ValueError as error:
        raise SyclToolError(f"{path} is not JSON ({error}). Mend it, and try again.") from None
    except (AttributeError, KeyError, TypeError):
        raise SyclToolError(
            f"{path} does not hold lists of named presets. `cmake --list-presets` says more."
        ) from None
    return document

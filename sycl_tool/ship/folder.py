"""A folder of programs and libraries with their run time, which can be moved."""

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from sycl_tool.dpcpp import adapters, opencl, runtime_layout
from sycl_tool.errors import SyclToolError
from sycl_tool.formats import dynamic
from sycl_tool.formats.dynamic import Dynamic
from sycl_tool.ship import devices, diagnosis, licences, needed_libraries, output
from sycl_tool.ship.needed_libraries import Needs
from sycl_tool.toolchain import patchelf
from sycl_tool.toolchain.dpcpp import Dpcpp

# Lists the bundle's files, so that a later bundle may replace it and nothing else.
MANIFEST = "share/sycl-tool/files.txt"
_LICENCES = "share/sycl-tool/licences"
_NO_CLAIM = "sycl-tool gives you no right to pass these files on. Read their licences."


def bundle(paths: Sequence[Path], folder: Path, setting: str, *, cpu_device: bool) -> list[str]:
    """Copies the files and their run time into a folder, and returns a report's lines."""
    files = [dynamic.read(path) for path in dict.fromkeys(paths)]
    toolchain = needed_libraries.toolchain_of(files, setting)
    needs = needed_libraries.needs_of(files, toolchain)
    own = _places(files, needs)
    _refuse_without_sycl(files, needs)
    layout = runtime_layout.needed_for(toolchain, needs.toolchains, cpu_device=cpu_device)
    _check_folder(folder, own)
    with output.staged(folder) as stage:
        (stage / "bin").mkdir()
        runtime_layout.write(toolchain, layout, stage / "lib", link=False)
        for place, file in own.items():
            _copy(file, stage / place, needs)
        _check(stage, cpu_device=cpu_device)
        terms = list(_copy_licences(toolchain, layout, stage))
        listed = sorted({*output.held_by(stage), MANIFEST})
        (stage / MANIFEST).write_bytes(os.fsencode("\n".join(listed) + "\n"))
        sizes = {name: (stage / name).stat().st_size for name in listed}
    copied = (name for name in listed if not name.startswith("share/"))
    return [
        f"Copied into {folder}, {sum(sizes.values()) / 1e6:.0f} MB in all:",
        *(f"  {name} ({sizes[name] / 1e6:.1f} MB)" for name in copied),
        f"Left to the system: {', '.join(sorted({*needs.systems, 'libstdc++.so.6', 'libz.so.1'}))}",
        *([] if cpu_device else ["It has no device of its own; --cpu-device adds one."]),
        *_without_adapter(own.values(), folder / "lib"),
        f"Licences, with their texts in {folder / _LICENCES}:",
        *terms,
        _NO_CLAIM,
    ]


def _check(stage: Path, *, cpu_device: bool) -> None:
    """Loads the bundle's run time with no variable set, as its users will."""
    sycl = next(
        path for path in sorted((stage / "lib").iterdir()) if runtime_layout.is_sycl(path.name)
    )
    found = diagnosis.load(sycl, bare=True)
    # An adapter that the user has added needs its vendor's driver, which may be absent here.
    optional = tuple(f"libur_adapter_{name}" for name in adapters.NEEDED_BY.values())
    faults = [error for part, error in found.errors if not Path(part).name.startswith(optional)]
    if cpu_device and "opencl:cpu" not in found.devices:
        faults.append("it does not find its CPU device")
    if faults:
        raise SyclToolError(
            f"the bundle would not work: {faults[0]}. Its toolchain may be incomplete; "
            "`sycl-tool doctor` checks it."
        )


def _without_adapter(files: Iterable[Dynamic], lib: Path) -> Iterator[str]:
    for target in dict.fromkeys(t for file in files for t in devices.targets_in(file.path)):
        if lack := devices.missing_adapter(target.machine, lib):
            yield f"Its {target.name} images cannot run, as {lack}, and bundle again."


def _places(files: Sequence[Dynamic], needs: Needs) -> dict[Path, Dynamic]:
    """Returns where each of the user's files goes in the bundle.

    A library goes under the names that ask for it, and under the one that the user gave.
    """
    wanted = [(Path("bin" if file.is_program else "lib", file.path.name), file) for file in files]
    wanted += [(Path("lib", os.path.basename(name)), file) for name, file in needs.own.items()]
    wanted += [(Path("lib", file.soname), file) for file in files if file.soname]
    places: dict[Path, Dynamic] = {}
    for place, file in wanted:
        if not places.setdefault(place, file).path.samefile(file.path):
            raise SyclToolError(
                f"{places[place].path} and {file.path} would both be {place}. Rename one of them."
            )
    return places


def _refuse_without_sycl(files: Sequence[Dynamic], needs: Needs) -> None:
    """Refuses a bundle in which no file needs SYCL.

    A plain program may come along with the SYCL plugin that it opens.
    """
    if not any(map(runtime_layout.is_sycl, needs.toolchains)):
        raise SyclToolError(
            f"{files[0].path} has no SYCL: neither it nor its libraries need libsycl. If it opens "
            "a SYCL plugin, name that too."
        )


def _check_folder(folder: Path, own: dict[Path, Dynamic]) -> None:
    held, manifest = output.held_by(folder), folder / MANIFEST
    earlier = os.fsdecode(manifest.read_bytes()).splitlines() if manifest.is_file() else []
    output.refuse_others(folder, held - set(earlier))
    for file in own.values():
        if file.path.resolve().is_relative_to(folder.resolve()):
            raise SyclToolError(f"{file.path} lies in {folder}. Name another folder after -o.")


def _copy(file: Dynamic, target: Path, needs: Needs) -> None:
    shutil.copyfile(file.path, target)
    target.chmod(0o755)
    options = ["--set-rpath", "$ORIGIN/../lib" if file.is_program else "$ORIGIN"]
    for name in (name for name in file.needed if "/" in name and name in needs.own):
        options += ["--replace-needed", name, os.path.basename(name)]
    if file.needed:
        patchelf.edit(target, *options)
    if opencl.LOADER in file.needed and opencl.LOADER in needs.toolchains:
        # Away from its toolchain, that loader knows of no driver.
        opencl.redirect(target)


def _copy_licences(toolchain: Dpcpp, layout: runtime_layout.Layout, stage: Path) -> Iterator[str]:
    (stage / _LICENCES).mkdir(parents=True)
    for licence in licences.of(toolchain, layout.values()):
        for text in licence.texts:
            (stage / _LICENCES / licence.name).mkdir(exist_ok=True)
            shutil.copyfile(text, stage / _LICENCES / licence.name / text.name)
        absent = "" if licence.texts else " (the toolchain holds no text of it)"
        yield f"  {licence.name}: {licence.title}{absent}"

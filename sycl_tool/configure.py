"""What CMake runs while it configures: configure.py FOLDER [LINK_TARGETS]

It reads the settings from the environment, and writes into FOLDER facts.cmake and the launchers
that carry the settings to every command. With LINK_TARGETS, the project has been read, and it
writes the stamp too.
"""

import os
import shlex
import sys
from pathlib import Path

_PYTHON = '{exports}exec {python} -I -S {launch} "$@"\n'
# Most compiles have no device code, and must not wait for Python.
_PLAIN_COMPILE = """\
case " $* " in
*SYCL_TOOL_* | *" -fsycl"* | *" -fno-sycl"* | *" -Xsycl"* | *" -fopenmp-targets"* | *" @"*) ;;
*" -- icpx "* | *" -- icx "* | *" -- dpcpp "* | */dpcpp\\ *) ;;
" -- "*)
  shift
  exec "$@" ;;
*)
  for word; do
    shift
    [ "$word" = -- ] || set -- "$@" "$word"
  done
  exec "$@" ;;
esac
"""
_SHAPING = (
    "COMPILER",
    "TARGETS",
    "HOST_COMPILER",
    "DEVICE_FLAGS",
    "STRICT_HOST",
    "OPENMP_COMPILER",
)


def configure(folder: Path, link_targets: str | None) -> None:
    from sycl_tool import __version__, files, settings
    from sycl_tool.errors import SyclToolError
    from sycl_tool.toolchain import dpcpp, targets

    chosen = settings.load()
    values = {name: os.environ.get(settings.PREFIX + name, "") for name in settings.NAMES}
    values["STAMP"] = str(folder / "settings")
    try:
        found = dpcpp.find(chosen.compiler, os.environ.get("CXX", ""))
    except SyclToolError as error:
        facts = {"MISSING": str(error)}
    else:
        targets.check(found, chosen.targets + settings.split_list(link_targets or ""))
        values["COMPILER"] = str(found.compiler)
        libraries = ";".join(found.runtime_arguments(intel_host_code=True))
        facts = {"MISSING": "", "DPCPP": str(found.compiler), "LIBRARIES": libraries}
        facts |= {"INCLUDE_DIR": str(found.include), "LIBRARY_DIR": str(found.runtime)}

    def launcher(changed: dict[str, str]) -> str:
        pairs = ((name, value) for name, value in (values | changed).items() if value)
        exports = "".join(f"export {settings.PREFIX}{n}={shlex.quote(v)}\n" for n, v in pairs)
        python, launch = shlex.quote(sys.executable), shlex.quote(str(files.PACKAGE / "launch.py"))
        return _PYTHON.format(exports=exports, python=python, launch=launch)

    # A target's own list must reach the link beside the project's.
    linked = {"TARGETS": f"{values['TARGETS']},{link_targets or ''}"} if chosen.targets else {}
    written = {
        "compile": _PLAIN_COMPILE + launcher({}),
        "link": launcher(linked),
        "facts.cmake": "".join(
            f"set_property(GLOBAL PROPERTY _SYCL_TOOL_{name} [==[{value}]==])\n"
            for name, value in facts.items()
        ),
    }
    if link_targets is not None:
        written["settings"] = repr([__version__, *(values[name] for name in _SHAPING)])
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in written.items():
        path, data = folder / name, os.fsencode(text)
        if not path.exists() or path.read_bytes() != data:
            files.write(path, data)


def main() -> int:
    sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
    from sycl_tool import process

    folder, *rest = sys.argv[1:]
    return process.run_main(lambda: configure(Path(folder), rest[0] if rest else None))


if __name__ == "__main__":
    sys.exit(main())

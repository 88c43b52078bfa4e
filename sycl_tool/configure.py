"""What CMake runs while it configures: configure.py FOLDER [LINK_TARGETS]

It reads the settings from the environment, and writes into FOLDER facts.cmake and the scripts that
carry the settings to every command. With LINK_TARGETS, the project has been read, and it writes the
stamp too. `configure.py --settings` prints the names of the settings.
"""

import os
import shlex
import sys
from pathlib import Path

# Most compiles have no device code, and must not wait for Python.
_PLAIN_COMPILE = """\
case " $* " in
{ours}) ;;
" -- "*)
  shift
  exec "$@" ;;
*)
  last=
  for word; do
    shift
    case $last$word in --compiler-words=*) ;; *) set -- "$@" "$word" ;; esac
    case $word in --compiler-words=*) last=$word ;; *) last= ;; esac
  done
  exec "$@" ;;
esac
"""


def configure(folder: Path, link_targets: str | None) -> None:
    from sycl_tool import __version__, files, settings
    from sycl_tool.cmdline import offloading
    from sycl_tool.errors import SyclToolError
    from sycl_tool.toolchain import dpcpp, headers, native, targets
    from sycl_tool.toolchain.host_compiler import Compiler

    chosen = settings.load()
    values = {name: os.environ.get(settings.PREFIX + name, "") for name in settings.PUBLIC}
    values["STAMP"] = str(folder / "settings")
    cxx = os.environ.get("_SYCL_TOOL_CXX", "")  # The project's compiler, once CMake knows it.
    project = Compiler.parse(cxx or os.environ.get("CXX", ""))
    try:
        found = dpcpp.find(
            chosen.compiler, Compiler.parse(chosen.host_compiler).program, project.program
        )
    except SyclToolError as error:
        facts = {"MISSING": str(error)}
    else:
        wanted = chosen.targets + settings.split_list(link_targets or "")
        targets.options_for(found, [name for name in wanted if name != native.NAME])
        asks_for_native = native.NAME in wanted or os.environ.get("_SYCL_TOOL_HAS_NATIVE_FLAG")
        if asks_for_native and link_targets is not None:
            choice = native.choose(found)
            print(f"-- sycl-tool: {choice}")
            values["NATIVE"] = ",".join(choice.targets)
        values["COMPILER"] = str(found.compiler)
        facts = {
            "MISSING": "",
            "DPCPP": str(found.compiler),
            "VERSION": found.version() if chosen.intel_id else "",
            "LIBRARIES": ";".join(found.runtime_arguments(intel_host_code=True)),
            "SONAME": next((p.name for p in found.lib.glob("libsycl.so.?")), "libsycl.so"),
            "INCLUDE_DIR": str(found.include),
            "PLAIN_OPTIONS": ";".join(headers.options_for_plain_file(found)),
            "LIBRARY_DIR": str(found.runtime),
            "PREFIXES": ";".join(map(str, (*found.components, found.prefix))),
        }

    def launcher(changed: dict[str, str], *words: str) -> str:
        pairs = ((name, value) for name, value in (values | changed).items() if value)
        exports = "".join(f"export {settings.PREFIX}{n}={shlex.quote(v)}\n" for n, v in pairs)
        python = [sys.executable, "-I", "-S", str(files.PACKAGE / "launch.py")]
        return f'{exports}exec {shlex.join([*python, *words])} "$@"\n'

    # A target's own list must reach the link beside the project's.
    linked = {"TARGETS": f"{values['TARGETS']},{link_targets or ''}"} if chosen.targets else {}
    quick = _PLAIN_COMPILE.format(ours=offloading.shell_pattern())
    written = {
        "compile": ("" if chosen.intel_id else quick) + launcher({}),
        "link": launcher(linked),
        # The compiler of a CMake language for SYCL.
        "sycl-c++": '#!/bin/sh\nexport SYCLCXX="$0"\n'
        + launcher({}, f"--compiler-words={len(project.words)}", "--", *project.words, "-fsycl"),
        "facts.cmake": "".join(
            f"set_property(GLOBAL PROPERTY _SYCL_TOOL_{name} [==[{value}]==])\n"
            for name, value in (facts | {"CXX": cxx}).items()
        ),
    }
    if link_targets is not None:
        shaping = [values[name] for name, one in settings.PUBLIC.items() if one.shapes_output]
        written["settings"] = repr([__version__, *shaping, values.get("NATIVE", "")])
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in written.items():
        path, data = folder / name, os.fsencode(text)
        if not path.exists() or path.read_bytes() != data:
            files.write(path, data)
    (folder / "sycl-c++").chmod(0o755)


def main() -> int:
    sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
    from sycl_tool import process, settings

    if sys.argv[1:] == ["--settings"]:
        print(*settings.PUBLIC, sep=";", end="")
        return 0
    folder, *rest = sys.argv[1:]
    return process.run_main(lambda: configure(Path(folder), rest[0] if rest else None))


if __name__ == "__main__":
    sys.exit(main())

"""Helpers for tests that run real compilers."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from sycl_tool import settings
from sycl_tool.formats.parts import Part
from sycl_tool.formats.symbols import DeviceSymbol, Linkage, Role
from sycl_tool.formats.target import Target
from sycl_tool.toolchain import dpcpp

TESTS = Path(__file__).parent
ROOT = TESTS.parent
SOURCES = TESTS / "sources"
RECORDED = TESTS / "recorded"
STORED = TESTS / "stored/format-1.o"
PROJECTS = TESTS / "projects"
TOOLCHAIN = f"-DCMAKE_TOOLCHAIN_FILE={ROOT}/cmake/toolchain.cmake"
# Where .ci/install-test-tools puts what no package manager can.
TOOLS = Path(os.environ.get("SYCL_TEST_TOOLS", "~/.cache/sycl-tool-tests")).expanduser()
OFFLOAD = ["-fopenmp", "-fopenmp-targets=x86_64-pc-linux-gnu"]
HOSTS = {
    "system g++": "g++",
    "g++ 15": TOOLS / "gcc-15/bin/x86_64-conda-linux-gnu-g++",
    "clang++": "clang++-19",
}
LINKERS = ["bfd", "gold", "lld", "mold"]
# Most tests compile with these, so that one precompiled header serves them.
SYCL = ["-fsycl", "-fPIC", f"-I{SOURCES}"]
STRICT = {"SYCL_TOOL_STRICT_HOST": "ON"}
# For builds whose precompiled headers no other test would read. Making them takes 7 s.
NO_CACHE = {"SYCL_TOOL_CACHE": "off"}
# Device code that includes nothing, and so compiles in a moment.
FUNCTION = "SYCL_EXTERNAL int f() { return 1; }\n"


def run(*command, ok=True, env=None, cwd=None, **options):
    """`ok` says whether it must succeed or must fail. No failure may show a traceback."""
    variables = {**os.environ, **{name: str(value) for name, value in (env or {}).items()}}
    result = subprocess.run(
        [str(word) for word in command],
        capture_output=True,
        text=True,
        errors="replace",
        env=variables,
        cwd=cwd,
        **options,
    )
    result.said = result.stdout + result.stderr
    assert "Traceback" not in result.said, result.said
    assert ok is None or ok == (result.returncode == 0), f"{command}\n{result.said}"
    return result


def cxx(*arguments, **options):
    return run("sycl-c++", *arguments, **options)


def output_of(program, *arguments):
    """With no environment, so that only the program's own rpath finds its libraries."""
    return run("env", "-i", Path(program).absolute(), *arguments).stdout.strip()


def without_toolchain(*command, **options):
    """Runs with no environment, and with an empty folder mounted over DPC++."""
    if run(need("unshare"), "-rm", "true", ok=None).returncode:
        pytest.skip("this kernel gives users no mount namespace")
    hide = 'mount -t tmpfs none "$0" && exec env -i "$@"'
    return run("unshare", "-rm", "sh", "-c", hide, found_dpcpp().prefix, *command, **options)


def need(tool):
    found = shutil.which(tool) or (os.path.isabs(tool) and os.path.exists(tool) and tool)
    if not found:
        pytest.skip(f"{tool} is not installed; `.ci/install-test-tools --all` brings it")
    return str(found)


def linker_option(name):
    need(f"ld.{name}")
    return f"-fuse-ld={name}"


def found_dpcpp():
    return dpcpp.find(settings.load().compiler)


def icpx(*arguments, **options):
    found = found_dpcpp()
    return run(found.compiler, "-fsycl", *arguments, env={"LD_LIBRARY_PATH": found.lib}, **options)


def openmp_compiler(version):
    clang = need(f"clang-{version}")
    if version != 13:
        return clang
    lib = Path(need(TOOLS / "libomp-13/usr/lib/llvm-13/lib"))
    return f"{clang} -isystem {lib}/clang/13.0.1/include -L{lib}"


def write(files, folder="."):
    for name, text in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def archive(name, *members, flags="rcs"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    run("ar", flags, name, *members)
    return name


def caller(*functions, name="main.o"):
    """An object whose main prints what each of these C functions returns."""
    declarations = "".join(f"int {function}(void);" for function in functions)
    prints = "".join(f'printf("%d ", {function}());' for function in functions)
    source = f"#include <stdio.h>\n{declarations} int main(void) {{ {prints} }}"
    run("gcc", "-fPIC", "-c", "-x", "c", "-", "-o", name, input=source)
    return name


def parts_of(path):
    report = json.loads(run("sycl-tool", "inspect", "--json", path).stdout)
    return [part for member in report["members"] for part in member["parts"]]


def kernels_of(path):
    return sorted({kernel["name"] for part in parts_of(path) for kernel in part["kernels"]})


def targets_of(path):
    return sorted({part["target"] for part in parts_of(path)})


def host_compiler_of(path):
    """Each compiler signs its objects."""
    comment = run("readelf", "-p", ".comment", path).stdout
    return "DPC++" if "DPC++" in comment else "clang" if "clang" in comment else comment.split()[-1]


def check_in_editor(source, database):
    said = run(need("clangd-19"), f"--check={source}", f"--compile-commands-dir={database}",
               "--check-locations=false").stderr  # fmt: skip
    assert "Compile command from CDB" in said
    assert "0 errors" in said


def report(folder=".", **options):
    return json.loads(run("sycl-tool", "report", "--json", folder, **options).stdout)


def record_of(output, **options):
    path = os.path.realpath(Path(options.get("cwd", "."), output))
    (entry,) = (c for c in report(**options)["compiles"] if c["output"] == path)
    return entry


def steps_of(output):
    """Returns the passes of the compile that made this object."""
    names = (step["name"] for step in record_of(output)["steps"])
    return sorted(name for name in names if name in ("host pass", "device pass", "precompile"))


def kernel_rows(path):
    listed = json.loads(run("sycl-tool", "inspect", "--kernels", "--json", path).stdout)["kernels"]
    return sorted(listed, key=lambda row: (row["line"] or 0, row["name"]))


def kernel_source(name, result):
    macros = f"#define KERNEL_FUNCTION {name}\n#define KERNEL_RESULT {result}\n"
    return f'{macros}#include "{SOURCES}/kernel.cpp"\n'


def main_source(name):
    return f'#include <cstdio>\nextern "C" int {name}();\nint main() {{ printf("%d ", {name}()); }}'


def part(name, kernels="", defines="", needs="", weak="", variables="", target="spir64", note=None):
    """A device part with these symbols, each list between spaces, and no code."""
    made = Part(Target("sycl", target), b"BC\xc0\xde" + name.encode(), name, note=note)
    kinds = (
        (kernels, Linkage.INLINE, Role.KERNEL),
        (defines, Linkage.STRONG, Role.FUNCTION),
        (needs, Linkage.UNDEFINED, Role.FUNCTION),
        (weak, Linkage.WEAK, Role.FUNCTION),
        (variables, Linkage.STRONG, Role.VARIABLE),
    )
    vars(made)["symbols"] = [DeviceSymbol(n, *kind) for text, *kind in kinds for n in text.split()]
    return made


def program(body, before="", header="probe.hpp"):
    """Writes main.cpp, which prints what `body` leaves in *out. `body` starts on line 5."""
    text = f'#include "{header}"\n{before}\nint main(int argc, char **) {{\n'
    text += f'std::printf("%d", result_of([&](sycl::queue &q, int *out) {{\n{body}\n}}));\n}}\n'
    write({"main.cpp": text})
    return "main.cpp"


def build_and_run(source, *options, env=None):
    said = cxx(*SYCL, *options, "-c", source, "-o", "main.o", env=env).said
    cxx("main.o", "-o", "app", env=env)
    return output_of("app"), said


def script(name, text):
    write({name: f"#!/bin/bash\nset -o pipefail\n{text}\n"})
    Path(name).chmod(0o755)
    return Path(name).absolute()


def copy_sources(*names, destination="."):
    for name in (*names, "probe.hpp"):
        shutil.copy(SOURCES / name, destination)


def copy_project(source, destination="."):
    shutil.copytree(source, destination, dirs_exist_ok=True)
    if source.is_relative_to(PROJECTS):
        copy_sources("kernel.cpp", destination=destination)

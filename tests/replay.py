"""Answers the compilers' commands with what they once wrote, so that decisions are tested quickly.

The answers are those for recorded/launches.cpp, whatever the source holds. Linkers and the other
binutils do run. Whether device code works is shown only by the tests outside tests/unit.
"""

import os
import re
import shutil
import subprocess
from pathlib import Path

from sycl_tool import driver, process
from sycl_tool.formats import elf
from sycl_tool.formats.fat import Binary
from sycl_tool.formats.inputs import BUNDLE_PREFIX

from support import RECORDED, write

STEPS = RECORDED / "steps"
LOADER = ["-pie", "-dynamic-linker", "/lib64/ld-linux-x86-64.so.2"]
TABLE = "--defsym=urGetDeviceProcAddrTable=0"
SOURCE = "#include <sycl/sycl.hpp>\nvoid launch() { queue.single_task(); }\n"
# The least in which dpcpp/edited_headers.py finds a launch.
HANDLER = """template <class KernelNameType> struct KernelInfo {};
static_assert(sizeof(KernelType) == detail::getKernelSize<KernelName>(),
    "Unexpected kernel lambda size");
pass(MHostKernel->getPtr());
"""
_COMPILERS = ("g++", "icpx", "clang")
_run = process.run


class Became(BaseException):
    """sycl-c++ has replaced itself with this command."""


class Replay:
    def __init__(self, root):
        self.prefix = root / "dpcpp"
        programs = ["bin/g++", "dpcpp/bin/icpx", "dpcpp/bin/compiler/clang"]
        write(dict.fromkeys(programs, ""), root)
        for name in programs:
            (root / name).chmod(0o755)
        headers = {"sycl.hpp": "struct queue;\n", "handler.hpp": HANDLER}
        write(headers, self.prefix / "include/sycl")
        self.host_object = STEPS / "gcc.o"
        self.header = (STEPS / "header.txt").read_text()
        self.commands = []
        self._failures = []
        self._changes = []

    def fail(self, *words, saying="", code=1):
        """Makes the commands fail that have all these words, or are steps of this name."""
        self._failures.append((words, code, saying))

    def change(self, *words, unless=None, replace=("", ""), **fields):
        """Lets such commands do their work, and changes their output or other fields."""
        self._changes.append((words, unless, [text.encode() for text in replace], fields))

    def ran(self, step):
        return [command for name, command in self.commands if name == step]

    def drive(self, line):
        """Runs sycl-c++. Returns the command that it has handed the work to, if it has."""
        self.commands.clear()
        try:
            return driver.drive(line.split())
        except Became as became:
            return became.args[0]

    def become(self, command):
        raise Became([os.path.basename(command[0]), *command[1:]])

    def run(self, command, env=None, *, step="", **outputs):
        name, words = os.path.basename(command[0]), list(command[1:])
        self.commands.append((step or name, [name, *words]))
        for wanted, code, saying in self._failures:
            if {*wanted} <= {step, name, *words}:
                return process.Result(command, code, b"", saying.encode())
        if name not in _COMPILERS:
            return _run(command, env, step=step, **outputs)
        if step in ("link", "trial link"):
            return _run(["ld", *_for_linker(words)])
        if any(word.endswith(".s") for word in words[:-1]):
            return _run(["as", *(word for word in words if word != "-c")])
        output, messages = self._work(name, words, step) if step else self._answer(name, words)
        result = process.Result(command, 0, output.encode(), messages.encode())
        for wanted, unless, replace, fields in self._changes:
            if {*wanted} <= {step, *words} and unless not in words:
                result = result._replace(**{"stdout": result.stdout.replace(*replace), **fields})
        return result

    def _answer(self, name, words):
        if "-###" in words and name == "g++":
            options = " ".join(f"'{word}'" for word in words[1:-3])
            return "", f"COLLECT_GCC_OPTIONS={options}\n cc1plus {os.devnull}\n"
        if "-###" in words:
            return "", (STEPS / "jobs.txt").read_text().replace("@PREFIX@", str(self.prefix))
        if "-dM" in words:
            own = "__GNUC__ 12" if name == "g++" else "SYCL_LANGUAGE_VERSION 202012L"
            search = "#include <...> search starts here:\n /std/c++/12\nEnd of search list.\n"
            return f"#define __cplusplus 201703L\n#define {own}\n", search
        if "-shared" in words:
            shutil.copy(linked(self.prefix.with_name("empty.so")), after("-o", words))
        return "Intel(R) oneAPI DPC++/C++ Compiler 2025.3.2\n" * ("--version" in words), ""

    def _work(self, name, words, step):
        if "-MT" in words or "-MF" in words:
            rule = after("-MF" if "-MF" in words else "-dependency-file", words)
            Path(rule).write_text(f"x: {'host' if name == 'g++' else 'device'}.hpp\n")
        if step == "preprocess":
            return self._preprocessed(words), ""
        made = {"device pass": STEPS / "device.bc", "device link": STEPS / "images.o"}
        made["host pass"] = self.host_object if name == "g++" else STEPS / "dpcpp.o"
        if "-o" in words:
            shutil.copy(made.get(step, STEPS / "header.txt"), after("-o", words))
        if step == "device link":
            _name_tagged_kernels(words)
        for word in words:
            if word.startswith("-fsycl-int-header="):
                Path(word.partition("=")[2]).write_text(self.header)
                return (STEPS / "layouts.txt").read_text(), ""
        return "", ""

    def _preprocessed(self, words):
        """Shows the source as -E -dD -dI would, if every header had `#pragma once`."""
        source, seen = words[-1], set()
        sycl = self.prefix / "include"

        def lines(path, content):
            for number, line in enumerate(content.splitlines(), 1):
                yield line
                if (named := re.match(r'#include [<"](.*).', line)) and named[1] not in seen:
                    header = f"{sycl}/{named[1]}" if "<" in line else os.path.normpath(named[1])
                    seen.add(named[1])
                    yield f'# 1 "{header}" 1' + " 3" * ("<" in line)
                    yield from lines(header, read(header))
                    yield f'# {number + 1} "{path}" 2'

        return "\n".join([f'# 1 "{source}"', *lines(source, read(source)), ""])


def _name_tagged_kernels(words):
    """The recorded image has the names that the kernels were compiled with."""
    carriers = (Binary.at(Path(word)) for word in words if "/part-" in word)
    names = (name for carrier in carriers for name in carrier.parts[0].kernels if "U14l_" in name)
    if listed := "".join(f"\0{name}\0" for name in names).encode():
        added = [elf.NewSection(BUNDLE_PREFIX + "sycl-spir64", listed, elf.SHF_ALLOC)]
        image = Path(after("-o", words))
        image.write_bytes(elf.with_sections(image.read_bytes(), added))


def read(path):
    return Path(path).read_text()


def after(option, words):
    return words[words.index(option) + 1]


def linked(path, *options):
    """Makes a shared library that holds no code."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    empty = path.with_name("empty.o")
    empty.write_bytes(elf.empty_object())
    command = ["ld", "-shared", "--default-symver", "-soname", path.name, "-z", "noexecstack"]
    subprocess.run([*command, "--defsym=mark=0", *options, empty, "-o", path], check=True)
    empty.unlink()
    return path


def _for_linker(words):
    """Gives the linker what g++ would, without start files or the C and C++ libraries."""
    passed = ["--unresolved-symbols=ignore-all", "-e0"]
    for word in words:
        if word.startswith("-Wl,"):
            passed += word.split(",")[1:]
        elif not re.fullmatch(r"-Xlinker|-lm|-lstdc\+\+|-nostdlib|-[fB].*", word):
            passed.append(word)
    return passed

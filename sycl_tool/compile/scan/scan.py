"""Runs one pass's preprocessor over a source, with skeletons in the place of indexed headers."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cache, cached_property
from itertools import pairwise

from sycl_tool import files
from sycl_tool.cmdline.command import words_of
from sycl_tool.compile.passes.commands import WRAPPERS, Pass, Passes
from sycl_tool.dpcpp.header_index import indexed, rules
from sycl_tool.dpcpp.header_index.index import Index
from sycl_tool.dpcpp.header_index.standard import Skeletons
from sycl_tool.dpcpp.hooks import OVERLAY
from sycl_tool.errors import OwnLimitError
from sycl_tool.formats import preprocessed
from sycl_tool.formats.preprocessed import File, Text
from sycl_tool.workspace import Workspace

_ALL_OF_SYCL = f"/{indexed.SYCL.top}"
# One of these is read by whatever can launch a kernel.
_SYCL = (_ALL_OF_SYCL, "/sycl/detail/kernel_desc.hpp")
_INCLUDE = re.compile(r'#include *[<"](.*?)[>"]')
_HEADERS_RECORDED = 8
# These change nothing in a compile, and would change what the preprocessor shows.
_HIDING = (
    "-P", "-Wp,-P", "-C", "-CC", "-dM", "-dN", "-dU", "-fpch-preprocess", "-fdirectives-only",
    "-fdebug-cpp", "-fno-debug-cpp",
)  # fmt: skip
_NOT_CODE = re.compile(r"\n#(?!pragma (?!GCC diagnostic)).*")


@cache
def real_path(path: str | os.PathLike[str]) -> str:
    return os.path.realpath(path)


class Origin(Enum):
    # The project's code, and that of any library in C++.
    USER = auto()
    # The standard library, and the system's headers in C.
    STANDARD = auto()
    # SYCL's headers, ours, and all skeletons.
    SYCL = auto()


@dataclass(frozen=True)
class Scan:
    passes: Passes
    run: Pass
    # The output of -E -dD -dI.
    text: str
    failed: bool

    @classmethod
    def of(cls, passes: Passes, run: Pass, source: str, *, first: Sequence[str] = ()) -> "Scan":
        """`first` are options that come before the user's macros and includes."""
        options = list(run.options)
        if passes.header_index:
            at = options.index(str(OVERLAY)) + 1
            options[at:at] = ["-isystem", str(passes.header_index.skeletons)]
        if passes.mkl_index:
            options = _with_skeletons_just_ahead(options, passes.mkl_index)
        # Some warning options change a predefined macro.
        words = (*options, *first, *words_of(run.preprocessor), *run.diagnostics)
        arguments = [*(word for word in words if word not in _HIDING), "-w", "-E", "-dD", "-dI"]
        arguments += run.kind.quick_search
        if library := passes.standard_skeletons:
            arguments = _with_standard_skeletons(arguments, run, library)
        command = [*run.program, *passes.workspace.shortened([*arguments, "-x", "c++", source])]
        said = passes.workspace.run(command, own_includes=True, step="preprocess", is_wordy=True)
        if not said.code and not said.stdout.startswith(b"# "):
            raise OwnLimitError(
                "an option keeps the preprocessor from showing which files it reads"
            )
        output = library.with_originals(said.stdout) if library else said.stdout
        return cls(passes, run, os.fsdecode(output), bool(said.code))

    def with_run(self, run: Pass) -> "Scan":
        """Returns the scan for other options that give the same text."""
        return self if run is self.run else replace(self, run=run)

    @property
    def workspace(self) -> Workspace:
        return self.passes.workspace

    @cached_property
    def tree(self) -> File:
        return preprocessed.parse(self.text)

    @cached_property
    def origins(self) -> dict[File, Origin]:
        """Has the source and its headers, in the order in which they were read."""
        passes = self.passes
        sycl = [*passes.own_folders, *(str(index.skeletons) for index in passes.indexes)]
        wrappers = [folder for folder in passes.plan.folders if folder.endswith(WRAPPERS)]
        ours, standard = _prefixes([*sycl, *wrappers]), _prefixes(self.run.folders)

        @cache
        def in_folder(written: str) -> Origin | None:
            folder = real_path(written) + "/"
            if folder.startswith(ours):
                return Origin.SYCL
            if not folder.startswith(standard):
                return Origin.USER
            return Origin.STANDARD if "/c++/" in folder else None

        headers = (file for file in self.tree.walk()[1:] if file.is_real)
        found = {file: in_folder(file.path.rpartition("/")[0]) or _of_c(file) for file in headers}
        return {self.tree: Origin.USER, **found}

    def files_of(self, origin: Origin) -> list[File]:
        return [file for file, own in self.origins.items() if own is origin]

    @property
    def includes_mkl(self) -> bool:
        return any("/oneapi/mkl" in file.path for file in self.origins)

    @cached_property
    def includes_sycl(self) -> bool:
        return any(file.path.endswith(_SYCL) for file in self.origins)

    @cached_property
    def all_of_sycl(self) -> File | None:
        """Returns sycl.hpp, where the source first includes it."""
        found = (file for file in self.files_of(Origin.SYCL) if file.path.endswith(_ALL_OF_SYCL))
        return next(found, None)

    @cached_property
    def code(self) -> dict[File, str]:
        """Has the text of the user's files, with macros expanded and no directives."""
        users = self.files_of(Origin.USER)
        return {file: preprocessed.without_directives(file.own_output) for file in users}

    @cached_property
    def users_output(self) -> str:
        """Has the output without the headers that are not the user's."""
        return "".join(gap for _, gap in sorted(gap for file in self.code for gap in file.gaps))

    @cached_property
    def words(self) -> set[str]:
        return rules.words_of("".join(self.code.values()))

    @cached_property
    def named_headers(self) -> set[str]:
        """Has the headers that the user's files include, or DPC++'s standard headers do."""
        wrappers = (file for file in self.files_of(Origin.SYCL) if WRAPPERS in file.path)
        return set(_INCLUDE.findall("".join(f.own_output for f in (*self.code, *wrappers))))

    @property
    def _first_texts(self) -> list[Text]:
        """Returns the main file's text, with the compiler's macros and the command line's."""
        files = (self.tree, *(file for file in self.tree.walk() if not file.is_real))
        return [text for file in files for text in file.own_texts]

    @property
    def predefined(self) -> list[Text]:
        return [text for text in self._first_texts if text.path == "<built-in>"]

    @cached_property
    def own_macros(self) -> set[str]:
        """Has the macros that the command line or the user's files set."""
        own = [text.text for text in self._first_texts if text.is_source or text.is_command_line]
        own += [file.own_output for file in self.code if file is not self.tree]
        return set(preprocessed.macro_changes("".join(own)))

    @cached_property
    def bare_code(self) -> list[str]:
        """Returns the code of each file that has any, with no white space."""
        return list(filter(None, ("".join(text.split()) for text in self.code.values())))

    @property
    def meaning(self) -> tuple[str, set[str]]:
        """Returns the user's code and the macros at its end, whichever way a header was reached."""
        macros = preprocessed.macro_changes(self.text).values()
        code = "".join(_NOT_CODE.sub("", "\n" + self.users_output).split())
        # -include puts ./ before a path, and so before __FILE__.
        return code.replace('"./', '"'), {line for line in macros if line.startswith("#define")}

    def means_the_same_after(self, header: str, source: str) -> bool:
        """Scans the source again, with a header read ahead of it."""
        other = Scan.of(self.passes, self.run, source, first=["-include", header])
        return not other.failed and other.meaning == self.meaning

    def headers(self, *, system_headers: bool) -> list[str]:
        """Returns the headers that were read, as a depfile names them."""
        found = (
            f for f in self.origins if f is not self.tree and (system_headers or not f.is_system)
        )
        return list(dict.fromkeys(file.path.removeprefix("./") for file in found))

    def largest_headers(self) -> dict[str, int]:
        """Returns the user's headers that bring the most text, other than SYCL's own."""
        sycl, sizes = self.all_of_sycl, {}
        for file in reversed(self.files_of(Origin.USER)[1:]):
            spared = sycl.end - sycl.start if sycl and file.holds(sycl) else 0
            sizes[file.path] = file.end - file.start - spared
        largest = sorted(sizes, key=lambda path: -sizes[path])[:_HEADERS_RECORDED]
        return {os.path.abspath(path): sizes[path] for path in largest}

    def project_files(self) -> list[str]:
        """Returns the source and its headers, other than the toolchain's and the system's."""
        standard = tuple(f"{folder}/" for folder in self.run.folders)
        paths = (file.path.removeprefix("./") for file in self.files_of(Origin.USER))
        own = (path for path in paths if not os.path.normpath(path).startswith(standard))
        return list(dict.fromkeys([self.tree.path, *own]))


def written_words(paths: Iterable[str]) -> set[str]:
    """Returns every word in these files, also in comments and in branches that are not taken."""
    return preprocessed.words(b"\n".join(map(files.contents, dict.fromkeys(paths))))


def _with_skeletons_just_ahead(options: list[str], index: Index) -> list[str]:
    """Puts them before the toolchain's folder, so that a project's own oneMKL still comes first."""
    for at, (option, folder) in enumerate(pairwise(options)):
        if option in ("-isystem", "-idirafter") and real_path(folder) == real_path(index.include):
            return [*options[:at], option, str(index.skeletons), *options[at:]]
    return options


def _with_standard_skeletons(arguments: list[str], run: Pass, library: Skeletons) -> list[str]:
    if run.kind.is_dpcpp:
        return [library.in_place_of(word) for word in arguments]
    folders = (f"-isystem{library.in_place_of(folder)}" for folder in library.folders)
    return [*arguments, "-nostdinc++", *folders]


def _prefixes(folders: Iterable[str]) -> tuple[str, ...]:
    return tuple(f"{real_path(folder)}/" for folder in folders)


def _of_c(file: File) -> Origin:
    """The C library shares its folders with whatever else the system has installed."""
    code = file.own_output
    if "namespace" in code or ("sycl" in code and "sycl" in preprocessed.without_directives(code)):
        return Origin.USER
    return Origin.STANDARD

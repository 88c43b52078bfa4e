"""The options and abilities in which g++, clang++ and DPC++ differ as the compiler of a pass."""

import os
from collections.abc import Collection, Mapping, Sequence


class CompilerKind:
    """One family of compilers. The defaults are those of clang's driver."""

    name: str
    # A predefined macro that the kinds after it in KINDS lack.
    macro: str
    takes_clang_options = True
    # Whether it is DPC++, which knows SYCL and Intel's options. Its passes run without its driver.
    is_dpcpp = False
    # Whether a SYCL file can take part in link-time optimization.
    keeps_lto = False
    # Whether its debug information gives the index of each captured element of a pack.
    numbers_captured_packs = False
    # Whether it has -ast-dump=json.
    prints_syntax_trees = True
    # Whether its debug information shows that a header was precompiled.
    shows_precompiled_header = True
    # Whether a precompiled header's pragmas on warnings, packing and visibility lose their effect.
    forgets_pragmas = False
    # Whether its host pass reads a header that the project has precompiled.
    reads_projects_header = False

    # Put before the user's options, which can undo them.
    default_options: Sequence[str] = ()
    # Silences what it would say of SYCL's own headers.
    quiet_for_sycl: Sequence[str] = ()
    # Suits its memory management to a source with SYCL. The object stays the same.
    tuned_for_sycl: Sequence[str] = ()
    # Speeds up the search for headers, where the spelling of their paths is of no account.
    quick_search: Sequence[str] = ()
    # Makes it record its effective options under -###.
    record_options: Sequence[str] = ()
    # Debug information with types, and as little else as possible.
    debug_types: Sequence[str]
    # Without these, it leaves out the classes that it expects in another object.
    debug_whole_classes: Sequence[str]
    emit_object = "-c"
    emit_precompiled_header: Sequence[str] = ()
    # Lists missing headers as dependencies, in place of failing.
    allow_missing_headers: Sequence[str] = ("-M", "-MG")
    # For a source that is read through -include, so that a footer can follow it.
    included_source_options: Sequence[str] = ()
    # What __FILE__ has before the name of a header beside a source in the current folder.
    current_folder = "./"

    def quiet_options(self, version: int) -> list[str]:
        """Turns off the warnings about what only DPC++ understands."""
        return []

    def symbol_suffix(self, version: int) -> str:
        """Returns a suffix that is the same for compilers that number and lay out lambdas alike."""
        return "clang"

    def depfile_options(self, path: os.PathLike[str], *, system_headers: bool) -> list[str]:
        return ["-MD" if system_headers else "-MMD", "-MF", str(path), "-MT", "x"]

    def reproducible_options(self, folders: Mapping[str, str], seed: str) -> list[str]:
        """Keeps temporary folders and random numbers out of the object."""
        return [f"-ffile-prefix-map={folder}={name}" for folder, name in folders.items()]

    def frontend_options(self, words: Sequence[str]) -> list[str]:
        """Passes options to the compiler proper."""
        return list(words)

    def precompiled_header_options(self, header: str) -> list[str]:
        return ["-include-pch", f"{header}.gch"]

    def replacing(self, name: str, path: str) -> list[str]:
        """Returns the options that make the compiler read `path` in place of the file `name`."""
        return self.frontend_options(["-remap-file", f"{name};{path}"])


class _Gcc(CompilerKind):
    name, macro = "gcc", "__GNUC__"
    takes_clang_options = prints_syntax_trees = shows_precompiled_header = False
    keeps_lto = numbers_captured_packs = forgets_pragmas = reads_projects_header = True
    # With a unique symbol, such as SYCL's statics, dlclose would keep a library loaded.
    default_options = ("-fno-gnu-unique",)
    # Passing a sycl::vec of 64 bytes brings a note on the ABI of GCC 4.6.
    quiet_for_sycl = ("-Wno-psabi",)
    # By default, it collects garbage before SYCL has made any, and then lets its heap double.
    tuned_for_sycl = ("--param=ggc-min-heapsize=294912", "--param=ggc-min-expand=40")
    quick_search = ("-fno-canonical-system-headers",)
    debug_types = ("-g2", "-gz=none", "-fno-var-tracking", "-fno-var-tracking-assignments")
    debug_whole_classes = ("-femit-class-debug-always", "-femit-struct-debug-detailed=any")
    # Collecting garbage before it writes the header saves a tenth of the memory.
    emit_precompiled_header = ("--param=ggc-min-expand=20", "--param=ggc-min-heapsize=131072")
    included_source_options = ("-Wno-subobject-linkage",)
    current_folder = ""

    def quiet_options(self, version: int) -> list[str]:
        if version < 12:
            # A later g++ is told which attributes to ignore by before_host_source.hpp.
            return ["-Wno-unknown-pragmas", "-Wno-attributes"]
        # g++ 15 misreads a template of oneDPL's, which only matters if that is instantiated.
        return ["-Wno-unknown-pragmas", *(["-Wno-template-body"] if version >= 15 else [])]

    def symbol_suffix(self, version: int) -> str:
        return f"gcc.{version}"

    def precompiled_header_options(self, header: str) -> list[str]:
        return ["-include", header]

    def reproducible_options(self, folders: Mapping[str, str], seed: str) -> list[str]:
        return [*super().reproducible_options(folders, seed), f"-frandom-seed={seed}"]


class _Clang(CompilerKind):
    name, macro = "clang", "__clang__"
    # Without it, clang numbers most lambdas only as it emits them, so no two runs agree.
    default_options = ("-Xclang", "-fsycl-is-host", "-USYCL_LANGUAGE_VERSION")
    record_options = ("-frecord-command-line",)
    debug_types = ("-g2",)
    debug_whole_classes = ("-fstandalone-debug",)
    emit_precompiled_header = ("-Xclang", "-fno-pch-timestamp")

    def quiet_options(self, version: int) -> list[str]:
        return ["-Wno-unknown-pragmas", "-Wno-unknown-attributes"]

    def frontend_options(self, words: Sequence[str]) -> list[str]:
        return [word for option in words for word in ("-Xclang", option)]


class _Dpcpp(CompilerKind):
    name, macro = "dpcpp", "__INTEL_LLVM_COMPILER"
    is_dpcpp = True
    record_options = ("-frecord-command-line",)
    debug_types = ("-dwarf-version=5",)
    debug_whole_classes = ("-debug-info-kind=standalone",)
    emit_object = "-emit-obj"
    emit_precompiled_header = ("-emit-pch", "-fno-pch-timestamp")
    allow_missing_headers = ("-MG",)

    def depfile_options(self, path: os.PathLike[str], *, system_headers: bool) -> list[str]:
        options = ["-dependency-file", str(path), "-MT", "x"]
        return [*options, "-sys-header-deps"] if system_headers else options

    def reproducible_options(self, folders: Mapping[str, str], seed: str) -> list[str]:
        return [f"-fdebug-prefix-map={folder}={name}" for folder, name in folders.items()]


GCC, CLANG, DPCPP = _Gcc(), _Clang(), _Dpcpp()
KINDS = (DPCPP, CLANG, GCC)


def defining(macros: Collection[str]) -> CompilerKind | None:
    """Returns the kind of the compiler that predefines these macros."""
    return next((kind for kind in KINDS if kind.macro in macros), None)

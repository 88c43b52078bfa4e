"""Deals a command's options out to the passes, as the option table says."""

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sycl_tool import settings
from sycl_tool.cmdline import response
from sycl_tool.cmdline.command import Command, Option, parse_options, words_of
from sycl_tool.cmdline.table import LEVELS, Route
from sycl_tool.toolchain.effective import Effective
from sycl_tool.toolchain.host_compiler import INCLUDE_VARIABLES
from sycl_tool.toolchain.kinds import GCC, CompilerKind
from sycl_tool.toolchain.probe import HostFacts

# What is left to respell is Intel's own spelling, for a host compiler of Intel's.
_DPCPP_ROUTES = (Route.CLANG, Route.DPCPP, Route.DEVICE_LINK, Route.RESPELLED, Route.EACH)
_OWN_ROUTES = (Route.BOTH, Route.HOST, Route.OWN_HOST, Route.EACH)
_MATH_MODELS = ("-fp-model", "-fp-model=", "-ffp-model=")
_FAST_MATH = (("-ffast-math",), ("-Ofast",))
_PRECISE, _FUSED = "-fp-model=precise", "-ffp-contract=fast-honor-pragmas"
_STANDARDS = ("-std=", "-ansi")
# Before this GCC, -gsplit-dwarf implies -g.
_SPLIT_NEEDS_G = 11
# DPC++'s coverage data is not in the format of the gcov that goes with g++.
COVERAGE = ("--coverage", "-fprofile-arcs", "-ftest-coverage")
_SEARCH_OPTIONS = (
    "--sysroot", "--sysroot=", "-isysroot", "-nostdinc", "-stdlib=", "--gcc-toolchain=",
    "--gcc-install-dir=", "-B", "-specs", "-specs=", "-target", "--target=", "-fopenmp",
)  # fmt: skip


class PassFlags(NamedTuple):
    # The options that shape the generated code.
    code: list[str]
    preprocessor: list[Option]
    warnings: list[str]
    # Those of `code` that were meant for g++, and may be dropped if DPC++ refuses them.
    optional: Sequence[str] = ()


class Given(NamedTuple):
    """The options as the user wrote them."""

    shared: list[Option]
    device_only: list[Option]
    host_only: list[Option]

    @classmethod
    def by(cls, command: Command, device_flags: Sequence[str]) -> "Given":
        quoted = command.values("-fsycl-host-compiler-options=")
        words = [w for text in quoted for w in settings.split_words(text, "A host compiler option")]
        return cls(
            [*_without_clang_pch(command.options), *_from_environment()],
            _parse([*device_flags, *command.for_side("-Xarch_device")]),
            _parse([*words, *command.for_side("-Xarch_host")]),
        )

    def for_facts(self) -> list[str]:
        """Returns the options that change where the host compiler finds its own headers, or which
        macros it defines.
        """
        given = _routed(self.shared, *_OWN_ROUTES) + self.host_only
        searching = (option for option in given if option.name in _SEARCH_OPTIONS)
        return words_of([*_routed(self.shared, Route.BOTH), *searching])

    def for_both_sides(self, kind: CompilerKind) -> list[str]:
        """Returns the host compiler's options whose effect the device pass must share."""
        return words_of(_routed(self.shared, Route.PREPROCESSOR, *_own_routes(kind)))


class Flags(NamedTuple):
    given: Given
    facts: HostFacts
    effective: Effective

    def device(self) -> PassFlags:
        shared, extra = self.given.shared, self.given.device_only
        both = _routed(self._code, Route.BOTH)
        code = both + _routed(shared, *_DPCPP_ROUTES) + _code_of(extra)
        quieting = [o for o in _routed(shared, Route.WARNING) if o.value.startswith("no-")]
        arithmetic = [] if _has_math_model(code) else [_PRECISE, _FUSED]
        return PassFlags(
            [self._standard, *arithmetic, *_for_one_side(code, "-Xarch_device")],
            self.effective.preprocessor + _routed(extra, Route.PREPROCESSOR),
            words_of(quieting + _routed(extra, Route.WARNING)),
            words_of(both),
        )

    def own_host(self) -> PassFlags:
        shared, extra = self.given.shared, self.given.host_only
        kind = self.facts.kind
        code = _parse(kind.default_options) + _routed(shared, *_own_routes(kind)) + _code_of(extra)
        is_split = any(option.name == "-gsplit-dwarf" for option in code)
        if is_split and kind is GCC and self.facts.gcc_version < _SPLIT_NEEDS_G:
            code = _parse(["-g"]) + code
        # Clang's LTO objects are bare bitcode, which cannot hold device code.
        if not kind.keeps_lto and not any(option.name == "-ffat-lto-objects" for option in code):
            code += _parse(["-fno-lto"])
        return PassFlags(
            [self._standard, *words_of(code)],
            _routed(shared + extra, Route.PREPROCESSOR),
            # A header that does not suit the host pass is read as text, and that is no fault.
            [w for w in words_of(_routed(shared + extra, Route.WARNING)) if w != "-Winvalid-pch"],
        )

    def dpcpp_host(self) -> PassFlags:
        shared, extra = self.given.shared, self.given.host_only
        for_gcc = self._code + _routed(extra, Route.BOTH, Route.HOST)
        code = [
            o for o in for_gcc + _routed(shared + extra, *_DPCPP_ROUTES) if o.name not in COVERAGE
        ]
        words = [self._standard, "-fPIE", *([] if _has_math_model(code) else [_PRECISE])]
        words += _for_one_side(code, "-Xarch_host")
        if any(option.words[0].startswith("-flto") for option in shared + extra):
            # GCC's LTO loses its complete destructor to an object that has only the base one.
            words += ["-Xclang", "-mno-constructor-aliases"]
        if any(option.name == "-fsanitize" for option in code):
            words += ["-Xarch_host", "-fno-sanitize=function"]  # GCC's run time lacks this check.
        return PassFlags(
            words,
            self.effective.preprocessor + _routed(extra, Route.PREPROCESSOR),
            words_of(o for o in _routed(shared + extra, Route.WARNING) if o.name == "-W"),
            words_of(for_gcc),
        )

    def device_link(self) -> list[list[str]]:
        """Returns the options of this compile that a later device link needs."""
        options = self._code + _routed(self.given.shared, *_DPCPP_ROUTES) + self.given.device_only
        noted = [list(option.words) for option in _routed(options, Route.DEVICE_LINK)]
        if not _has_math_model(options):
            noted.insert(0, [_PRECISE])
        levels = [option for option in options if option.name in LEVELS]
        if [option.name for option in levels if option.name != "-O"][-1:] not in ([], ["-g0"]):
            noted.append(["-g"])
        noted += [list(option.words) for option in levels if option.name == "-O"][-1:]
        sanitizers = (o for o in self.given.device_only if o.name == "-fsanitize")
        return noted + [["-Xarch_device", *option.words] for option in sanitizers]

    def unseen(self) -> list[str]:
        """Returns the options that the host compiler adds by itself, as through a wrapper or a
        specs file.
        """
        given = {(o.name, o.value) for o in self.given.shared}
        effective = self.effective.preprocessor + self.effective.code
        return words_of(o for o in effective if (o.name, o.value) not in given)

    @property
    def _standard(self) -> str:
        """Returns the host compiler's -std, raised to the C++17 that SYCL needs unless the user
        chose it.
        """
        chosen = [o for o in self.effective.code if o.name in _STANDARDS]
        is_users = any(option.name in _STANDARDS for option in self.given.shared)
        if chosen and (is_users or self.facts.is_modern):
            return chosen[-1].words[0]
        return self.facts.default_standard

    @property
    def _code(self) -> list[Option]:
        """Returns the options that shape code.

        Fast math is among them only if the host compiler ends up with it, since a later option can
        undo it.
        """
        known = _routed(self.effective.code, Route.BOTH, Route.HOST)
        code = [option for option in known if option.name not in _STANDARDS]
        if not self.facts.macros.keys().isdisjoint(("__FAST_MATH__", "__ASSOCIATIVE_MATH__")):
            return code
        plain = ["-O3" if word == "-Ofast" else word for word in words_of(code)]
        return _parse([word for word in plain if word != "-ffast-math"])


def _own_routes(kind: CompilerKind) -> tuple[Route, ...]:
    return (*_OWN_ROUTES, Route.CLANG) if kind.takes_clang_options else _OWN_ROUTES


def _has_math_model(options: Sequence[Option]) -> bool:
    """Without one, DPC++ would default to fast math, which reorders sums."""
    return any(o.name in _MATH_MODELS or o.words in _FAST_MATH for o in options)


def _for_one_side(options: Iterable[Option], side: str) -> list[str]:
    """Returns the words, with each sanitizer option limited to one side.

    DPC++ would otherwise apply it to both.
    """
    words: list[str] = []
    for option in options:
        words += [side, *option.words] if option.name.endswith("sanitize") else option.words
    return words


def _parse(words: Sequence[str]) -> list[Option]:
    return list(parse_options(response.expand(words)))


def _routed(options: Iterable[Option], *routes: Route) -> list[Option]:
    return [option for option in options if option.route in routes]


def _code_of(options: Iterable[Option]) -> list[Option]:
    return [o for o in options if o.route not in (Route.PREPROCESSOR, Route.WARNING)]


def _from_environment() -> list[Option]:
    words = []
    for variable, option in INCLUDE_VARIABLES.items():
        if folders := os.environ.get(variable):
            for folder in folders.split(":"):
                words += [option, folder or "."]
    return _parse(words)


def _without_clang_pch(options: Sequence[Option]) -> list[Option]:
    """Drops the project's own precompiled header, which CMake hands clang through -Xclang, and
    keeps the include of its text.
    """
    kept: list[Option] = []
    remaining = iter(options)
    for option in remaining:
        if option.name == "-Xclang" and option.value in ("-include-pch", "-include"):
            path = next(remaining, option).value
            kept += _parse(["-include", path]) if option.value == "-include" else []
        elif option.words != ("-Xclang", "-emit-pch"):
            kept.append(option)
    return kept

"""Deals a command's options out to the passes, as the option table says."""

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sycl_tool import settings
from sycl_tool.cmdline import response
from sycl_tool.cmdline.command import Command, Option, parse_options, words_of
from sycl_tool.cmdline.table import Route
from sycl_tool.toolchain.host import INCLUDE_VARIABLES

_DPCPP_ROUTES = (Route.BOTH, Route.CLANG, Route.DPCPP, Route.DEVICE_LINK)
_OWN_ROUTES = (Route.BOTH, Route.HOST, Route.OWN_HOST)
_MATH_MODELS = ("-fp-model", "-fp-model=", "-ffp-model=")
# DPC++'s coverage data is not in the format of the gcov that goes with g++.
COVERAGE = ("--coverage", "-fprofile-arcs", "-ftest-coverage")
_SEARCH_OPTIONS = (
    "--sysroot", "--sysroot=", "-isysroot", "-nostdinc", "-stdlib=", "--gcc-toolchain=",
    "--gcc-install-dir=", "-B", "-specs", "-specs=", "-target", "--target=", "-fopenmp",
)  # fmt: skip


class PassFlags(NamedTuple):
    # Those that shape the code.
    code: list[str]
    preprocessor: list[Option]
    warnings: list[str]
    # Those of `code` that were meant for g++, and may be dropped if DPC++ refuses them.
    optional: Sequence[str] = ()


class Flags:
    def __init__(self, command: Command, device_flags: Sequence[str]) -> None:
        self._command = command
        self._shared = [*_without_clang_pch(command.options), *_from_environment()]
        self._device_extra = _parse([*device_flags, *command.values("-Xarch_device")])
        quoted = command.values("-fsycl-host-compiler-options=")
        words = [w for text in quoted for w in settings.split_words(text, "A host compiler option")]
        self._host_extra = _parse([*words, *command.values("-Xarch_host")])

    @property
    def search_options(self) -> list[str]:
        """Those that change where the host compiler finds its own headers, or what it defines."""
        return words_of(o for o in self._shared + self._host_extra if o.name in _SEARCH_OPTIONS)

    def device(self, standard: str) -> PassFlags:
        routed = [o for o in self._shared if o.route in _DPCPP_ROUTES]
        code = routed + _not_routed(self._device_extra, Route.PREPROCESSOR, Route.WARNING)
        quieting = [o for o in _routed(self._shared, Route.WARNING) if o.value.startswith("no-")]
        return PassFlags(
            [standard, *_ieee(code, "-fp-model=precise"), *words_of(code)],
            _routed(self._shared + self._device_extra, Route.PREPROCESSOR),
            words_of(quieting + _routed(self._device_extra, Route.WARNING)),
            words_of(_routed(self._shared, Route.BOTH)),
        )

    def own_host(self, standard: str, *, clang: bool) -> PassFlags:
        routes = (*_OWN_ROUTES, Route.CLANG) if clang else _OWN_ROUTES
        extra = _not_routed(self._host_extra, Route.PREPROCESSOR, Route.WARNING)
        code = _routed(self._shared, *routes) + extra
        everything = self._shared + self._host_extra
        # Clang's LTO objects are bare bitcode, which cannot hold device code.
        names = {option.name for option in code}
        no_lto = ["-fno-lto"] * (clang and "-flto" in names and "-ffat-lto-objects" not in names)
        return PassFlags(
            [standard, *_ieee(code), *words_of(code), *no_lto],
            _routed(everything, Route.PREPROCESSOR),
            # SYCL files use precompiled headers of ours, and never the project's.
            [w for w in words_of(_routed(everything, Route.WARNING)) if w != "-Winvalid-pch"],
        )

    def dpcpp_host(self, standard: str) -> PassFlags:
        everything = self._shared + self._host_extra
        code = [
            o for o in _routed(everything, *_DPCPP_ROUTES, Route.HOST) if o.name not in COVERAGE
        ]
        words = [standard, "-fPIE", *_ieee(code, "-fp-model=precise")]
        for option in code:
            # Bare, it would ask for DPC++'s device sanitizer.
            words += ["-Xarch_host"] * option.name.endswith("sanitize") + list(option.words)
        if any(option.name == "-fsanitize" for option in code):
            words += ["-Xarch_host", "-fno-sanitize=function"]  # GCC's run time lacks this check.
        return PassFlags(
            words,
            _routed(everything, Route.PREPROCESSOR),
            words_of(o for o in _routed(everything, Route.WARNING) if o.name == "-W"),
            words_of(_routed(everything, Route.BOTH, Route.HOST)),
        )

    @property
    def device_link(self) -> list[list[str]]:
        """What a later link must know of this compile."""
        everything = self._shared + self._device_extra
        model = [[word] for word in _ieee(everything, "-fp-model=precise")[:-1]]
        return model + [list(option.words) for option in _routed(everything, Route.DEVICE_LINK)]


def _ieee(options: Sequence[Option], *model: str) -> list[str]:
    """DPC++ defaults to fast math, and g++ fuses a multiply and an add wherever it can."""
    if any(o.name in _MATH_MODELS or o.words in (("-ffast-math",), ("-Ofast",)) for o in options):
        return []
    return [*model, "-ffp-contract=off"]


def _parse(words: Sequence[str]) -> list[Option]:
    return list(parse_options(response.expand(words)))


def _routed(options: Iterable[Option], *routes: Route) -> list[Option]:
    return [option for option in options if option.route in routes]


def _not_routed(options: Iterable[Option], *routes: Route) -> list[Option]:
    return [option for option in options if option.route not in routes]


def _from_environment() -> list[Option]:
    return _parse(
        [
            word
            for variable, option in INCLUDE_VARIABLES.items()
            if os.environ.get(variable)
            for folder in os.environ[variable].split(":")
            for word in (option, folder or ".")
        ]
    )


def _without_clang_pch(options: Sequence[Option]) -> list[Option]:
    """CMake hands clang a project's precompiled header through -Xclang. The header itself stays."""
    kept: list[Option] = []
    remaining = iter(options)
    for option in remaining:
        if option.name == "-Xclang" and option.value in ("-include-pch", "-include"):
            path = next(remaining, option).value
            kept += _parse(["-include", path]) if option.value == "-include" else []
        elif option.words != ("-Xclang", "-emit-pch"):
            kept.append(option)
    return kept

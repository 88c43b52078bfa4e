"""A command line as a sequence of options, and the questions that the core asks of it."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum, auto
from itertools import islice
from typing import NamedTuple

from sycl_tool import settings
from sycl_tool.cmdline import response
from sycl_tool.cmdline.table import Route, look_up

_CXX_SUFFIXES = (".cpp", ".cc", ".cxx", ".c++", ".cp", ".C", ".CPP", ".sycl")
_LANGUAGES = {
    **dict.fromkeys(_CXX_SUFFIXES, "c++"),
    **dict.fromkeys((".h", ".hh", ".hpp", ".hxx", ".H"), "c++-header"),
    ".c": "c",
    ".i": "cpp-output",
    ".ii": "c++-cpp-output",
    ".s": "assembler",
    ".S": "assembler-with-cpp",
}
# GCC's long names: those that take a value, and those that do not.
_SPELLINGS = {
    "--output": "-o", "--include": "-include", "--std": "-std=", "--include-directory": "-I",
    "--define-macro": "-D", "--undefine-macro": "-U", "--language": "-x",
    "--library-directory": "-L", "--for-linker": "-Wl,",
}  # fmt: skip
_SWITCHES = {"--shared": "-shared", "--static": "-static", "--pie": "-pie", "--compile": "-c"}
_SETTING = f"-D{settings.PREFIX}"
# Marks the option before it as one for compile_commands.json only.
_FOR_EDITORS = "FOR_EDITORS"
# Makes an option of Intel's look like a macro, since editors read commands with a plain clang.
HIDDEN = f"{_SETTING}OPTION="
# The value of an -MD that came in -Wp. GCC's driver then does not name the rule's target.
BEHIND_DRIVER = "-Wp"
_COLOUR_OPTIONS = ("-fdiagnostics-color", "-fno-diagnostics-color", "-fcolor-d", "-fno-color-d")
_HALVES = ("-fsycl-device-only", "-fsycl-host-only")
# Options that only an offload compiler understands.
_OFFLOAD_ROUTES = (Route.DPCPP, Route.DEVICE_LINK, Route.OPENMP, Route.RESPELLED, Route.LIBRARY)
_GCC_DRIVER_OPTIONS = ("-c", "-S", "-E", "-fsyntax-only", "-o", "-x")


class Stage(Enum):
    PREPROCESS = auto()
    CHECK = auto()
    ASSEMBLY = auto()
    OBJECT = auto()
    LINK = auto()


class Option(NamedTuple):
    route: Route
    # The table's name for it. For an input: its language, or "" if it is for the linker.
    name: str
    value: str
    words: tuple[str, ...]


def words_of(options: Iterable[Option]) -> list[str]:
    return [word for option in options for word in option.words]


def parse_options(words: Iterable[str]) -> Iterator[Option]:
    language = "none"
    remaining = iter(words)
    # A driver hands these to the preprocessor after its own -D, -U and -I.
    passed_through: list[Option] = []
    for word in remaining:
        word = _SWITCHES.get(word, word)
        if word == "-" or not word.startswith("-"):
            by_suffix = _LANGUAGES.get(os.path.splitext(word)[1], "")
            yield Option(Route.INPUT, by_suffix if language == "none" else language, word, (word,))
        elif word.startswith("-Wp,"):
            passed_through += _preprocessor_options(word)
        else:
            long_name, equals, rest = word.partition("=")
            row = look_up(_SPELLINGS.get(long_name, word))
            if long_name in _SPELLINGS:
                value = rest if equals else next(remaining, "")
                spelled: tuple[str, ...] = (row.name + value,)
            elif row.separate:
                spelled = (word, *islice(remaining, 1))
                value = "".join(spelled[1:])
            else:
                value, spelled = word.removeprefix(row.name), (word,)
            language = value if row.name == "-x" else language
            option = Option(row.route, row.name, value, spelled)
            if row.name == "-Xpreprocessor" and value:
                passed_through.append(option)
            else:
                yield option
    yield from passed_through


def _preprocessor_options(word: str) -> list[Option]:
    """Unpacks -Wp, so that -Wp,-D_FORTIFY_SOURCE=2 and -Wp,-MD,file mean what they would without
    it.
    """
    inner = word.split(",")[1:]
    if inner[0] in ("-MD", "-MMD"):
        inner.insert(1, "-MF")
    options = list(parse_options(inner))
    if inner[0] in ("-MD", "-MMD"):
        options[0] = options[0]._replace(value=BEHIND_DRIVER)
    if all(option.route in (Route.PREPROCESSOR, Route.DEPENDENCIES) for option in options):
        return options
    return [Option(Route.OWN_HOST, word, "", (word,))]


class Command(NamedTuple):
    options: tuple[Option, ...]
    # Settings from -DSYCL_TOOL_NAME=value, the one spelling that editors and ccache all accept.
    given: dict[str, str]
    # The arguments as they were typed, unless an option has been changed since.
    typed: Sequence[str] | None

    @classmethod
    def parse(cls, arguments: Sequence[str]) -> "Command":
        options: list[Option] = []
        given = {}
        words = response.expand(arguments)
        for option in parse_options(word.removeprefix(HIDDEN) for word in words):
            name, _, value = option.value.removeprefix(settings.PREFIX).partition("=")
            ours = option.name == "-D" and option.value.startswith(settings.PREFIX)
            if ours and name == _FOR_EDITORS:
                del options[-1:]
            elif ours and name in settings.ALL:
                given[name] = settings.percent_decoded(value)
            else:
                options.append(option)
        return cls(tuple(options), given, arguments)

    def settings(self) -> settings.Settings:
        given = dict(self.given)
        if targets := self.values("-fsycl-targets="):
            given["TARGETS"] = ",".join(targets)
        if host := self.value("-fsycl-host-compiler="):
            given["HOST_COMPILER"] = host
        return settings.load(given)

    def named(self, *names: str) -> list[Option]:
        return [o for o in self.options if o.name in names and o.route is not Route.INPUT]

    def has(self, *names: str) -> bool:
        return bool(self.named(*names))

    def last(self, *names: str) -> str:
        """Returns the name of whichever of these options comes last, and so wins."""
        return next((option.name for option in reversed(self.named(*names))), "")

    def values(self, name: str) -> list[str]:
        return [option.value for option in self.named(name)]

    def value(self, name: str) -> str:
        return next(reversed(self.values(name)), "")

    def for_side(self, name: str) -> list[str]:
        """Returns the options that were passed with `name`: -Xarch_device or -Xarch_host.

        An argument that holds several options is split.
        """
        words: list[str] = []
        for value in self.values(name):
            is_one = " -" not in value or value.startswith(("-D", "-I"))
            words += [value] if is_one else settings.split_words(value, name)
        return words

    def routed(self, *routes: Route) -> list[Option]:
        return [option for option in self.options if option.route in routes]

    def without(self, *names: str) -> "Command":
        dropped = set(self.named(*names))
        return Command(tuple(o for o in self.options if o not in dropped), self.given, None)

    def respelled(self, words_for: Callable[[Option], list[str] | None]) -> "Command":
        """Returns the command with each option replaced by the words that `words_for` gives, unless
        that gives None.
        """
        options: list[Option] = []
        for option in self.options:
            words = None if option.route is Route.INPUT else words_for(option)
            options += [option] if words is None else parse_options(words)
        is_same = tuple(options) == self.options
        return self if is_same else Command(tuple(options), self.given, None)

    def with_own_openmp(self) -> "Command":
        """Returns the command with each -fopenmp=LIBRARY replaced by plain -fopenmp."""
        return self.respelled(lambda option: ["-fopenmp"] if option.name == "-fopenmp=" else None)

    @property
    def sycl(self) -> bool:
        if flag := self.last("-fsycl", "-fno-sycl", *_HALVES):
            return flag != "-fno-sycl"
        return settings.parse_switch(self.given.get("ENABLE") or "off", settings.PREFIX + "ENABLE")

    @property
    def openmp_offload(self) -> bool:
        return self.has("-fopenmp-targets=")

    @property
    def stage(self) -> Stage:
        if self.has("-E", "-M", "-MM"):
            return Stage.PREPROCESS
        if self.has("-fsyntax-only"):
            return Stage.CHECK
        if self.has("-S"):
            return Stage.ASSEMBLY
        only_headers = self.inputs and all(o.name.endswith("-header") for o in self.inputs)
        return Stage.OBJECT if self.has("-c", *_HALVES) or only_headers else Stage.LINK

    @property
    def links(self) -> bool:
        """A command with nothing to link, such as `g++ -v`, has the same stage."""
        return self.stage is Stage.LINK and bool(self.inputs or self.has("-l", "-Wl,"))

    @property
    def missed_by_host(self) -> list[Option]:
        """Returns the options that shape host code, and that only DPC++ has accepted."""
        moved = self.routed(Route.DPCPP)
        return [o for o in moved if look_up(o.words[0]).route in (Route.BOTH, Route.HOST)]

    @property
    def wants_colour(self) -> bool:
        words = (option.words[0] for option in reversed(self.options))
        asked = next((word for word in words if word.startswith(_COLOUR_OPTIONS)), "=auto")
        if not asked.endswith("=auto"):
            return not asked.startswith("-fno-") and not asked.endswith("=never")
        return sys.stderr.isatty() and os.environ.get("TERM", "dumb") != "dumb"

    @property
    def is_cut_short(self) -> bool:
        """Says whether the last option lacks its value."""
        return any(len(o.words) == 1 and look_up(o.words[0]).separate for o in self.options[-1:])

    @property
    def inputs(self) -> list[Option]:
        return self.routed(Route.INPUT)

    @property
    def sources(self) -> list[Option]:
        return [option for option in self.inputs if option.name]

    def linker_words(self) -> list[str]:
        """Returns the arguments that the linker itself gets, with -Wl, and -Xlinker taken off."""
        found = []
        for option in self.routed(Route.LINK, Route.INPUT):
            if option.name == "-Wl,":
                found += option.value.split(",")
            else:
                found += [option.value] if option.name == "-Xlinker" else option.words
        return response.expand(found)

    @property
    def link_output(self) -> str:
        return self.linker_value("o", "output") or self.value("-o") or "a.out"

    def linker_value(self, *names: str) -> str:
        """Returns the value of the linker's `--name=value` or `--name value`."""
        words = self.linker_words()
        found = ""
        for word, following in zip(words, [*words[1:], ""], strict=False):
            option, equals, value = word.partition("=")
            if option.startswith("-") and option.lstrip("-") in names:
                found = value if equals else following
        return found

    def host_arguments(self, *, clang: bool, offloading: bool = False) -> list[str]:
        """Returns the arguments for a compiler that knows nothing of offloading."""
        offloading = offloading or self.sycl or self.openmp_offload
        foreign = _OFFLOAD_ROUTES if clang else (*_OFFLOAD_ROUTES, Route.CLANG)
        kept: list[Option] = []
        for option in (self.with_own_openmp() if offloading and not clang else self).options:
            if option.name == "-Xarch_host":
                kept += parse_options([option.value])
            elif not _is_only_for_us(option) and not (offloading and option.route in foreign):
                kept.append(option)
        return self._as_typed(kept) or words_of(kept)

    def _as_typed(self, kept: Sequence[Option]) -> list[str] | None:
        """Returns the user's own words for these options, with any response files unopened.

        Returns None if leaving words out does not give just these options.
        """
        if self.typed is None:
            return None
        dropped = set(words_of(set(self.options) - set(kept)))
        words = [w for w in self.typed if w not in dropped and not w.startswith(_SETTING)]
        again = Command.parse(words)
        return words if again.options == tuple(kept) and not again.given else None


def _is_only_for_us(option: Option) -> bool:
    """Says whether an option must be kept from the host compiler even when nothing is offloaded."""
    if option.route is Route.DRIVER:
        return option.name not in _GCC_DRIVER_OPTIONS
    return option.route is not Route.INPUT and option.name.startswith(("-fsycl", "-Xsycl"))

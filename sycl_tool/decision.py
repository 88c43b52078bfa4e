"""Decides once what a command is. driver.py then acts on that."""

from collections.abc import Sequence
from contextlib import suppress
from enum import Enum, auto
from typing import NamedTuple

from sycl_tool import cmake_probes
from sycl_tool.cmdline import modules
from sycl_tool.cmdline.command import Command, words_of
from sycl_tool.cmdline.table import Route
from sycl_tool.errors import SyclToolError
from sycl_tool.request import Request
from sycl_tool.toolchain.kinds import GCC

_QUESTIONS = ("-###", "--version", "--help")
_OWN_LINKS = ("-r", "-fsycl-prelink", "-fsycl-link", "-fsycl-link=")


class Action(Enum):
    # Another program does all of it.
    HAND_OVER = auto()
    # The user's own command is tried first, and offloading follows if that meets SYCL.
    PLAIN_COMPILE = auto()
    PLAIN_LINK = auto()
    # Sources go through compile/, and then any link through link/.
    OFFLOAD = auto()


class Decision(NamedTuple):
    action: Action
    request: Request
    # For HAND_OVER: the command to run, and one whose output comes before that.
    words: Sequence[str] = ()
    banner: Sequence[str] = ()


def decide(request: Request) -> Decision:
    request = request.respelled()
    command = request.command
    if command.has("-fsycl-help"):
        asked = words_of(command.named("-fsycl-help"))
        return Decision(Action.HAND_OVER, request, [str(request.dpcpp().compiler), *asked])
    if probe := cmake_probes.answer(command, request.compiler, request.dpcpp):
        return Decision(Action.HAND_OVER, request, probe)
    if request.settings.is_check and _has_no_sycl(request):
        # The project's own compiler answers a configure check, also about options for clang.
        _refuse_unknown_to_dpcpp(request)
        return Decision(Action.HAND_OVER, request, _with_sycl_headers(request, clang=True))
    if _may_compile_as_given(request):
        # Its options are rerouted only if that fails: asking costs time, and may write files.
        return Decision(Action.PLAIN_COMPILE, request)

    request = request.rerouted()
    offloads = command.sycl or command.openmp_offload
    if _only_asks(command) or not (command.links or (offloads and command.sources)):
        _refuse_unknown_to_dpcpp(request)
        words = [*request.compiler.command, *request.plain_arguments()]
        return Decision(Action.HAND_OVER, request, words, _banner(request))
    if command.sycl and modules.is_scan(command):
        words = _with_sycl_headers(request, clang=request.kind_of(request.compiler) is not GCC)
        return Decision(Action.HAND_OVER, request, [*words, "-DSYCL_LANGUAGE_VERSION=202012L"])
    if offloads or command.has(*_OWN_LINKS) or request.owes_libraries():
        return Decision(Action.OFFLOAD, request)
    return Decision(Action.PLAIN_LINK, request)


def _only_asks(command: Command) -> bool:
    """A command that lacks its last value counts too, since the compiler says that best."""
    asks_linker = command.links and "--version" in command.linker_words()
    return command.has(*_QUESTIONS) or asks_linker or command.is_cut_short


def _has_no_sycl(request: Request) -> bool:
    from sycl_tool.compile import as_given

    return as_given.is_worth_trying(request.command)


def _may_compile_as_given(request: Request) -> bool:
    command, settings = request.command, request.settings
    if not command.sycl or settings.host_compiler or settings.device_flags or _only_asks(command):
        return False
    # DPC++'s own default is fast math, and the project's other files get another.
    return _has_no_sycl(request) and request.has_ordinary_compiler()


def _with_sycl_headers(request: Request, *, clang: bool) -> list[str]:
    from sycl_tool.toolchain import headers

    arguments = request.command.host_arguments(clang=clang, offloading=True)
    with suppress(SyclToolError):  # The source may need no DPC++.
        arguments += headers.options_for_plain_file(request.dpcpp())
    return [*request.compiler.command, *arguments]


def _refuse_unknown_to_dpcpp(request: Request) -> None:
    for_dpcpp = request.command.routed(Route.DPCPP, Route.DEVICE_LINK)
    if idle := [option for option in for_dpcpp if option.name.startswith("-fsycl")]:
        # They do nothing here, but a configure check must learn whether DPC++ knows them.
        from sycl_tool.toolchain import probe

        probe.refuse_unknown(str(request.dpcpp().compiler), words_of(idle))


def _banner(request: Request) -> list[str]:
    if request.command.has("--version") and cmake_probes.names_us_as_sycl_compiler():
        return [str(request.dpcpp().compiler), "--version"]
    return []

"""Chooses the name and the options with which DPC++ links one target's device code.

Each target is linked by itself, with the words that the user wrote for it, at its compile or at
this link. The result is what one bare `icpx` command with all those words would have given it.
"""

import functools
import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from sycl_tool.cmdline.command import parse_options
from sycl_tool.cmdline.table import LEVELS, Route
from sycl_tool.formats.parts import Part
from sycl_tool.formats.target import GPU_TRIPLES, JIT, Target
from sycl_tool.link.host_side import HostLink
from sycl_tool.toolchain import probe, targets

Words = tuple[str, ...]
TARGETS = "-fsycl-targets="
ROUNDED = ("-foffload-fp32-prec-div", "-foffload-fp32-prec-sqrt")
_ADDRESSED = re.compile(r"(-X(?:sycl-target-\w+|device-post-link|spirv-[\w-]+))=(.*)")
_ARCHITECTURE = re.compile(r"--(?:offload|cuda-gpu)-arch=(\S+)")
_DEVICE = re.compile(r"(?:^|\s)-device\s+\S+")


class Chosen(NamedTuple):
    name: str
    options: list[Words]


class Chooser(NamedTuple):
    # The link's own options, and the names of the targets that it asks for.
    given: Sequence[Words]
    asked: Sequence[str]
    # Returns the name under which objects hold the target that a user's name means.
    canonical: Callable[[str], str]
    # Says whether this DPC++ has the options of ROUNDED.
    can_round: Callable[[], bool]

    def choose(self, target: Target, parts: Iterable[Part]) -> Chosen:
        notes = (part.note.link_options for part in parts if part.note)
        noted = list(dict.fromkeys(tuple(option) for options in notes for option in options))
        compiled = [o[0].removeprefix(TARGETS) for o in noted if o[0].startswith(TARGETS)]
        names = (name for name in (*self.asked, *compiled) if self._means(name, target))
        name = next(names, target.name)

        # Options for an unnamed back end mean the targets that the link asks for.
        is_asked = not self.asked or any(map(target.answers_to, map(self.canonical, self.asked)))
        given = self._for(name, (o for o in self.given if is_asked or not _is_unaddressed(o)))
        noted = self._for(name, (o for o in noted if not o[0].startswith(TARGETS)))
        options = [*_yielding_to(given, noted), *given]
        if target.triple in GPU_TRIPLES.values():
            options = self._with_architecture(target, name, options, name in compiled)
        if target.machine in (JIT, "spir64_gen") and _wants_ieee(options) and self.can_round():
            options = [*((word,) for word in ROUNDED), *options]
        return Chosen(name, options)

    def _means(self, name: str, target: Target) -> bool:
        by_triple = target.triple in GPU_TRIPLES.values() or not target.arch
        return self.canonical(name) in (target.name, target.machine if by_triple else "")

    def _for(self, name: str, options: Iterable[Words]) -> list[Words]:
        """Returns the options that apply to the target `name`.

        An option such as -Xsycl-target-backend=TARGET is dropped if it names another target,
        and otherwise loses its "=TARGET", since each link has only one.
        """
        kept = []
        for option in options:
            if not (addressed := _ADDRESSED.fullmatch(option[0])):
                kept.append(option)
            elif self.canonical(addressed[2]) == self.canonical(name):
                kept.append((addressed[1], *option[1:]))
        return kept

    def _with_architecture(
        self, target: Target, name: str, options: list[Words], is_as_compiled: bool
    ) -> list[Words]:
        """Keeps only this target's --offload-arch.

        A triple may stand for several GPUs, and this link is for one of them.
        """
        named = {}
        for option in options:
            architecture = _ARCHITECTURE.fullmatch(option[-1])
            if architecture and len(option) > 1:
                named[option] = architecture[1]
        if self.canonical(name) != target.machine:
            return [option for option in options if option not in named]
        own = [option for option in options if named.get(option, target.arch) == target.arch]
        if target.arch in named.values() or (is_as_compiled and not named) or not target.arch:
            return own
        return [*own, ("-Xsycl-target-backend", f"--offload-arch={target.arch}")]


def chooser_for(link: HostLink) -> Chooser:
    workspace, command = link.workspace, link.command
    settings = workspace.settings
    for_device = list(parse_options([*settings.device_flags, *command.for_side("-Xarch_device")]))
    given = [
        option.words
        for option in (*command.options, *for_device)
        if option.route is Route.DEVICE_LINK or option.name in LEVELS
    ]
    given += [("-Xarch_device", *o.words) for o in for_device if o.name == "-fsanitize"]

    def can_round() -> bool:
        return probe.takes_option(str(workspace.dpcpp.compiler), ROUNDED[0], workspace.cache)

    def canonical(name: str) -> str:
        return targets.canonical(workspace.dpcpp, workspace.cache, name)

    return Chooser(given, settings.targets, functools.cache(canonical), functools.cache(can_round))


def _is_unaddressed(option: Words) -> bool:
    is_for_back_end = option[0].startswith(("-Xs", "-Xsycl-target")) and "-Xspirv" not in option[0]
    return is_for_back_end and not _ADDRESSED.fullmatch(option[0])


def _yielding_to(given: Sequence[Words], noted: Sequence[Words]) -> list[Words]:
    """Returns the compiles' options, `noted`, except those that the link has in `given`.

    Only one -device survives: the link's if it has one, and otherwise the first.
    """
    has_device = any(_names_device(option) for option in given)
    kept: list[Words] = []
    for option in (option for option in noted if option not in given):
        if has_device and _names_device(option):
            rest = _DEVICE.sub("", option[-1]).strip()
            kept += [(option[0], rest)] if rest else []
        else:
            kept.append(option)
            has_device |= _names_device(option)
    return kept


def _names_device(option: Words) -> bool:
    return len(option) > 1 and bool(_DEVICE.search(option[-1]))


def _wants_ieee(options: Sequence[Words]) -> bool:
    """Says whether the options ask for the precise model.

    On an Intel GPU, even the precise model divides and takes roots approximately.
    """
    models = [" ".join(o) for o in options if o[0].startswith(("-fp-model", "-ffp-model"))]
    has_chosen = any("offload-fp32-prec" in option[0] for option in options)
    return bool(models) and models[-1].endswith(("precise", "strict")) and not has_chosen

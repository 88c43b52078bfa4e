"""Proves which of the device's kernels each unnamed launch of the host is.

Compilers number lambdas differently, so a name proves nothing. A launch and a kernel are the same
if their names are equal but for those numbers, and their lambdas are on the same lines.
Look-alikes, as from one macro, pair in their written order, and only if both sides have as many.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from sycl_tool.compile.agreement import lambda_text
from sycl_tool.compile.agreement.members import counterparts
from sycl_tool.dpcpp import names
from sycl_tool.dpcpp.launches import Launch
from sycl_tool.formats.layouts import Kind, Place, Type

_LAMBDA_NUMBER = re.compile(r"#(\d+)\}")
_NOISE = re.compile(r"\[abi:\w+\]|(?<=auto):\d+|#\d+(?=\})| ")
_PARENTHESES = re.compile(r"\([^()]*\)")
# What stands before a lambda that is in no function: a variable's name, for some compilers.
_PLAIN_SCOPE = re.compile(r"(?<![\w:)>}\]])((\w+|\(anonymousnamespace\))::)+(?=\{lambda)")


class Candidate(NamedTuple):
    name: str
    # Demangled.
    shown: str
    object: Type


def pair(launches: Sequence[Launch], kernels: Sequence[Candidate], *, gcc: bool) -> dict[int, str]:
    """From each launch's key to its kernel's name. `kernels` are in the device pass's order."""
    paired: dict[int, str] = {}

    def take(
        host_class: Callable[[Launch], object], device_class: Callable[[Candidate], object]
    ) -> None:
        classes = defaultdict(list)
        taken = set(paired.values())
        for kernel in kernels:
            if kernel.name not in taken:
                classes[device_class(kernel)].append(kernel)
        look_alikes = defaultdict(list)
        for launch in launches:
            if launch.key not in paired:
                fitting = (k for k in classes[host_class(launch)] if _same_lines(k, launch, gcc))
                look_alikes[tuple(fitting)].append(launch)
        claimed = [kernel for group in look_alikes for kernel in group]
        for group, theirs in look_alikes.items():
            if len(group) == len(theirs) and all(claimed.count(kernel) == 1 for kernel in group):
                paired.update(_in_order(group, theirs, gcc))

    take(lambda launch: _exact(launch.name, gcc), lambda kernel: _exact(kernel.shown, gcc))
    take(lambda launch: outline(launch.name, gcc), lambda kernel: outline(kernel.shown, gcc))
    take(lambda launch: launch.stable, lambda kernel: names.hashed(kernel.name))
    return paired


def _exact(text: str, gcc: bool) -> str:
    text = _NOISE.sub("", text)
    if gcc:
        return text
    # Clang names some lambdas by a number alone.
    text = re.sub(r"\$_\d+", "{lambda}", text.replace("{unnamedtype}", "{lambda}"))
    while (plainer := re.sub(r"\{lambda\([^{}]*(\{lambda\}[^{}]*)*\)\}", "{lambda}", text)) != text:
        text = plainer
    return text


def outline(text: str, gcc: bool) -> str:
    """Without functions' parameters, which compilers mangle differently and a line tells too."""
    text = _PLAIN_SCOPE.sub("", _exact(text, gcc))

    def bracketed(match: re.Match[str]) -> str:
        start, end = match.span()
        is_function = re.match(r"(const|volatile|&)*::", match.string[end:])
        return "[]" if is_function and start else f"[{match[0][1:-1]}]"

    while "(" in text and (plainer := _PARENTHESES.sub(bracketed, text)) != text:
        text = plainer
    return text


def _same_lines(kernel: Candidate, launch: Launch, gcc: bool) -> bool:
    """Outside a template, g++ says that a lambda is where its list of captures ends."""
    return all(
        theirs.line == ours.line or (gcc and theirs.line == lambda_text.closing_line(ours))
        for ours, theirs in _places(kernel.object, launch.object, set())
    )


def _places(device: Type, host: Type, seen: set[Type]) -> Iterator[tuple[Place, Place]]:
    """Of the lambdas that both objects hold or point to."""
    if device in seen or device.kind is not host.kind:
        return
    seen.add(device)
    if device.kind is not Kind.RECORD:
        if device.target and host.target:
            yield from _places(device.target, host.target, seen)
        return
    if device.place and host.place:
        yield device.place, host.place
    for ours, theirs in counterparts(device, host):
        if theirs:
            yield from _places(ours.type, theirs.type, seen)


def _in_order(
    kernels: Sequence[Candidate], launches: Sequence[Launch], gcc: bool
) -> dict[int, str]:
    if not gcc:
        # Clang's numbers say nothing, but it instantiates as the device pass does.
        by_size = sorted(kernels, key=lambda kernel: kernel.object.size)
        by_key = sorted(launches, key=lambda launch: (launch.object.size, launch.key))
        return {launch.key: kernel.name for launch, kernel in zip(by_key, by_size, strict=True)}
    ours = defaultdict(list)
    for kernel in kernels:
        places = _places(kernel.object, launches[0].object, set())
        ours[tuple(place for place, _ in places)].append(kernel)
    theirs = defaultdict(list)
    for launch in launches:
        places = _places(kernels[0].object, launch.object, set())
        theirs[tuple(place for _, place in places)].append(launch)
    paired: dict[int, str] = {}
    if len(ours) == len(theirs):
        for written, on_host in zip(sorted(ours), sorted(theirs), strict=True):
            paired.update(_by_numbers(ours[written], theirs[on_host], written))
    return paired


def _by_numbers(
    kernels: Sequence[Candidate], launches: Sequence[Launch], written: Sequence[Place]
) -> dict[int, str]:
    """For lambdas at one very place, which a macro or the expansion of a pack has made."""
    ours = {_numbers(kernel.shown): kernel.name for kernel in kernels}
    theirs = {_numbers(launch.name): launch.key for launch in launches}
    if not len(ours) == len(theirs) == len(kernels) == len(launches):
        return {}
    backwards: bool | None = False
    if len(kernels) > 1 and names.has_pack(kernels[0].name):
        # Clang instantiates a right fold from its end, and g++ from its start.
        answers = set(map(lambda_text.is_expanded_backwards, written)) - {None}
        backwards = answers.pop() if len(answers) == 1 else None
    if backwards is None:
        return {}
    ranks = zip(sorted(theirs), sorted(ours, reverse=backwards), strict=True)
    return {theirs[host]: ours[device] for host, device in ranks}


def _numbers(text: str) -> tuple[int, ...]:
    return tuple(map(int, _LAMBDA_NUMBER.findall(text)))

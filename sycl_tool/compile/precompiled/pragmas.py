"""Finds a pragma whose effect lasts beyond its header, and which g++ loses when it precompiles."""

import re
from collections import Counter
from collections.abc import Iterable

from sycl_tool.formats.layouts import Place
from sycl_tool.formats.preprocessed import Text

_STACKED = re.compile(r"#pragma (pack|GCC visibility|GCC diagnostic)[ (]*(\w*)")
_WARNING = re.compile(r'#pragma GCC diagnostic +\w+ *"-W([\w+-]+)')
_LASTING = ("#pragma scalar_storage_order", "#pragma redefine_extname", "#pragma weak")


def left_in_force(texts: Iterable[Text]) -> Place | None:
    depths: Counter[str] = Counter()
    places: dict[str, Place] = {}
    for text in (text for text in texts if "#pragma" in text.text):
        for number, line in text.lines():
            place = Place(text.path, number, 0)
            if line.startswith(_LASTING):
                return place
            if not (match := _STACKED.match(line)):
                continue
            kind, action = match.groups()
            is_outermost = not depths[kind]
            depths[kind] += (action == "push") - (action == "pop" and not is_outermost)
            # A warning that is switched off shows itself later, and the pass then runs again.
            if is_outermost and action not in ("pop", "ignored", "ignored_attributes", ""):
                places.setdefault(f"{kind} {action == 'push'}", place)
            elif not depths[kind] and action in ("pop", ""):
                places.pop(f"{kind} {action == 'pop'}", None)
    return next(iter(places.values()), None)


def named_warnings(texts: Iterable[str]) -> list[str]:
    """Returns the warnings that pragmas switch on or off, without their `-W`."""
    return sorted({name for text in texts for name in _WARNING.findall(text)})

"""Defines the inputs that shape an object. Its id and ccache's key are both made from them."""

from collections.abc import Iterable
from dataclasses import replace

from sycl_tool import disk_cache, files
from sycl_tool.cmdline.command import Option, words_of
from sycl_tool.cmdline.table import Route
from sycl_tool.compile.passes.commands import Passes
from sycl_tool.compile.scan.scans import Scans
from sycl_tool.compile.unit import Unit

_NOT_SHAPING = (Route.INPUT, Route.PREPROCESSOR, Route.DEPENDENCIES, Route.WARNING, Route.LINK)
# They say what to make and where, or whether to use a launcher.
_ONLY_OUTPUTS = ("-o", "-x", "-c", "-ccc-gcc-name", "-fsycl-host-compiler=")


def beside_the_text(passes: Passes, unit: Unit) -> str:
    """Returns a digest of all inputs but the source, its headers and the user's -I and -D.

    It has no time and no path of the toolchain, so machines can share it.
    """
    flags, plan = passes.flags, passes.plan
    given = (o for o in unit.command.without(*_ONLY_OUTPUTS).options if o.route not in _NOT_SHAPING)
    # DPC++'s own jobs show what its configuration files and variables add.
    words = [*words_of(given), *flags.unseen(), *(w for job in plan.device for w in job.command)]
    words += words_of([*flags.given.device_only, *flags.given.host_only])
    prefix = str(passes.workspace.dpcpp.prefix)
    portable = (word.replace(prefix, "") for word in words if "-prefix-map=" not in word)
    macros = sorted({**flags.facts.macros, **plan.macros}.items())
    return disk_cache.key([_mapped(unit, word) for word in portable], macros)


def identified(scans: Scans, unit: Unit) -> Unit:
    """Returns the unit with its id set, which changes with all that the object is compiled from.

    The id tells one object's file-local device variables from another's.
    """
    passes = scans.passes
    searched = (o for o in passes.flags.given.shared if o.route is Route.PREPROCESSOR)
    texts = disk_cache.digest(map(files.contents, scans.device[0].project_files()))
    places = unit.mapped(files.working_folder()), unit.mapped(unit.source)
    # The two halves of one file need one id.
    rest = "" if unit.is_half else beside_the_text(passes, unit)
    return replace(unit, id=disk_cache.key(places, _values(unit, searched), texts, rest)[:16])


def _values(unit: Unit, options: Iterable[Option]) -> list[tuple[str, str]]:
    return [(option.name, unit.mapped(option.value)) for option in options]


def _mapped(unit: Unit, word: str) -> str:
    start, slash, rest = word.partition("/")
    return start + unit.mapped(slash + rest)

"""Reads the compilers' syntax trees, to order the lambdas that look alike otherwise.

Only a few files need this: those whose lambdas have the same names and locations.
"""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import partial
from typing import NamedTuple

from sycl_tool import jobserver
from sycl_tool.compile.agreement import members, type_names
from sycl_tool.compile.agreement.pairing import Launch, Tie
from sycl_tool.compile.passes.runner import Runner
from sycl_tool.errors import FormatError
from sycl_tool.formats import clang_ast, gimple
from sycl_tool.formats.layouts import Place, Type, reachable
from sycl_tool.toolchain.demangle import demangle

_STEP = "syntax tree"
# Clang picks what it prints by a part of the name, so the wanted names get this prefix.
_PREFIX = "__sycl_tool_shown_"
# Only under its own name does `main` have no parameters in a symbol.
_RENAMED = re.compile(rf"{_PREFIX}(?:(main)\([^()]*\))?")
_PackOrders = dict[Place, set[tuple[tuple[int, ...], ...]]]


class SyntaxTrees(NamedTuple):
    # One for each target.
    device: Sequence[Runner]
    host: Runner

    def number_packs(self, objects: Sequence[Collection[Type]]) -> None:
        """Numbers the elements of each parameter pack that a lambda captures, where possible.

        `objects` holds the types of the kernel objects, in one collection for each target.
        """
        kind = self.host.run.kind
        for runner, roots in zip(self.device, objects, strict=True):
            packed = {}
            for found in reachable(roots):
                if found.place and (packs := members.captured_packs(found)):
                    packed[found] = packs
            if kind.is_dpcpp:
                # One compiler has read both sides, so their fields correspond one to one.
                for closure, packs in packed.items():
                    members.number_packs(closure, [range(len(pack)) for pack in packs])
            elif kind.numbers_captured_packs:
                unclear = [c for c in packed if not all(map(members.differ_in_type, packed[c]))]
                _number_by_trees(unclear, [runner])
            else:
                _number_by_trees(list(packed), [runner, self.host])

    def break_ties(self, ties: Sequence[Tie]) -> dict[Launch, Launch]:
        """Maps each tied launch to its kernel, by the order of their lambdas in the source.

        A tie is left out unless that order is known for both compilers.
        """
        solvable = [tie for tie in ties if len(tie.launches) == len(tie.kernels)]
        if not solvable:
            return {}
        theirs, ours = jobserver.run_both(
            partial(_in_written_order, self.host, [tie.launches for tie in solvable]),
            partial(_in_written_order, self.device[-1], [tie.kernels for tie in solvable]),
            self.host.workspace.settings.jobs,
        )
        known = (pair for pair in zip(theirs, ours, strict=True) if all(pair))
        return {launch: kernel for pair in known for launch, kernel in zip(*pair, strict=True)}


def _number_by_trees(closures: Sequence[Type], runners: Sequence[Runner]) -> None:
    """Numbers the elements of captured packs, if every compiler that is asked gives one and the
    same order.
    """
    if not closures:
        return
    names = set(map(type_names.outermost_name, demangle(c.mangled for c in closures).values()))
    tasks = [partial(_pack_orders, runner, names) for runner in runners]
    answers = jobserver.run_all(tasks, runners[0].workspace.settings.jobs)
    for closure in closures:
        sizes = [len(pack) for pack in members.captured_packs(closure)]
        listed = (answer.get(_real(closure.place), ()) for answer in answers if closure.place)
        orders = [[order for order in one if [*map(len, order)] == sizes] for one in listed]
        if len(orders[0]) == 1 and all(one == orders[0] for one in orders):
            (order,) = orders[0]
            if all(min(pack) >= 0 and len(set(pack)) == len(pack) for pack in order):
                members.number_packs(closure, order)


def _pack_orders(runner: Runner, names: Collection[str]) -> _PackOrders:
    orders: _PackOrders = defaultdict(set)
    for found in _clangs_lambdas(runner, names):
        if found.packs:
            orders[_real(found.place)].add(found.packs)
    return orders


def _real(place: Place) -> Place:
    return place._replace(file=os.path.realpath(place.file))


def _in_written_order(runner: Runner, groups: Sequence[Sequence[Launch]]) -> list[list[Launch]]:
    """Returns each group of launches, sorted by the order of their lambdas in the source.

    A group whose order is unknown is returned empty.
    """
    differing = [
        type_names.differing_lambdas([f"{one.name}, {one.object_name}" for one in group]) or []
        for group in groups
    ]
    closures: set[str] = set()
    for lambdas in differing:
        closures.update(*lambdas)
    positions = _positions(runner, closures) if closures else {}
    ordered = []
    for group, lambdas in zip(groups, differing, strict=True):
        keys = [[positions.get(closure, -1) for closure in listed] for listed in lambdas]
        order = sorted(range(len(keys)), key=keys.__getitem__)
        is_known = len({*map(tuple, keys)}) == len(group) and all(-1 not in key for key in keys)
        if is_known and not runner.run.kind.prints_syntax_trees:
            # g++'s code is in the order of evaluation, which is not always the written one. So
            # its numbers must tell the same order, or nothing is concluded.
            numbers = [[*map(type_names.number_of, lambdas[index])] for index in order]
            is_known = numbers == sorted(numbers)
        ordered.append([group[index] for index in order] if is_known else [])
    return ordered


def _positions(runner: Runner, closures: Collection[str]) -> dict[str, int]:
    """Returns numbers that order the lambdas within each function."""
    if runner.run.kind.prints_syntax_trees:
        listed = _clangs_lambdas(runner, set(map(type_names.outermost_name, closures)))
        by_symbol: dict[str, int] = {}
        for position, found in enumerate(listed):
            if not found.is_nested_in_captures:
                by_symbol |= dict.fromkeys(found.symbols, position)
    else:
        folder = runner.workspace.folder("syntax")
        action = ["-w", "-O0", "-g0", "-fno-lto", gimple.DUMP_OPTION]
        failed = runner.compile([*action, "-S", "-o", f"{folder}/all.s"], _STEP).result.code
        # It lies beside the output. GCC 10 and older misread a dump's path that has a dash.
        dump = next(folder.glob("*.omplower"), None)
        if failed or not dump:
            return {}
        by_symbol = gimple.lambda_positions(os.fsdecode(dump.read_bytes()))
    shown = demangle(by_symbol)
    return {
        type_names.closure_of(_RENAMED.sub(r"\1", shown[symbol])): position
        for symbol, position in reversed(by_symbol.items())
    }


def _clangs_lambdas(runner: Runner, names: Collection[str]) -> list[clang_ast.Lambda]:
    """Returns the lambdas in the functions and class templates with these names."""
    dumping = ["-ast-dump=json", f"-ast-dump-filter={_PREFIX}"]
    renaming = [f"-D{name}={_PREFIX}{name}" for name in sorted(names) if name]
    action = ["-w", "-fsyntax-only", *runner.run.kind.frontend_options(dumping), *renaming]
    # The new names must reach into every header, so none may be precompiled.
    result = runner.as_text().compile(action, _STEP).result
    try:
        return [] if result.code else clang_ast.lambdas(result.output)
    except FormatError:
        return []  # The lambdas then stay unmatched, and the file falls back.

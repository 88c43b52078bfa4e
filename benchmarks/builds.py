"""The rows of one build system's table."""

import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import measure
import project
import realistic
from measure import Row, Run
from sides import BARE, GXX, OURS, Side

from sycl_tool.toolchain.dpcpp import Dpcpp

_AHEAD_OF_TIME, _JUST_IN_TIME = "spir64_x86_64", "spir64"
_LAUNCHED = 30
# Of more members than these, bare icpx's program starts slowly, and its link takes minutes.
_MOST_RUN, _MOST_REPEATED = 32, 300


class Bench(NamedTuple):
    folder: Path
    system: str
    dpcpp: Dpcpp
    repeats: int

    def sides(self, targets: str, files: Mapping[str, str | Path], other: str = BARE) -> list[Side]:
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        return [
            Side.make(folder / b, self.system, b, self.dpcpp, targets, files) for b in (other, OURS)
        ]

    def row(
        self, name: str, sides: list[Side], step: Callable[[Side, int], Run], repeats: int = 0
    ) -> Row:
        theirs, ours = sides
        return measure.in_turn(
            name, repeats or self.repeats, lambda n: step(theirs, n), lambda n: step(ours, n)
        )

    def whole_project(self, files: int, clean_builds: int) -> Iterator[Row]:
        sides = self.sides(_AHEAD_OF_TIME, project.of_files(files))

        def link_after_kernel_edit(side: Side, turn: int) -> Run:
            side.compile("part0", project.kernels(0, 100 + turn))
            side.build("libparts.a")
            return side.build()

        def link_after_host_edit(side: Side, turn: int) -> Run:
            side.compile("main", project.main(range(files), turn))
            return side.build()

        def move_kernels(side: Side, turn: int) -> Run:
            return side.compile("part0", "\n" * turn + project.kernels(0))

        name = f"clean build of {files} files, empty cache"
        yield self.row(name, sides, lambda side, _: side.build_from_nothing(), clean_builds)
        yield self.row("link after a kernel edit", sides, link_after_kernel_edit)
        yield self.row("link after a host edit", sides, link_after_host_edit)
        _check_agreement(sides)
        yield self._edits("one file, warm cache", sides, named=True)
        yield self.row("the same after an edit that moves its kernels", sides, move_kernels)
        yield self._edits("the same with unnamed lambdas", sides, named=False)

    def realistic_project(self, files: int, clean_builds: int) -> Iterator[Row]:
        sides = self.sides(_JUST_IN_TIME, realistic.of_files(files))
        name = f"clean build of {files} files shaped like real ones, empty cache"
        yield self.row(name, sides, lambda side, _: side.build_from_nothing(), clean_builds)
        _check_agreement(sides)

    def two_targets(self) -> Iterator[Row]:
        sides = self.sides(f"{_JUST_IN_TIME},{_AHEAD_OF_TIME}", project.of_files(1))
        for seed in (60, 61):
            sides[1].compile("part0", project.kernels(0, seed))
        yield self._edits("the same for two targets", sides, named=True)

    def _edits(self, name: str, sides: list[Side], *, named: bool) -> Row:
        def edit(side: Side, turn: int) -> Run:
            return side.compile("part0", project.kernels(0, turn, named=named))

        edit(sides[1], 50)
        return self.row(name, sides, edit)

    def small_projects(self) -> Iterator[Row]:
        files = {
            "kernels.hpp": project.HEADER,
            "main.cpp": project.kernels(0) + project.main(range(1)),
        }
        sides = self.sides(_JUST_IN_TIME, files)
        yield self.row(
            "one-file project, empty cache", sides, lambda side, _: side.build_from_nothing()
        )
        for what, text in (("no kernel", project.without_kernel), ("a kernel", project.one_kernel)):
            yield self.row(
                f"one file with the cache off and {what}, in processor time",
                sides,
                lambda side, turn, text=text: side.compile_uncached("main", text(turn)),
            )
        sides = self.sides(_JUST_IN_TIME, {"main.cpp": project.plain(0)}, GXX)
        sides[1].build()
        name = "a file with no SYCL, over g++"
        yield self.row(name, sides, lambda side, turn: side.compile("main", project.plain(turn)))

    def many_kernels(self, count: int) -> Iterator[Row]:
        sides = self.sides(_JUST_IN_TIME, {"kernels.hpp": project.HEADER, "main.cpp": ""})

        def edit(side: Side, turn: int) -> Run:
            return side.compile("main", project.many_kernels(count, turn))

        yield self.row(f"{count} kernels in one file, empty cache", sides, edit, 1)

    def link(self, members: int, archive: Path) -> Iterator[Row]:
        repeats = self.repeats if members <= _MOST_REPEATED else min(self.repeats, 2)
        sides = self._linking(archive, launched=1)
        name = f"`spir64` link of {members} members, no cached image"
        yield self.row(name, sides, lambda side, _: side.link_from_nothing(), repeats)
        if members <= _MOST_RUN:
            _check_agreement(sides)

    def first_launches(self, members: int, archive: Path) -> Iterator[Row]:
        sides = self._linking(archive, launched=_LAUNCHED)
        for side in sides:
            side.build()
        name = f"{_LAUNCHED} first launches, of {members} files that share functions"
        row = self.row(name, sides, lambda side, _: side.run())
        if row.theirs[0].output != row.ours[0].output:
            sys.exit("the programs disagree")
        yield row

    def _linking(self, archive: Path, launched: int) -> list[Side]:
        main = project.main(range(project.FIRST_COPY, project.FIRST_COPY + launched))
        sides = self.sides(_JUST_IN_TIME, {"main.cpp": main, "members.a": archive})
        for side in sides:
            side.compile("main", main)
        return sides


def _check_agreement(sides: list[Side]) -> None:
    if len(outputs := {side.run().output for side in sides}) > 1:
        sys.exit(f"the programs disagree: {outputs}")

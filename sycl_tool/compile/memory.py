"""Keeps how a file's last compile ended, as the best guess for its next."""

import json
import os
from typing import NamedTuple

from sycl_tool import cache
from sycl_tool.compile.unit import Unit
from sycl_tool.dpcpp.integration import Arrangement, Binding, Piece
from sycl_tool.workspace import Workspace

_KIND = "probes"


class Memory(NamedTuple):
    header: str
    footer: str
    binding: Binding

    @classmethod
    def recall(cls, workspace: Workspace, unit: Unit) -> "Memory | None":
        if not (stored := workspace.cache.get(_KIND, _name(workspace, unit))):
            return None
        header, footer, (keys, arrangements) = json.loads(stored)
        binding = Binding(
            {int(key): name for key, name in keys.items()},
            {
                name: Arrangement(size, tuple(Piece(*piece) for piece in pieces))
                for name, (size, pieces) in arrangements.items()
            },
        )
        return cls(header, footer, binding)

    def keep(self, workspace: Workspace, unit: Unit) -> None:
        workspace.cache.put(_KIND, _name(workspace, unit), json.dumps(self).encode())


def _name(workspace: Workspace, unit: Unit) -> str:
    source = os.path.abspath(unit.source)
    return cache.key("memory", unit.id, source, workspace.host.words, workspace.settings.targets)

"""Asks DPC++ which integration footer a precompiled prefix needs.

A library such as Kokkos declares a device_global in its common header. A source that declares none
of its own has the prefix's footer, so its host pass need not wait for the device pass to write it.
"""

import os

from sycl_tool import cache, files
from sycl_tool.compile.passes.commands import Pass
from sycl_tool.compile.precompiled.header import Header
from sycl_tool.dpcpp.integration import Integration

# The names of file-local variables start with the unit's id, for which this stands.
_ANY_UNIT = "__sycl_tool_unit"


def integration_of(header: Header, device: Pass, unit_id: str) -> Integration:
    """Returns the integration text of the prefix alone. It is empty if DPC++ rejects the prefix."""
    name = cache.key("footer", header.checked.key, device.identity, device.options)
    texts = header.workspace.cache.remember(name, lambda: _ask(header, device))
    before, after = (text.replace(_ANY_UNIT, unit_id) for text in texts)
    return Integration(before, after, [], {})


def _ask(header: Header, device: Pass) -> list[str]:
    folder = header.workspace.folder("footer")
    # No function can declare a device_global or a specialization constant.
    action = ["-w", "-fsyntax-only", "-skip-function-bodies"]
    action += [f"-fsycl-int-header={folder}/header", f"-fsycl-int-footer={folder}/footer"]
    action += [f"-fsycl-unique-prefix=uid{_ANY_UNIT}", "-x", "c++"]
    if header.checked.written.run(header.workspace, device, action, "footer", folder).code:
        return ["", ""]
    return [os.fsdecode(files.contents(f"{folder}/{name}")) for name in ("header", "footer")]

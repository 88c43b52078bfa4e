"""Finds out whether the user's own functions are defined before the include of SYCL.

DPC++ reports a broken rule for device code, such as the use of a variable that is not const, only
for a function that it has parsed in the same run.
"""

import os
import re

from sycl_tool import files
from sycl_tool.compile.passes.commands import Pass
from sycl_tool.compile.precompiled.prefix import Prefix
from sycl_tool.compile.precompiled.prelude import STOP
from sycl_tool.workspace import Workspace


def are_defined_in(workspace: Workspace, run: Pass, prefix: Prefix) -> bool:
    """Says whether the user's code defines a function before it includes SYCL.

    It compiles that code for the host to find out, and says True if the compile fails.
    """
    folder = workspace.folder("functions")
    (folder / "before.ii").write_bytes(os.fsencode(_code_of(prefix)))
    standard = [word for word in run.options if word.startswith("-std=")]
    command = [*run.program, *standard, "-w", "-fcxx-exceptions", "-fexceptions"]
    command += ["-emit-obj", "-femit-all-decls", "-disable-llvm-passes"]
    command += ["-debug-info-kind=line-tables-only", "-stack-usage-file", f"{folder}/listed"]
    if workspace.run([*command, f"{folder}/before.ii", "-o", f"{folder}/before.o"]).code:
        return True
    listed = os.fsdecode(files.contents(f"{folder}/listed")).splitlines()
    return any(not prefix.is_library(row) and not row.startswith(str(folder)) for row in listed)


def _code_of(prefix: Prefix) -> str:
    """Returns the preprocessed source up to SYCL, with line markers and no other directive."""
    texts = (t for t in prefix.tree.texts() if not t.path.startswith(("<", str(STOP))))
    return "".join(
        f'\n# {t.first_line} "{t.path}"' + re.sub(r"(?m)^#.*", "", t.text) for t in texts
    )

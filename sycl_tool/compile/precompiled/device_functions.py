"""Finds out whether the user's own functions are defined before the include of SYCL.

DPC++ reports a broken rule for device code, such as the use of a variable that is not const, only
for a function that it has parsed in the same run.
"""

import os
import re

from sycl_tool import cache, files
from sycl_tool.compile.passes.commands import Pass
from sycl_tool.compile.precompiled.prefix import Prefix
from sycl_tool.compile.precompiled.prelude import STOP
from sycl_tool.formats import preprocessed
from sycl_tool.workspace import Workspace


def are_defined_in(workspace: Workspace, run: Pass, prefix: Prefix) -> bool:
    """Says whether the user's code defines a function before it includes SYCL.

    It compiles that code for the host to find out, and says True if the compile fails.
    """
    own = (file for file in prefix.tree.walk() if file.is_real and not prefix.is_library(file.path))
    if not any(file.has_code for file in own):
        return False
    code = os.fsencode(_code_of(prefix))
    compiler = [*run.program, *(word for word in run.options if word.startswith("-std="))]
    name = cache.key("functions", run.identity, compiler, cache.digest([code]))
    return workspace.cache.remember(name, lambda: _compile(workspace, compiler, code, prefix))


def _compile(workspace: Workspace, compiler: list[str], code: bytes, prefix: Prefix) -> bool:
    folder = workspace.folder("functions")
    (folder / "before.ii").write_bytes(code)
    command = [*compiler, "-w", "-fcxx-exceptions", "-fexceptions"]
    command += ["-emit-obj", "-femit-all-decls", "-disable-llvm-passes"]
    command += ["-debug-info-kind=line-tables-only", "-stack-usage-file", f"{folder}/listed"]
    if workspace.run([*command, f"{folder}/before.ii", "-o", f"{folder}/before.o"]).code:
        return True
    listed = os.fsdecode(files.contents(f"{folder}/listed")).splitlines()
    return any(not prefix.is_library(row) and not row.startswith(str(folder)) for row in listed)


def _code_of(prefix: Prefix) -> str:
    """Returns the preprocessed source up to SYCL, with line markers and no other directive."""
    texts = (t for t in prefix.tree.texts() if not t.path.startswith(("<", str(STOP))))
    # A file that only includes others leaves no trace, so that many sources give the same text.
    with_code = (text for text in texts if preprocessed.has_code(text.text))
    return "".join(
        f'\n# {t.first_line} "{t.path}"' + re.sub(r"(?m)^#.*", "", t.text) for t in with_code
    )

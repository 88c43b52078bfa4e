"""What SCons loads for env.Tool('sycl'), from the toolpath that sycl-tool prints."""

import importlib.util
import sys
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[2]
if "sycl_tool" not in sys.modules:
    # SCons is installed elsewhere. Load this package alone: its neighbours include another SCons.
    _spec = importlib.util.spec_from_file_location("sycl_tool", _PACKAGE / "__init__.py")
    assert _spec and _spec.loader
    sys.modules["sycl_tool"] = importlib.util.module_from_spec(_spec)
    _spec.loader.exec_module(sys.modules["sycl_tool"])

from sycl_tool.scons import exists, generate  # noqa: E402

__all__ = ["exists", "generate"]

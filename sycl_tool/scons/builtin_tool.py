"""The wheel installs this as SCons/Tool/sycl.py, where env.Tool('sycl') finds it unaided."""

from sycl_tool.scons import exists, generate

__all__ = ["exists", "generate"]

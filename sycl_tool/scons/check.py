"""Adds the check Configure(env).CheckSYCL() to SCons."""

from typing import Any

from sycl_tool.scons.variables import SUFFIX

_PROGRAM = """
#include <sycl/sycl.hpp>
int main() {
  sycl::queue queue;
  int *on_device = sycl::malloc_shared<int>(1, queue);
  *on_device = 0;
  queue.single_task([=] { *on_device = 1; }).wait();
  return *on_device ? 0 : 1;
}
"""


def check_sycl(configure: Any, run: bool = False) -> bool:
    """Says whether a SYCL program builds. With `run`, its kernel must also run here."""

    def test(context: Any) -> bool:
        context.Message(f"Checking whether SYCL programs {'run' if run else 'build'}... ")
        works = context.TryRun(_PROGRAM, SUFFIX)[0] if run else context.TryLink(_PROGRAM, SUFFIX)
        context.Result(bool(works))
        return bool(works)

    return bool(configure.TestWrapper(test, configure)())

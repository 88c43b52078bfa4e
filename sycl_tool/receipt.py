"""Tells a build system how much of SYCL a command has used, so that it rebuilds no more than that.

A command that leaves no receipt may depend on every setting.
"""

from sycl_tool.settings import Settings

# The user's own command has done the job.
PLAIN = "plain"
# A link has added SYCL's run time, and no device code.
RUN_TIME = "run time"


def write(settings: Settings, use: str) -> None:
    if settings.receipt:
        with open(settings.receipt, "w") as file:
            file.write(use)

import sys

import pytest

from sycl_tool import cli, process

from support import archive


@pytest.fixture
def sycl_tool(tools, run_time, monkeypatch, capfd):
    """Runs a subcommand after a small build, and returns what it printed."""
    monkeypatch.setattr(process, "run_main", lambda main: main())
    tools.drive("-fsycl -c launches.cpp")
    tools.drive("launches.o -pie -o app")
    archive("libk.a", "launches.o", "launches.cpp")

    def run(line):
        monkeypatch.setattr(sys, "argv", ["sycl-tool", *line.split()])
        capfd.readouterr()
        cli.main()
        return capfd.readouterr().out

    return run

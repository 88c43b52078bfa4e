"""Which channel an install uses, and what a folder of packages must hold."""

import hashlib
import json
from pathlib import Path

import pytest

from sycl_tool.errors import SyclToolError
from sycl_tool.toolchain import mirrors, package_sources

from support import write


@pytest.fixture(autouse=True)
def _own_home(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("CONDARC", "CONDA_PREFIX", "CONDA_CHANNELS", "CONDA_CHANNEL_ALIAS"):
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize(
    "text",
    [
        "channel_alias: file:///mirror/",
        "custom_channels:\r\n  conda-forge: file:///mirror\r\n",
        "channels: [defaults, 'file:///mirror/conda-forge/']",
        "mirrored_channels: {conda-forge: ['file:///mirror/conda-forge']}",
    ],
)
def test_condas_own_setting_names_the_mirror(text):
    write({".condarc": text})
    assert mirrors.channel(None) == "file:///mirror/conda-forge"
    assert mirrors.channel("file:///other/") == "file:///other"


def test_a_variable_beats_a_file_and_a_bad_file_is_named(monkeypatch):
    write({".condarc": "channel_alias: file:///mirror"})
    monkeypatch.setenv("CONDA_CHANNEL_ALIAS", "file:///other")
    assert mirrors.channel(None) == "file:///other/conda-forge"
    write({".condarc": "channels: ["})
    with pytest.raises(SyclToolError, match=r"\.condarc is not a valid"):
        mirrors.channel(None)


def test_a_missing_or_damaged_package_is_named():
    with pytest.raises(SyclToolError, match=f"{package_sources.MANIFEST} is missing"):
        package_sources.Folder(Path())
    hashes = {"a.whl": hashlib.sha256(b"whole").hexdigest()}
    write(
        {
            package_sources.MANIFEST: json.dumps(
                {"version": "1", "with": [], "conda": {}, "sha256": hashes}
            )
        }
    )
    with pytest.raises(SyclToolError, match=r"a\.whl is missing"):
        package_sources.Folder(Path())
    write({"a.whl": "cut"})
    with pytest.raises(SyclToolError, match=r"a\.whl is damaged"):
        package_sources.Folder(Path())
    write({"a.whl": "whole"})
    assert package_sources.Folder(Path()).version == "1"

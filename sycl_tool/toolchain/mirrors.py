"""Finds the mirror of conda-forge that conda's own configuration names."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from sycl_tool import settings
from sycl_tool.errors import SyclToolError

CHANNEL = "conda-forge"


def channel(given: str | None) -> str:
    """Returns the channel's address, or its bare name for the public one."""
    if given:
        is_folder = os.path.isdir(folder := os.path.expanduser(given))
        return Path(folder).absolute().as_uri() if is_folder else given.rstrip("/")
    chosen: dict[str, Any] = {}
    for path in filter(os.path.isfile, _files()):
        for name, value in _read(path).items():
            chosen[name] = _merged(value, chosen.get(name))
    if alias := os.environ.get("CONDA_CHANNEL_ALIAS"):
        chosen["channel_alias"] = alias
    if listed := os.environ.get("CONDA_CHANNELS"):
        chosen["channels"] = listed.split(",")
    try:
        return _named_by(chosen)
    except (AttributeError, TypeError):
        raise SyclToolError(
            "cannot understand the channels in conda's configuration. Name one with --channel."
        ) from None


def _merged(later: Any, earlier: Any) -> Any:
    if isinstance(later, dict) and isinstance(earlier, dict):
        return earlier | later
    return later + earlier if isinstance(later, list) and isinstance(earlier, list) else later


def _named_by(chosen: dict[str, Any]) -> str:
    listed = [name.strip().rstrip("/") for name in chosen.get("channels") or ()]
    bases = [(chosen.get("custom_channels") or {}).get(CHANNEL), chosen.get("channel_alias")]
    candidates = [
        *(name for name in listed if name.endswith(f"/{CHANNEL}")),
        *(chosen.get("custom_multichannels") or {}).get(CHANNEL, ()),
        *(f"{base.rstrip('/')}/{CHANNEL}" for base in bases if base),
        # Last, since Miniforge's own file lists the public host there.
        *(chosen.get("mirrored_channels") or {}).get(CHANNEL, ()),
    ]
    return os.path.expandvars(candidates[0]) if candidates else CHANNEL


def _files() -> Iterator[str]:
    """Yields conda's configuration files in its own order, where a later one wins."""
    config = os.path.join(settings.user_folder("XDG_CONFIG_HOME", ".config"), "conda")
    root, prefix = os.environ.get("CONDA_ROOT"), os.environ.get("CONDA_PREFIX")
    folders = "/etc/conda", "/var/lib/conda", root, config, "~/.conda", "~", prefix
    for folder in (Path(folder).expanduser() for folder in folders if folder):
        pieces = sorted(folder.glob("condarc.d/*.y*ml"))
        yield from map(str, (folder / ".condarc", folder / "condarc", *pieces))
    yield os.path.expanduser("~/.mambarc")
    yield os.path.expanduser(os.environ.get("CONDARC", ""))


def _read(path: str) -> dict[str, Any]:
    try:
        return dict(yaml.safe_load(Path(path).read_bytes()) or {})
    except (yaml.YAMLError, TypeError, ValueError):
        raise SyclToolError(
            f"{path} is not a valid conda configuration. Fix it, or use --channel."
        ) from None

"""What each version of DPC++ has printed about the sources in tests/recorded."""

import pytest

from support import RECORDED

VERSIONS = sorted(RECORDED.glob("dpcpp-*"))
NAMED, UNNAMED = "_ZTSZ5namedPiP4DatasE3Sum", "_ZTSZ7unnamedPiEUlvE_"
each_version = pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)

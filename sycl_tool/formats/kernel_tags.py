"""Tags in kernels' names. The run time knows a kernel by its name alone, across all libraries.

A compile tags the kernels that are local to its file. A link tags a kernel whose name other code
has too, or may have. A tag is a vendor's qualifier of the type, so profilers still read the name.
"""

import re

TYPE_NAME = "_ZTS"
_DIGITS = 12
_TAG = re.compile(rf"U14[fl]_[0-9a-f]{{{_DIGITS}}}")
_LINKS_TAG = re.compile(rf"U14l_[0-9a-f]{{{_DIGITS}}}")


def for_file(name: str, digest: str) -> str:
    return _tagged(name, f"U14f_{digest[:_DIGITS]}")


def for_link(name: str, digest: str) -> str:
    """include/sycl/kernel_bundle.hpp knows this form too."""
    return _tagged(name, f"U14l_{digest[:_DIGITS]}")


def as_compiled(name: str) -> str:
    return _LINKS_TAG.sub("", name)


def as_written(name: str) -> str:
    return _TAG.sub("", name)


def _tagged(name: str, tag: str) -> str:
    # A free function's kernel is named as a function, which takes no qualifier.
    return name.replace(TYPE_NAME, TYPE_NAME + tag, 1) if name.startswith(TYPE_NAME) else name + tag

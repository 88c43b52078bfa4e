"""Show the cache's size and hits, or clear it."""

from argparse import ArgumentParser, Namespace

from sycl_tool import settings
from sycl_tool.disk_cache import KINDS, Cache

EXAMPLE = "sycl-tool cache --clear"
_COUNTED = ("headers", "images")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=["show", "clear"], default="show")
    parser.add_argument("--clear", action="store_true", help="remove everything in it")


def run(arguments: Namespace) -> None:
    from rich.console import Console
    from rich.filesize import decimal
    from rich.table import Table

    chosen = settings.load()
    store = Cache(chosen)
    if arguments.clear or arguments.action == "clear":
        store.clear()
        print(f"Cleared the cache in {chosen.cache_dir}")
        return
    table = Table("kind", "entries", "size", "hits", "misses", box=None)
    total = 0
    for kind in KINDS:
        sizes = [size for _, size, _ in store.entries(kind)]
        total += sum(sizes)
        counts = (str(store.counted(kind, hit=hit)) for hit in (True, False))
        table.add_row(
            kind, str(len(sizes)), decimal(sum(sizes)), *counts if kind in _COUNTED else ()
        )
    state = "" if store.enabled else " (off)"
    print(f"{chosen.cache_dir}{state}: {decimal(total)} of {decimal(store.limit)}")
    Console().print(table)

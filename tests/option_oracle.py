"""The compiler half of the transparency oracle: GCC's own options, with and without sycl-tool.

The suite runs a slice. For all options, in groups of SIZE: python tests/option_oracle.py SEED SIZE
A third argument limits the number of groups, and further ones name the kinds of file.
"""

import random
import re
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from sycl_tool.formats import depfile

from support import STRICT, found_dpcpp, run, write

# Each line gives some warning something to say.
_BODY = """
#include "own.hpp"
#include <system.hpp>
struct Base { virtual int f(int unused) { return OWN; } int member; };
static int never_called(long wide) { int n = wide; { int wide = 1; n += wide; } return n; }
int sum(int *p, unsigned n) { int s = 0, idle; for (int i = 0; i < n; ++i) s += p[i]; return s; }
float half(double x) { Base base; return (float)x / base.f(0) == 0.5f; }
"""
# A SYCL file may have pragmas for DPC++, so only the others are warned of one.
_PRAGMA = "#pragma unheard of\n"
_CORE = "#include <sycl/detail/core.hpp>\n"
SOURCES = {
    "no SYCL": _BODY + _PRAGMA,
    "speaks of SYCL": "// No SYCL." + _BODY + _PRAGMA,
    "device function": "SYCL_EXTERNAL int device();\nSYCL_EXTERNAL int device() { return 1; }"
    + _BODY,
    "no kernel": _CORE + "void wait(sycl::queue &q) { q.wait(); }" + _BODY,
    "kernel": _CORE + "void go(sycl::queue &q, int *p) { q.single_task([=] { *p = 1; }); }" + _BODY,
}
# What GCC's help shows only with a placeholder, or not at all.
_WITH_VALUES = """
    -O1|-O2|-O3|-Os|-Og|-g|-g0|-g1|-g3|-ggdb|-gdwarf-3|-gdwarf-4|-g -gsplit-dwarf|-g -gz|-flto|-pipe
    -MD|-MMD|-MD -MP|-MMD -MF other.d|-MD -MT a -MQ b$c|-Wp,-MD,deps.d|-Wp,-MMD,deps.d|--coverage
    -save-temps|-save-temps=obj|-save-temps=cwd|-fdump-tree-original|-fdump-lang-class|-Wall|-Wextra
    -fcallgraph-info|-dumpbase base|-dumpdir out/x-|-Wa,-al=listing|-fopt-info-all=info.txt|-Werror
    -Wp,-DOWN=2 -DOWN=3|-Xpreprocessor -DOWN=4|-include own.hpp|-imacros own.hpp|-std=c++20|-w
    -fmax-errors=1|-fdiagnostics-color=always|-fdiagnostics-format=json|-fmessage-length=40|-Wshadow
    -fsanitize=address|-fsanitize=undefined|-fvisibility=hidden|-march=x86-64-v3|-pedantic-errors
    -ffile-prefix-map=/=/x/|-fprofile-generate|-frandom-seed=1|-fno-exceptions|-fno-rtti|-Wconversion
"""
# These compile nothing, or report on the compiler's whole run or on SYCL's own headers.
_ABOUT_THE_RUN = re.compile(
    r"-(v|H|Q|time|fmem-report.*|f.*-report.*|fstats|fopt-info|fdbg-cnt-list|Wsystem-headers|-.*"
    r"|.*help|f(no-)?version|fmodule-only|fdump-(ada|internal).*)$"
)


@cache
def gcc_options():
    """Returns each option of g++'s that takes no value, its opposite, and the list above."""
    kinds = ("common", "optimizers", "warnings", "c++", "target")
    text = "".join(run("g++", f"--help={kind}").stdout for kind in kinds)
    plain = set(re.findall(r"(?m)^  (-[fWmg][\w+-]*[a-z0-9])(?: |$)", text))
    opposite = {f"{name[:2]}no-{name[2:]}" for name in plain if name[1] == "f"}
    return sorted(name for name in plain | opposite if not _ABOUT_THE_RUN.match(name))


def valued_options():
    return re.split(r"\||\n +", _WITH_VALUES.strip())


def seen(compiler, kind, options):
    """Returns what a user can see of one compile, but for the object's code."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        own = "#ifndef OWN\n#define OWN 1\n#endif\n#if OWN == 3\n#warning three\n#endif"
        write(
            {"f.cpp": SOURCES[kind], "own.hpp": own, "system/system.hpp": "", "out/x": ""}, folder
        )
        words = [*" ".join(options).split(), "-isystem", "system", "-c", "f.cpp", "-o", "out/f.o"]
        result = run(*compiler, *words, cwd=folder, ok=None, env=STRICT)
        result.said = result.said.replace(name, "")
        if result.returncode:
            return {"status": result.returncode, "messages": _messages(result, kind)}
        made = {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}
        # -save-temps also keeps the device pass's files.
        made = {name for name in made if not re.search(r"-(header.h|footer.h|sycl-.*bc)$", name)}
        sections = run("readelf", "-SW", folder / "out/f.o", ok=None).stdout
        # A SYCL object has machine code beside the intermediate code, and g++'s own has not.
        sections = "" if "-flto" in words else sections
        return {
            "status": 0,
            "messages": _messages(result, kind),
            "files": sorted(made),
            "rules": [_rule(folder / name) for name in sorted(made) if name.endswith(".d")],
            "debug": sorted(set(re.findall(r"\] \.z?debug_(info|line|macro|addr|loc)", sections))),
        }


def _messages(result, kind):
    # Our headers stand in the chains of includes that lead into SYCL's.
    return (
        re.findall(r"(?m)^\S*f\.cpp:\d.*", result.said) if _CORE in SOURCES[kind] else result.said
    )


def _rule(path):
    text = path.read_text()
    own = [name for name in depfile.prerequisites(text) if not name.startswith("/")]
    is_phony = [f"{name}:" in text for name in own]
    has_system_headers = "system.hpp" in text
    return text.partition(":")[0], sorted(set(own)), sorted(set(is_phony)), has_system_headers


def _own_compiler(kind):
    words = ["g++", "-DSYCL_EXTERNAL="] if "device function" in kind else ["g++"]
    return [*words, f"-idirafter{found_dpcpp().include}"] if _CORE in SOURCES[kind] else words


# The manual lists these. Other ABIs and stabs take DPC++'s route, the checks need more than -g1
# gives, and with no output, side files are not named after one.
_KNOWN = re.compile(r"-(m16|m32|mx32|gstabs|g1|fvar-tracking(-uninit)?|fsyntax-only)")


def _fails_by_a_warning(messages):
    return "[-Werror" in messages and "command-line option" not in messages


def difference(kind, options):
    """Returns what differs. A command that g++ refuses is left out, since DPC++ may serve it."""
    wanted = seen(_own_compiler(kind), kind, options)
    if wanted["status"] and not _fails_by_a_warning(str(wanted["messages"])):
        return None
    got = seen(["sycl-c++", "-DSYCL_TOOL_ENABLE=1"], kind, options)
    return {key: (wanted.get(key), got.get(key)) for key in wanted if wanted[key] != got.get(key)}


def findings(kind, options):
    """Yields the smallest groups of these options that make a difference."""
    options = [option for option in options if kind == "no SYCL" or not _KNOWN.fullmatch(option)]
    found = difference(kind, options)
    if found == {} or (found is None and len(options) <= 1):
        return
    halves = [options[: len(options) // 2], options[len(options) // 2 :]] if options[1:] else []
    smaller = [finding for half in halves for finding in findings(kind, half)]
    yield from smaller or ([(options, found)] if found else [])


def groups(seed, size):
    """Every option is in one group, and each with a value is paired with another such."""
    chance = random.Random(seed)
    plain, valued = list(gcc_options()), valued_options()
    chance.shuffle(plain)
    pairs = [[option, chance.choice(valued)] for option in valued]
    found = pairs + [plain[at : at + size] for at in range(0, len(plain), size)]
    return chance.sample(found, len(found))


def _report(job):
    found = list(findings(*job))
    for options, differing in found:
        print(job[0], "|", " ".join(options), "|", str(differing)[:600], flush=True)
    return len(found)


if __name__ == "__main__":
    seed, size, *most = map(int, sys.argv[1:4])
    chosen = groups(seed, size)[: most[0] if most else None]
    jobs = [(kind, options) for kind in sys.argv[4:] or SOURCES for options in chosen]
    with ThreadPoolExecutor(2) as pool:
        count = sum(pool.map(_report, jobs))
    print(f"{len(jobs)} groups, {count} findings")
    sys.exit(bool(count))

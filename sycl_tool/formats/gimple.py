"""Reads where each lambda is made, from the intermediate code that g++ dumps."""

import re

DUMP_OPTION = "-fdump-tree-omplower-uid"
_SYMBOL = re.compile(r".* \((\S+), funcdef_no=")
# A lambda's class is __lambda1 to GCC 8, and ._1 or ._anon_1 to later ones.
_CLOSURE = r"struct (?:\._anon_|\._|__lambda)(\d+)D\.\d+"
_OWNER = re.compile(rf"\((?:const )?{_CLOSURE} \* const (?:__closure|this)D")
_DEFINED_HERE = re.compile(rf"^ *typedef {_CLOSURE} ", re.MULTILINE)
_VARIABLE = re.compile(rf"^ *(?:const )?{_CLOSURE} (\w*D\.\d+);$", re.MULTILINE)
_DECLARATION = re.compile(r" *[^=(]*D\.\d+;")
_ASSIGNMENT = re.compile(r" *(_\d+|D\.\d+) = (.*)")
_OPERAND = re.compile(r"\b(\w*D\.\d+|_\d+)\b(\.?)")


def lambda_positions(dump: str) -> dict[str, int]:
    """Returns, by the symbol of its call operator, how far into its function a lambda appears."""
    closures: dict[str, str] = {}
    positions: dict[str, int] = {}
    for function in dump.split("\n;; Function ")[1:]:
        if "struct ._" not in function and "struct __lambda" not in function:
            continue
        head, _, body = function.partition("\n{\n")
        if (symbol := _SYMBOL.match(head)) and (owner := _OWNER.search(head)):
            closures[symbol[1]] = owner[1]
        positions |= _first_uses(body)
    return {symbol: positions[found] for symbol, found in closures.items() if found in positions}


def _first_uses(body: str) -> dict[str, int]:
    own = set(_DEFINED_HERE.findall(body))
    variables = {name: closure for closure, name in _VARIABLE.findall(body) if closure in own}
    positions: dict[str, int] = {}
    # For each temporary, the lambdas of the expression whose value it holds.
    results: dict[str, list[str]] = {}
    for line in body.split("\n") if variables else ():
        if _DECLARATION.fullmatch(line) or "{CLOBBER" in line:
            continue
        assignment = _ASSIGNMENT.match(line)
        used = []
        for name, member in _OPERAND.findall(assignment[2] if assignment else line):
            # A temporary lambda counts where it is passed on, and not where it is filled in.
            is_filled = name.startswith("D.") and member
            if name in variables and not is_filled and variables[name] not in positions:
                positions[variables[name]] = len(positions)
                used.append(variables[name])
            used += results.pop(name, [])
        # g++ evaluates a call's arguments from the last one on, but lists them as written.
        positions.update(zip(used, sorted(positions[closure] for closure in used), strict=True))
        if assignment:
            results[assignment[1]] = used
    return positions

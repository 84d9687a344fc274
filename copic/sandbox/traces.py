"""Whether a program could leave a trace in its guest. This runs inside the guest.

Rewinding a guest takes longer than most programs do, so it is skipped for those that provably
change nothing but their own values. Whatever this does not know counts as leaving a trace.
"""

import ast
import collections
import importlib
import random
import re

_OWN_VALUES = (str, list, dict, set, tuple, int, float, collections.deque, collections.Counter)
_STATELESS = ("bisect", "heapq", "itertools", "math", "random", "re", "statistics", "string")
_MEMBERS = {
    *(name for kind in (*_OWN_VALUES, re.Pattern, re.Match, random.Random) for name in dir(kind)),
    *(
        name
        for module in map(importlib.import_module, _STATELESS)
        for name in getattr(module, "__all__", dir(module))
    ),
    *("Counter", "OrderedDict", "defaultdict", "deque", "copy", "deepcopy", "dumps", "loads"),
    *("cache", "cmp_to_key", "itemgetter", "lru_cache", "partial", "reduce", "annotations"),
    *("Any", "Dict", "List", "Optional", "Set", "Tuple"),
}
# These reach any object, or show where one lies in memory.
_REFLECTIVE = {
    *("compile", "delattr", "eval", "exec", "getattr", "globals", "locals", "setattr", "vars"),
    *("hash", "id", "object", "super", "type"),
}


def may_leave_traces(program: ast.AST) -> bool:
    return not all(map(_is_harmless, ast.walk(program)))


def _is_harmless(node: ast.AST) -> bool:
    match node:
        case ast.Attribute(attr=name, ctx=context):
            return isinstance(context, ast.Load) and _is_known(name)
        case ast.ImportFrom(names=aliases):
            return all(_is_known(alias.name) for alias in aliases)
        case ast.Name(id=name):
            return name == "__name__" or not (name in _REFLECTIVE or name.startswith("__"))
    return not isinstance(node, ast.ClassDef | ast.MatchClass)


def _is_known(member: str) -> bool:
    return member in _MEMBERS and not member.startswith("_")

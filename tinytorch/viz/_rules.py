"""The rule of an edge, read from the engine's own source and written with the student's names."""

import ast
import copy
import functools
import inspect
import linecache
import re
from types import CodeType
from typing import Any

from tinytorch.graph.node import Edge
from tinytorch.viz._facts import arguments
from tinytorch.viz._names import Names

# The engine takes a short cut for squares, which would make poor reading.
_SPELT_OUT = {"_twice": "grad * (2 * input)"}


def rule_of(edge: Edge, names: Names) -> str:
    """As in `grad * b`, or "" if the formula is more than one expression."""
    formula: Any = edge.formula and inspect.unwrap(edge.formula)
    code = getattr(formula, "__code__", None)
    if code is None or (body := _body(code)) is None:
        return ""
    cells = (cell.cell_contents for cell in formula.__closure__ or ())
    known = {name: value for name, value in zip(code.co_freevars, cells, strict=True) if _is_plain(value)}
    renamed = {}
    for role, saved in arguments(edge):
        if _is_plain(saved.value):
            known[role] = saved.value
        elif name := names.of_saved(saved):
            renamed[role] = name
    return ast.unparse(_Rewriter(known, renamed).visit(copy.deepcopy(body)))


def calls_helpers(rule: str) -> bool:
    """Whether it needs more than tensor methods and arithmetic, and so more than a student has met."""
    return bool(re.search(r"\._|(?<![.\w])\w+\(", rule))


def _is_plain(value: object) -> bool:
    return all(map(_is_plain, value)) if type(value) is tuple else type(value) in (int, float, bool)


@functools.cache
def _functions(path: str) -> list[ast.Lambda | ast.FunctionDef]:
    tree = ast.parse("".join(linecache.getlines(path)))
    return [part for part in ast.walk(tree) if isinstance(part, ast.Lambda | ast.FunctionDef)]


def _body(code: CodeType) -> ast.expr | None:
    if code.co_name in _SPELT_OUT:
        return ast.parse(_SPELT_OUT[code.co_name], mode="eval").body
    found = [each for each in _functions(code.co_filename) if each.lineno == code.co_firstlineno]
    if len(found) != 1:
        return None
    if isinstance(found[0], ast.Lambda):
        return found[0].body
    *before, last = found[0].body
    only_docstring = all(isinstance(statement, ast.Expr) for statement in before)
    return last.value if isinstance(last, ast.Return) and only_docstring else None


class _Rewriter(ast.NodeTransformer):
    """Fills in the numbers and the names, and drops the branches that those numbers rule out."""

    def __init__(self, known: dict[str, Any], renamed: dict[str, str]) -> None:
        self._known, self._renamed = known, renamed

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if node.id not in self._known:
            return ast.Name(self._renamed.get(node.id, node.id.lstrip("_")))
        value = self._known[node.id]
        if isinstance(value, int | float) and value < 0:  # so that (-2) ** n keeps its brackets
            return ast.UnaryOp(ast.USub(), ast.Constant(-value))
        return ast.Constant(value)

    def visit_IfExp(self, node: ast.IfExp) -> Any:
        match self.visit(node.test):
            case ast.Constant(value):
                return self.visit(node.body if value else node.orelse)
            case ast.Compare(ast.Constant(left), [ast.Eq()], [ast.Constant(right)]):
                return self.visit(node.body if left == right else node.orelse)
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> Any:
        match node:
            case ast.Call(ast.Name("named"), [_, inner]):  # it only relabels a node
                return self.visit(inner)
        return self.generic_visit(node)

    def visit_BinOp(self, node: ast.BinOp) -> Any:
        self.generic_visit(node)
        match node:
            case ast.BinOp(left, ast.Mult(), ast.Constant(1)):
                return left
        return node

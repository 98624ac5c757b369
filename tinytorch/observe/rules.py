"""The rule of an edge, read from the engine's own source and written with the student's names."""

import ast
import copy
import functools
import linecache
from types import CodeType
from typing import Any

Pairs = tuple[tuple[str, Any], ...]

# The engine takes a short cut for squares, which would make poor reading.
_SPELT_OUT = {"_twice": "grad * (2 * input)"}
_LONGEST = 40


def rule_text(formula: Any, arguments: dict[str, Any]) -> str:
    """As in `grad * b`, or "" unless it is one short expression of tensor methods and arithmetic.

    `arguments` has, for each of the formula's, its value if that is a number, and otherwise its name or "".
    """
    if (code := getattr(formula, "__code__", None)) is None:
        return ""
    cells = dict(
        zip(code.co_freevars, (cell.cell_contents for cell in formula.__closure__ or ()), strict=True)
    )
    known = {name: value for name, value in (cells | arguments).items() if _is_plain(value)}
    renamed = {role: name for role, name in arguments.items() if isinstance(name, str) and name}
    return _written(code, tuple(known.items()), tuple(renamed.items()), repr(known))


@functools.lru_cache(1024)
def _written(code: CodeType, known: Pairs, renamed: Pairs, _tells_1_from_1_point_0: str) -> str:
    if (body := _body(code)) is None:
        return ""
    plain = _Rewriter(dict(known), {}).visit(copy.deepcopy(body))
    names = {part.id for part in ast.walk(plain) if isinstance(part, ast.Name)}
    arguments = {name.lstrip("_") for name in code.co_varnames[: code.co_argcount]}
    if not names <= arguments or len(text := ast.unparse(plain)) > _LONGEST or "._" in text:
        return ""  # it needs more than a student has met
    return ast.unparse(_Rewriter(dict(known), dict(renamed)).visit(copy.deepcopy(body)))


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
            case ast.Call(ast.Name("_in_shape"), [grad, shape]):  # `reshape`, with a quicker twin
                return self.visit(ast.Call(ast.Attribute(grad, "reshape"), [shape], []))
        return self.generic_visit(node)

    def visit_BinOp(self, node: ast.BinOp) -> Any:
        self.generic_visit(node)
        match node:
            case ast.BinOp(left, ast.Mult(), ast.Constant(1)):
                return left
        return node

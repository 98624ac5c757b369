"""Which of a notebook's earlier statements a piece of code rests on. Nothing is run: only names are read."""

import ast
import symtable
from dataclasses import dataclass


@dataclass(frozen=True, eq=False)
class Statement:
    text: str
    uses: frozenset[str]
    sets: frozenset[str]
    kind: str  # "import", "definition", "display" or "other"


def statements(source: str) -> list[Statement]:
    """The top-level statements of a cell. IPython's own lines, such as `%time`, are passed over."""
    lines = source.split("\n")
    try:
        tree = ast.parse(source)
    except SyntaxError:
        lines = [line for line in lines if not line.startswith(("%", "!"))]
        tree = ast.parse("\n".join(lines))
    found = []
    for node in tree.body:
        first = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])])
        shares_line = any(each is not node and each.lineno == node.lineno for each in tree.body)
        text = ast.unparse(node) if shares_line else "\n".join(lines[first - 1 : node.end_lineno])
        table = symtable.symtable(text, "<cell>", "exec")
        sets = {each.get_name() for each in table.get_symbols() if each.is_assigned() or each.is_imported()}
        updated = [each.target for each in ast.walk(node) if isinstance(each, ast.AugAssign)]
        uses = _globals_read(table) | (sets & {each.id for each in updated if isinstance(each, ast.Name)})
        found.append(Statement(text, frozenset(uses), frozenset(sets), _kind(node, text)))
    return found


def _globals_read(table: symtable.SymbolTable) -> set[str]:
    names = {each.get_name() for each in table.get_symbols() if each.is_referenced() and each.is_global()}
    return names.union(*map(_globals_read, table.get_children()))


def _kind(node: ast.stmt, text: str) -> str:
    if isinstance(node, ast.Import | ast.ImportFrom):
        return "import"
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return "definition"
    if isinstance(node, ast.Expr):
        shows = not isinstance(node.value, ast.Call) or text.startswith(("print(", "viz.", "demo.", "check."))
        return "display" if shows else "other"
    return "other"


def groundwork(names: set[str], earlier: list[Statement]) -> set[Statement]:
    """The statements that give these names their values, and those that may have changed the values since."""
    variables = {name for each in earlier if each.kind == "other" for name in each.sets}
    wanted, kept = set(names), set()
    for each in reversed(earlier):
        may_change = (
            each.kind == "other" and each.uses & wanted & variables and not _only_names_a_result(each)
        )
        if each.sets & wanted or may_change or (each.kind == "import" and "*" in each.text):
            kept.add(each)
            wanted = (wanted - each.sets) | each.uses
    return kept


def _only_names_a_result(statement: Statement) -> bool:
    node = ast.parse(statement.text).body[0]
    return isinstance(node, ast.Assign) and not any(
        isinstance(each, ast.Attribute | ast.Subscript)
        for target in node.targets
        for each in ast.walk(target)
    )

"""Works out from the source which strings an expression can be. What it cannot tell becomes `{}`."""

import ast
import itertools
from collections import defaultdict

UNKNOWN = "{}"
_FUNCTIONS = (ast.FunctionDef, ast.Lambda)


def _called_name(node):
    return getattr(node.func, "id", getattr(node.func, "attr", None))


class Source:
    def __init__(self, folder):
        trees = [ast.parse(path.read_text("utf-8")) for path in folder.rglob("*.py")]
        self.parents, self._calls, self._functions, self._trees = {}, defaultdict(list), {}, {}
        for tree in trees:
            nodes = [tree]
            for node in nodes:
                self._trees[node] = tree
                for child in ast.iter_child_nodes(node):
                    self.parents[child] = node
                    nodes.append(child)
                if isinstance(node, ast.Call) and node.args:
                    self._calls[_called_name(node)].append(node)
                elif isinstance(node, ast.FunctionDef):
                    self._functions[tree, node.name] = node

    def calls(self, *names):
        return [call for name in names for call in self._calls[name]]

    def constants(self):
        return {n.value for n in self.parents if isinstance(n, ast.Constant) and isinstance(n.value, str)}

    def first_arguments(self, function):
        return {text for text in self._any(c.args[0] for c in self.calls(function)) if UNKNOWN not in text}

    def items_of(self, variable):
        """The strings of the tuple, or the keys of the dict, that has this name."""
        nodes = (n for n in self.parents if isinstance(n, ast.Assign) and _binds(n.targets[0], variable))
        return self._any(item for node in nodes for item in self.items(node.value))

    def strings(self, node):
        match node:
            case ast.Constant(value=str(text)):
                return {text}
            case ast.IfExp():
                return self._any([node.body, node.orelse])
            case ast.BoolOp():
                return self._any(node.values)
            case ast.FormattedValue():
                return self.strings(node.value)
            case ast.JoinedStr():
                return self._joined(node.values)
            case ast.BinOp(op=ast.Add()):
                return self._joined([node.left, node.right])
            case ast.Subscript() if isinstance(table := self._literal(node.value), ast.Dict):
                return self._any(table.values)
            case ast.Name():
                return self._any(self._bound_to(node))
            case ast.Call() if function := self._functions.get((self._trees[node], _called_name(node))):
                return self._any([each.value for each in ast.walk(function) if isinstance(each, ast.Return)])
        return {UNKNOWN}

    def items(self, node):
        """The nodes that a loop over it gives; [None] if that is unknown."""
        match node := self._literal(node):
            case ast.Tuple() | ast.List():
                return node.elts
            case ast.Dict():
                return node.keys
            case ast.Call(func=ast.Attribute(attr="items")) if isinstance(
                table := self._literal(node.func.value), ast.Dict
            ):
                return [ast.Tuple(list(pair)) for pair in zip(table.keys, table.values, strict=True)]
        return [None]

    def _any(self, nodes):
        return set().union(*map(self.strings, nodes)) or {UNKNOWN}

    def _joined(self, nodes):
        return set(map("".join, itertools.product(*map(self.strings, nodes))))

    def _literal(self, node):
        values = self._bound_to(node) if isinstance(node, ast.Name) else []
        return values[0] if len(values) == 1 else node

    def _bound_to(self, name):
        """The values of the loop around it, else of its assignments, else of the calls that pass it."""
        scope = name
        while scope := self.parents.get(scope):
            for loop in [scope] if isinstance(scope, ast.For) else getattr(scope, "generators", []):
                if _binds(loop.target, name.id) and name not in ast.walk(loop.iter):
                    return [_part(loop.target, item, name.id) for item in self.items(loop.iter)]
            if isinstance(scope, (*_FUNCTIONS, ast.Module)):
                values = self._assigned(scope, name) + self._passed(scope, name.id)
                if values:
                    return values
        return []

    def _assigned(self, scope, name):
        statements = scope.body if isinstance(scope, ast.Module) else ast.walk(scope)
        return [
            _part(node.targets[0], node.value, name.id)
            for node in statements
            if isinstance(node, ast.Assign)
            and _binds(node.targets[0], name.id)
            and name not in ast.walk(node)
        ]

    def _passed(self, scope, name):
        parameters = scope.args.posonlyargs + scope.args.args if isinstance(scope, _FUNCTIONS) else []
        names = [parameter.arg for parameter in parameters if parameter.arg != "self"]
        if name not in names:
            return []
        nearby = (c for c in self.calls(getattr(scope, "name", "")) if self._trees[c] is self._trees[scope])
        calls = [call for call in nearby if call not in ast.walk(scope)]
        return [dict(zip(names, call.args, strict=False)).get(name) for call in calls] or [None]


def _binds(target, name):
    return any(getattr(node, "id", None) == name for node in getattr(target, "elts", [target]))


def _part(target, value, name):
    if isinstance(target, ast.Name):
        return value
    pairs = zip(target.elts, getattr(value, "elts", []), strict=False)
    return next((part for node, part in pairs if _binds(node, name)), None)

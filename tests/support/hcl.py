"""Evaluating HCL text in tests, without a module around it."""

from pathlib import Path

from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import error
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.expressions import Expression
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.functions import FunctionContext
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.syntax.files import parse_expression


class DictScope:
    """Values by dotted name, such as "var.size". It records what was asked of it."""

    def __init__(self, values=None, *, bindings=None, invariants=None, folder=Path(), planning=False):
        self.values = values or {}
        self.bindings = bindings or {}
        self.invariants = {} if invariants is None else invariants
        self.context = FunctionContext(folder, {}, planning, "2020-01-01T00:00:00Z")
        self.resolved = []

    def resolve(self, reference):
        name = ".".join(reference.names)
        self.resolved.append(name)
        if name not in self.values:
            raise error("Undeclared reference", name)
        return self.values[name]

    def select(self, reference, key):
        return None


def compiled(text, bound=()):
    return Expression(parse_expression(text, "test.tf"), frozenset(bound))


def evaluate(text, **variables):
    """Keyword arguments become `var.NAME`."""
    return compiled(text).evaluate(DictScope({f"var.{name}": value for name, value in variables.items()}))

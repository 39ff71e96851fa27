"""Values as `terraform console` and `terraform output` print them."""

from __future__ import annotations

from .numbers import format_number
from .text import quote
from .types import DYNAMIC, ObjectType, TupleType, kind_name, type_name
from .values import Keyed, Marked, Null, Object, Sequential, Tuple, Unknown, Value, type_of


def render(value: Value, indent: int = 0) -> str:
    if isinstance(value, Marked):
        if isinstance(value.value, Unknown):
            return render(value.value)
        return "(sensitive value)" if "sensitive" in value.marks else "(ephemeral value)"
    if isinstance(value, Unknown):
        return "(known after apply)"
    if isinstance(value, Null):
        return _null(value)
    if isinstance(value, str):
        return _heredoc(value, indent) if "\n" in value else quote(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, Keyed):
        lines = [f"{quote(key)} = {render(value.items[key], indent + 2)}" for key in sorted(value.items)]
        text = _bracketed("{", lines, "}", indent)
    elif isinstance(value, Sequential):
        text = _bracketed("[", [f"{render(item, indent + 2)}," for item in value.items], "]", indent)
    else:
        return format_number(value)
    return text if isinstance(value, Object | Tuple) else f"to{kind_name(type_of(value))}({text})"


def _bracketed(opener: str, lines: list[str], closer: str, indent: int) -> str:
    margin = "\n" + " " * indent
    return opener + "".join(f"{margin}  {line}" for line in lines) + (margin if lines else "") + closer


def _null(value: Null) -> str:
    kind = value.type
    if kind is DYNAMIC:
        return "null"
    if isinstance(kind, ObjectType | TupleType):
        return f"null /* {type_name(kind)} */"
    element = getattr(kind, "element", None)
    return f"to{kind_name(kind)}(null)" + (f" /* of {type_name(element)} */" if element else "")


def _heredoc(text: str, indent: int) -> str:
    lines = text.split("\n")
    marker = "EOT"
    taken = {line.strip() for line in lines}
    while marker in taken:
        marker += "_"
    margin = "\n" + " " * indent
    return margin.join([f"<<{'-' if indent else ''}{marker}", *lines, marker])

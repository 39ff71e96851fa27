"""The native syntax: the forms that people save, the errors for their mistakes, and the limits."""

import subprocess
import sys
from pathlib import Path

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang import static
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.codec import to_python
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError, Span
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.limits import (
    MAX_NESTING,
    MAX_SOURCE_BYTES,
)
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.scope import evaluate_constant
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.syntax.files import (
    parse_body,
    parse_expression,
    parse_file,
)
from support.hcl import evaluate


def attributes(body):
    return {name: to_python(evaluate_constant(a.expression)) for name, a in body.attributes.items()}


def first_error(action, *arguments):
    with pytest.raises(GroundworkError) as raised:
        action(*arguments)
    return raised.value.diagnostics[0]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"", {}),
        (b"\xef\xbb\xbfa = 1\r\nb = 2", {"a": 1, "b": 2}),
        (b"a = 1 # no newline", {"a": 1}),
        (b"# caf\xe9 in Latin-1\na = /* here too */ 1\n", {"a": 1}),
        ("이름 = 1\nनाम = 2\nwith-dash = 3\n".encode(), {"이름": 1, "नाम": 2, "with-dash": 3}),
        (b"for = 1\nif = 2\nnull = 3\n", {"for": 1, "if": 2, "null": 3}),
        (b"a = <<_E\r\nx\r\n  _E  \r\nb = 2\r\n", {"a": "x\r\n", "b": 2}),
        (b'a = "$${${1}} ${\n2\n} %%{"\n', {"a": "${1} 2 %{"}),
        (b"a = {\n  # why\n  for in in [1] :\n  in => in\n  if true\n}\n", {"a": {"1": 1}}),
    ],
)
def test_reads_files_as_people_save_them(tmp_path, cache_home, content, expected):
    (tmp_path / "a.tf").write_bytes(content)
    assert attributes(parse_file(tmp_path / "a.tf", "a.tf")) == expected


def test_blocks_keep_their_labels_and_places():
    (block,) = parse_body('\nresource "a" b {\n  inner { x = "é" }\n  empty {}\n}\n', "f").blocks
    assert (block.type, block.labels, block.span) == ("resource", ("a", "b"), Span("f", 2, 1, 2, 15))
    inner, empty = block.body.blocks
    assert inner.body.attributes["x"].expression.span == Span("f", 3, 15, 3, 18)
    assert (empty.type, empty.body.attributes) == ("empty", {})


@pytest.mark.parametrize(
    ("text", "summary", "line", "column", "phrase"),
    [
        ("a = “x”\n", "Invalid character", 1, 5, "Curly quotes"),
        ("a = f(x…)\n", "Invalid character", 1, 8, "ellipsis"),
        ("a = 1\n…\n", "Invalid character", 2, 1, "ellipsis"),
        ("a = 2 — 1\n", "Invalid character", 1, 7, "em dash"),
        ("a\xa0= 1\n", "Invalid character", 1, 2, "no-break space"),
        ("a = 'x'\n", "Invalid character", 1, 5, "double quotes"),
        ('a = "caf\udce9"\n', "Invalid character encoding", 1, 5, "UTF-8"),
        ('a = "C:\\dir"\n', "Invalid escape sequence", 1, 8, "backslash"),
        ('a = "x\nb = 1\n', "Invalid multi-line string", 1, 7, "heredoc"),
        ("a = 1, b = 2\n", "Unexpected comma after argument", 1, 6, "newlines"),
        ("a = 1\na = 2\n", "Attribute redefined", 2, 1, "f:1"),
        ("b {\n  a = 1\n", "Unclosed configuration block", 1, 3, "not closed"),
        ("b { a = 1\n}\n", "Invalid single-argument block definition", 1, 10, "one line"),
        ('b "l" = {\n}\n', "Invalid block definition", 1, 7, "equals"),
        ('b "${l}" {\n}\n', "Invalid string literal", 1, 3, "label"),
        ('"a" = 1\n', "Invalid argument name", 1, 1, "quoted"),
        ("a = b ? 1\n", "Missing false expression in conditional", 1, 10, '":"'),
        ("a <<E\nx\nE\n", "Argument or block definition required", 1, 1, "equals"),
        ("a = <<E\udc80\nx\n", "Invalid expression", 1, 5, "start of an expression"),
        ("a = b.0.1\n", "Invalid legacy index syntax", 1, 7, "[0][1]"),
        ("a = <<E\nx\nE", "Unterminated template string", 3, 2, "line 1"),
        ("a = <<E\n\n ${HOME:-x}\nE\n", "Extra characters after interpolation expression", 3, 8, "$${"),
        ('a = "%{ endfi }"\n', "Invalid template control keyword", 1, 9, 'Did you mean "endif"'),
    ],
)
def test_names_the_mistake_and_its_place(text, summary, line, column, phrase):
    found = first_error(parse_body, text, "f")
    assert (found.summary, found.span.line, found.span.column) == (summary, line, column)
    assert phrase in found.detail


DEEP = {
    "brackets": "[" * 100_000,
    "signs": "-" * 100_000 + "1",
    "conditionals": "true ? " * 100_000,
    "directives": '"' + "%{if true}" * 100_000 + '"',
    "splats": "[]" + "[*]" * 1000,
    "heredocs": "".join(f"<<E{n}\n${{" for n in range(200))
    + "1"
    + "".join(f"}}\nE{199 - n}\n" for n in range(200)),
}


@pytest.mark.parametrize("kind", DEEP)
def test_refuses_deep_nesting(kind):
    assert first_error(evaluate, DEEP[kind]).summary == "Nesting is too deep"


def test_accepts_nesting_up_to_the_limit_and_long_chains():
    depth = MAX_NESTING - 1
    assert evaluate("abs(" * depth + "var.x" + ")" * depth, x=-1) == 1
    assert evaluate(" + ".join(["var.x"] * 2000), x=1) == 2000
    assert evaluate("".join(f"var.x == {n} ? {-n} : " for n in range(1000)) + "0", x=777) == -777


def test_refuses_files_that_cannot_be_source(tmp_path):
    path = tmp_path / "a.tf"
    assert first_error(parse_file, path, "a.tf").summary == "Failed to read file"
    path.write_text("a = 1\n", encoding="utf-16")
    assert "UTF-16" in first_error(parse_file, path, "a.tf").detail
    path.write_bytes(b" " * (MAX_SOURCE_BYTES + 1))
    assert first_error(parse_file, path, "a.tf").summary == "File is too large"


def test_static_readers():
    def read(reader, text):
        return reader(parse_expression(text, "f"))

    steps = (static.Attr("b"), static.Index(0), static.Index("c"))
    assert read(static.traversal, 'a.b[0]["c"]') == ("a", steps)
    assert [read(static.traversal, text) for text in ("a[b]", "a[*].b", '"a"', "f(a)")] == [None] * 4
    assert [read(static.keyword, text) for text in ("all", "null", "a.b")] == ["all", "null", None]
    assert [read(static.string_literal, text) for text in ('"a\\n"', '"${1}"')] == ["a\n", None]


@pytest.mark.parametrize(
    "text",
    [
        "strng",
        "list()",
        "optional(string)",
        "object({a = optional(number, [])})",
        "tuple(string)",
        '"string"',
    ],
)
def test_refuses_bad_type_constraints(text):
    assert first_error(static.type_constraint, parse_expression(text, "f")).summary.startswith("Invalid")


def test_a_short_fuzz_finds_nothing():
    fuzzer = Path(__file__).parents[3] / "tools" / "fuzz-syntax"
    result = subprocess.run([sys.executable, fuzzer, "--inputs", "2000"], capture_output=True, text=True)
    assert result.stdout == "2000 inputs, 0 findings\n", result.stderr

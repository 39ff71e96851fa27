import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import Diagnostic, Span
from ansible_collections.groundwork.infra.plugins.plugin_utils.report.diagnostics import (
    diagnostics_json,
    render_diagnostics,
)

SOURCE = '\ufeff# note\r\nresource "t" "n" {\r\n\t이름 = var.size\r\n}'.encode()
PROBLEM = Diagnostic(
    "Bad size", "Too big.", Span("main.tf", 3, 7, 3, 15), address="t.n[0]", values=("var.size is 9",)
)


def at(file, line):
    return Diagnostic("Bad", span=Span(file, line, 1, line, 2))


def test_layout():
    assert render_diagnostics([PROBLEM], {"main.tf": SOURCE}).split("\n") == [
        "",
        "Error: Bad size",
        "",
        "  with t.n[0],",
        '  on main.tf line 3, in resource "t" "n":',
        "   3: \t이름 = var.size",
        "      \t       ^^^^^^^^",
        "    ├────────────────",
        "    │ var.size is 9",
        "",
        "Too big.",
    ]


def test_repeats_are_folded():
    found = [Diagnostic("Old", "Use new.", warning=True, address=f"t.n[{n}]") for n in range(1000)]
    text = render_diagnostics([*found, Diagnostic("Old", "Another cause.")], {})
    assert (text.count("Warning: Old"), text.count("Error: Old")) == (1, 1)
    assert "(and 999 more like this: t.n[1], t.n[2], t.n[3], t.n[4], t.n[5], ...)" in text


@pytest.mark.parametrize(
    ("sources", "line"),
    [
        ({"a.tfvars": 'p = "SECRET"'}, 1),
        ({"a.tfvars.json": '{"p": "SECRET"}'}, 1),
        ({"a.tf": 'variable "p" {\n  default = "SECRET"\n  sensitive = true\n}'}, 2),
        ({"a.tf": 'variable p {\n  ephemeral = true\n  default = [\n    "SECRET" oops'}, 4),
        ({"a.tf": 'variable "p" { default = "SECRET", sensitive = true }'}, 1),
        (
            {
                "override.tf": 'variable "p" { default = "SECRET" }',
                "a.tf": 'variable "p" { sensitive = true }',
            },
            1,
        ),
        ({"a.tf.json": '{"variable": {"p": {"sensitive": true, "default": "SECRET"}}}'}, 1),
    ],
)
def test_a_line_that_may_hold_a_secret_is_not_shown(sources, line):
    name, sources = next(iter(sources)), {name: text.encode() for name, text in sources.items()}
    text = render_diagnostics([at(name, line)], sources)
    assert f"on {name} line {line}" in text
    assert "SECRET" not in text + str(diagnostics_json([at(name, line)], sources))


def test_the_lines_around_a_secret_are_shown():
    lines = [
        'variable "p" {',
        "sensitive = true",
        'default = "x"',
        "condition = false",
        "}",
        'variable "q" {',
        "default = 1",
    ]
    for number in (1, 4, 7):
        assert lines[number - 1] in render_diagnostics(
            [at("a.tf", number)], {"a.tf": "\n".join(lines).encode()}
        )


def test_foreign_text_cannot_drive_the_terminal():
    problem = Diagnostic(
        "a\x1b[2J", "b\r\x9b\u202e", Span("a.tf", 1, 1, 1, 2), address="\x07", values=("\x1b",)
    )
    text = render_diagnostics([problem], {"a.tf": b"# \x1b]0;\xff"})
    assert text.replace("\n", "").isprintable()


def test_a_span_beyond_the_file():
    assert "on a.tf line 9" in render_diagnostics([at("a.tf", 9)], {"a.tf": b""})
    assert diagnostics_json([at("a.tf", 9)], {"a.tf": b""})["error_count"] == 1


def test_json_counts_bytes():
    document = diagnostics_json([PROBLEM, Diagnostic("Hm", warning=True)], {"main.tf": SOURCE})
    assert (document["valid"], document["error_count"], document["warning_count"]) == (False, 1, 1)
    place, snippet = (document["diagnostics"][0][key] for key in ("range", "snippet"))
    assert SOURCE[place["start"]["byte"] : place["end"]["byte"]] == b"var.size"
    assert snippet["code"].encode()[snippet["highlight_start_offset"] :] == b"var.size"
    assert snippet["values"] == [{"traversal": "var.size", "statement": "is 9"}]

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang import static
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.codec import to_python
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.expressions import Expression
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.scope import evaluate_constant
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.syntax.json_body import parse_json
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.types import STRING, ListType
from support.hcl import DictScope


def attribute(text, **options):
    return parse_json(f'{{"a": {text}}}', "f").content({}, **options).attributes["a"].expression


def test_the_reader_says_what_is_a_block():
    text = '{"//": "note", "r": [{"t": {"x": {"n": 1},\n"y": [{}, {}], "z": null}}], "r": {"u": {"v": {}}}}'
    body = parse_json(text, "f").content({"r": 2})
    assert body.attributes == {}
    found = [(*block.labels, block.span.line) for block in body.blocks]
    assert found == [("t", "x", 1), ("t", "y", 2), ("t", "y", 2), ("u", "v", 2)]
    assert list(body.blocks[0].body.content({}).attributes) == ["n"]


def test_strings_are_templates_unless_literal():
    text = '{"k${var.x}": ["${var.x}", "a\\\\n$${b}"]}'
    as_text = {"k${var.x}": ["${var.x}", "a\\n$${b}"]}
    scope = DictScope({"var.x": 1})
    assert to_python(Expression(attribute(text)).evaluate(scope)) == {"k1": [1, "a\\n${b}"]}
    assert to_python(Expression(attribute(text, literal={"a"})).evaluate(scope)) == as_text
    assert to_python(evaluate_constant(attribute(text))) == as_text


def test_static_readers_take_a_string_as_the_expression_it_spells():
    assert static.traversal(attribute('"a.b[1]"')) == ("a", (static.Attr("b"), static.Index(1)))
    assert static.type_constraint(attribute('"list(string)"', literal={"a"})) == ListType(STRING)
    assert static.traversal(attribute('"not a reference"')) is None


@pytest.mark.parametrize(
    ("text", "summary", "line"),
    [
        ('{\n"a": 1,\n}', "Trailing comma in object", 2),
        ('{\n"a": 1\n"b": 2}', "Missing attribute separator comma", 3),
        ('{"a":\nTrue}', "Invalid JSON keyword", 2),
        ('{"a": "\\q"}', "Invalid JSON string", 1),
        ('{"a": “b”}', "Invalid character", 1),
        ('{"a": 1,\n"a": 2}', "Duplicate argument", 2),
        ('{"a": [1', "Unclosed array", 1),
        ("", "Missing JSON value", 1),
        ("1", "Root value must be object", 1),
        ("[" * 200, "Nesting is too deep", 1),
    ],
)
def test_errors(text, summary, line):
    with pytest.raises(GroundworkError) as raised:
        parse_json(text, "f").content({})
    assert (raised.value.diagnostics[0].summary, raised.value.diagnostics[0].span.line) == (summary, line)

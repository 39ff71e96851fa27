"""What the recorded cases cannot show: references, sharing between instances, unknowns and secrets."""

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.codec import from_python
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.expressions import render_template
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.render import render
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.scope import evaluate_constant
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.static import Attr, Index
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.syntax.files import (
    parse_expression,
    parse_template,
)
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.types import BOOL, STRING
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.values import (
    SENSITIVE,
    UNKNOWN,
    Unknown,
    mark,
)
from support.hcl import DictScope, compiled, evaluate

SERVERS = from_python([{"id": "a"}, {"id": "b"}])


def diagnostics(text, **variables):
    with pytest.raises(GroundworkError) as raised:
        evaluate(text, **variables)
    return raised.value.diagnostics


def test_references_leave_out_what_loops_and_the_caller_bind():
    text = '[for k in var.a.b["c"] : [k.x, it.value, data.t.n.id, self.ip, resource.t.n, {key = 1}]]'
    assert [(r.names, r.steps) for r in compiled(text, {"it"}).references] == [
        (("var", "a"), (Attr("b"), Index("c"))),
        (("data", "t", "n"), (Attr("id"),)),
        (("self",), (Attr("ip"),)),
        (("t", "n"), ()),
    ]


@pytest.mark.parametrize("text", ["var", "foo", 'var["x"]', "data.t", "try(foo, 1)"])
def test_a_malformed_reference_fails_when_compiled(text):
    with pytest.raises(GroundworkError, match="Invalid reference"):
        compiled(text)


@pytest.mark.parametrize(
    ("text", "selects", "wraps"),
    [
        ("x.y[count.index].id", True, False),
        ("module.m[0]", True, False),
        ("element(x.y.*.id, count.index)", True, True),
        ("element(x.y[*].nic[0].ip, count.index + 1)", True, True),
        ("element(x.y.*.id[0], count.index)", False, False),
        ("[for n in [1] : x.y[n]]", False, False),
        ("x.y[it.key]", False, False),
        ("var.list[0]", False, False),
    ],
)
def test_selectors(text, selects, wraps):
    (reference,) = [r for r in compiled(text, {"it"}).references if r.names[0] != "count"]
    assert (reference.selector is not None, reference.wraps) == (selects, wraps)


@pytest.mark.parametrize("text", ["x.y[count.index].id", "element(x.y[*].id, count.index)"])
def test_a_selected_instance_spares_the_rest(text):
    expression = compiled(text)
    assert [reference.names for reference in expression.references] == [("count", "index"), ("x", "y")]
    scope = DictScope({"count.index": 1, "x.y": SERVERS})
    assert expression.references[1].selector.evaluate(scope) == 1
    assert expression.evaluate(scope) == "b"
    scope = DictScope({"count.index": 1})
    scope.select = lambda reference, key: SERVERS.items[key]
    assert expression.evaluate(scope) == "b"


@pytest.mark.parametrize("text", ["sort(x.y[*].id)[count.index]", "x.y.*.id[count.index]"])
def test_what_all_instances_share_is_evaluated_once(text):
    expression, invariants = compiled(text), {}
    scopes = [DictScope({"count.index": n, "x.y": SERVERS}, invariants=invariants) for n in (0, 1)]
    assert [expression.evaluate(scope) for scope in scopes] == ["a", "b"]
    assert scopes[1].resolved == ["count.index"]


@pytest.mark.parametrize("text", ["upper(uuid())", "templatestring(var.t, {})"])
def test_impure_calls_are_not_shared(text):
    expression, scope = compiled(text), DictScope({"var.t": "${uuid()}"})
    assert expression.evaluate(scope) != expression.evaluate(scope)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('"web-${var.id}" != null', True),
        ('"web-${var.id}" == "db-1"', False),
        ('"web${var.id}" == "wex"', Unknown(BOOL)),
        ("(var.flag ? 1 : 2) < 5", True),
        ("var.flag ? 1 : 1", 1),
        ('var.flag ? 1 : "a"', Unknown(STRING)),
        ("var.flag && false", False),
        ("var.flag || false", Unknown(BOOL)),
        ("try(var.any.key, 1)", UNKNOWN),
        ("can(var.any.key)", Unknown(BOOL)),
        ("[for n in [1] : n if var.flag]", UNKNOWN),
        ("length([for n in [1, 2] : var.id])", 2),
    ],
)
def test_unknowns(text, expected):
    assert evaluate(text, id=Unknown(STRING), flag=Unknown(BOOL), any=UNKNOWN) == expected


def test_an_unknown_keeps_its_origin_while_passed_along():
    planned = Unknown(STRING, origin="vm.id")
    assert evaluate('true ? [{a = "${var.id}"}][0].a : "x"', id=planned).origin == "vm.id"
    assert evaluate('"x${var.id}"', id=planned).origin is None


def test_errors_come_together_with_their_values():
    first, second = diagnostics(
        "[var.vm.nmae, [for n in [1, 2] : var.size * n]]", vm=from_python({"name": 1}), size="big"
    )
    assert first.detail.endswith('Did you mean "name"?')
    assert (first.span.column, first.span.end_column) == (8, 13)
    assert first.values == ("var.vm is object with 1 attribute",)
    assert (second.summary, second.values) == ("Invalid operand", ('var.size is "big"',))


@pytest.mark.parametrize(
    "text",
    [
        "var.secret.hunter",
        'var.secret["hunter"]',
        "var.secret.b + 1",
        "[for k, v in var.secret : v + 1]",
        "[for k, v in var.secret : tonumber(v)]",
        "[for k, v in var.secret : try(cidrhost(k, 1))]",
        "{for v in values(var.secret) : v => 1}",
        "true ? var.secret : {a = []}",
    ],
)
def test_errors_hold_no_secret(text):
    found = diagnostics(text, secret=mark(from_python({"hunter2": "hunter2", "b": "hunter2"}), SENSITIVE))
    assert "hunter2" not in repr(found)


@pytest.mark.parametrize(
    ("text", "digits"),
    [
        ('count.index / length("abc")', "0.33333333333333333334"),
        ('(count.index % 2) / length("abc")', "0.33333333333333333334"),
        ("count.index / 3", "0." + "3" * 154 + "5"),
    ],
)
def test_count_index_has_the_precision_of_a_length(text, digits):
    assert render(compiled(text).evaluate(DictScope({"count.index": 1}))) == digits


def test_an_instance_is_selected_by_a_plain_number():
    scope = DictScope()
    scope.select = lambda reference, key: type(key).__name__
    assert compiled('x.y[length("a")]').evaluate(scope) == "int"


@pytest.mark.parametrize(
    "text", ["sort(toset([9, var.u + 1]))", "convert([toset([9, var.u + 1])], list(list(string)))"]
)
def test_no_call_converts_the_items_of_a_partly_unknown_set(text):
    (found,) = diagnostics(text, u=UNKNOWN)
    assert "a partly unknown set of number cannot become a list of string" in found.detail


@pytest.mark.parametrize("text", ["{for v in [var.u, []] : v => 1}", "[for v in [var.u, null] : 1 if v]"])
def test_a_loop_that_is_already_unknown_does_not_check_later_items(text):
    assert evaluate(text, u=Unknown(BOOL)) == UNKNOWN


def test_try_does_not_hide_the_scopes_errors():
    (found,) = diagnostics("try(var.missing, 1)")
    assert (found.summary, found.span.column) == ("Undeclared reference", 5)


@pytest.mark.parametrize(
    ("text", "summary"), [("[var.x]", "Variables not allowed"), ("f()", "Function calls not")]
)
def test_constants_refer_to_nothing(text, summary):
    with pytest.raises(GroundworkError, match=summary):
        evaluate_constant(parse_expression(text, "f"))


def test_a_template_needs_every_variable_it_mentions():
    template, context = parse_template("%{ if on ~}\n${name}\n%{ endif ~}\n", "t"), DictScope().context
    assert render_template(template, {"on": True, "name": "a"}, context) == "a\n"
    with pytest.raises(GroundworkError, match=r't:2: .*"name". Did you mean "names"'):
        render_template(template, {"on": False, "names": "a"}, context)


def test_render():
    value = evaluate(
        '{a = tolist(["x\\ny"]), b = [tostring(null), sensitive(1), var.u], c = toset([])}', u=UNKNOWN
    )
    assert render(value).split("\n") == [
        *("{", '  "a" = tolist([', "    <<-EOT", "    x", "    y", "    EOT,", "  ])"),
        *('  "b" = [', "    tostring(null),", "    (sensitive value),", "    (known after apply),", "  ]"),
        *('  "c" = toset([])', "}"),
    ]

"""Values that explode are refused before anything prints or stores them."""

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang import codec
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.expressions import code
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.limits import MAX_NESTING
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.render import render
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.types import DYNAMIC
from support.hcl import evaluate


def chained(text, links):
    """As a chain of locals would, each built from the one before."""
    value = "ab"
    for _ in range(links):
        value = evaluate(text, last=value)
    return value


@pytest.mark.parametrize("text", ["[var.last]", "{a = var.last}", "toset([var.last])"])
def test_the_deepest_value_can_be_printed_and_stored(text):
    value = chained(text, MAX_NESTING)
    assert '"ab"' in render(value)
    assert codec.from_json(codec.loads(codec.dumps(codec.to_json(value, DYNAMIC))), DYNAMIC) == value
    with pytest.raises(GroundworkError, match=r"test\.tf:1: Nesting is too deep"):
        evaluate(text, last=value)


@pytest.mark.parametrize(
    "text", ["[var.last, var.last]", "sensitive({a = var.last, b = var.last})", '"${var.last}${var.last}"']
)
def test_doubling_is_refused(text):
    with pytest.raises(GroundworkError, match=r"test\.tf:1: Value is too large"):
        chained(text, 60)


@pytest.mark.parametrize(
    "text",
    [
        "flatten([for a in range(999) : [for b in range(999) : [for c in range(999) : c]]])",
        '"%{for a in range(999)}%{for b in range(999)}%{for c in range(999)}x%{endfor}%{endfor}%{endfor}"',
    ],
)
def test_loops_that_explode_are_refused(text):
    with pytest.raises(GroundworkError, match="Value is too large"):
        evaluate(text)


@pytest.mark.parametrize(
    "text",
    [
        "try([for a in range(40) : [for b in range(40) : b if a == b]], [])",
        '[for a in range(40) : length(format("%9999d", a))]',
    ],
)
def test_work_counts_even_if_nothing_is_kept(text, monkeypatch):
    assert len(evaluate(text).items) == 40
    monkeypatch.setattr(code, "MAX_VALUES", 1000)
    with pytest.raises(GroundworkError, match="Value is too large"):
        evaluate(text)

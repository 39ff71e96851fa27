"""Numbers, conversion and the JSON codec."""

from decimal import Decimal

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang import codec, numbers
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.convert import ConversionError, convert
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.static import type_constraint
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.syntax.files import parse_expression
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.types import DYNAMIC, STRING
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.values import has_marks, type_of
from hypothesis import given, settings
from hypothesis import strategies as st
from support.hcl import evaluate

quick = settings(derandomize=True, deadline=None, max_examples=200, database=None)


def constraint(text):
    return type_constraint(parse_expression(text, "f"))


@quick
@given(st.integers(-(10**60), 10**60), st.integers(-200, 200))
def test_a_decimal_prints_as_it_was_written(digits, exponent):
    text = f"{digits}e{exponent}"
    assert Decimal(numbers.format_number(numbers.parse_number(text))) == Decimal(text)


@quick
@given(st.floats(1e-300, 1e300))
def test_a_float_prints_with_its_own_precision(number):
    text = numbers.format_number(numbers.from_float(number))
    assert len(text.replace(".", "").strip("0")) <= 17
    assert float(text) == pytest.approx(number, rel=3e-16, abs=0)


@pytest.mark.parametrize("text", ["", ".", "1e", " 1", "1_0", "0x1", "NaN", "١", "1e999999999999", "1e-5000"])
def test_refuses_what_is_no_number(text):
    with pytest.raises(ValueError, match="number"):
        numbers.parse_number(text)


def test_optional_attributes_take_nested_defaults():
    wanted = constraint(
        "map(object({a = optional(object({b = optional(number, 1)}), {}), c = optional(bool)}))"
    )
    result = convert(evaluate('{x = {}, y = {a = null, extra = 1}, z = {a = {b = "2"}}}'), wanted)
    assert codec.to_python(result) == {
        k: {"a": {"b": b}, "c": None} for k, b in (("x", 1), ("y", 1), ("z", 2))
    }
    assert type_of(result) == constraint("map(object({a = object({b = number}), c = bool}))")


def test_conversion_keeps_marks_and_does_no_needless_work():
    wanted = constraint("list(string)")
    given = evaluate("[for n in range(20) : sensitive(n)]")
    result = convert(given, wanted)
    assert has_marks(result.items[0])
    assert convert(result, wanted) is result
    assert convert(given, wanted) is result


def test_a_conversion_error_says_where():
    with pytest.raises(ConversionError) as raised:
        convert(evaluate('[{x = 1}, {x = "big"}]'), constraint("list(object({x = number}))"))
    assert str(raised.value) == 'element 1: attribute "x": a number is required'
    assert raised.value.path == (1, "x")


def test_state_json_round_trips_exactly():
    value = evaluate(
        '{a = toset([1 / 3, 0.1, 1e-9, 1e200]), b = tomap({k = [true]}), c = tostring(null), d = "é"}'
    )
    assert codec.from_json(codec.loads(codec.dumps(codec.to_json(value, DYNAMIC))), DYNAMIC) == value


def test_state_json_is_read_leniently():
    value = codec.from_json({"n": "5", "gone": 1}, constraint("object({n = number, new = string})"))
    assert value == evaluate("{n = 5, new = tostring(null)}")


def test_python_subclasses_become_plain_values():
    class Tagged(str):
        pass

    value = codec.from_python({Tagged("a"): [Tagged("x"), 0.1, None], 2: True})
    assert value == evaluate('{a = ["x", 0.1, null], 2 = true}')
    assert type(value.items["a"].items[0]) is str
    assert convert(codec.from_python(2.0), STRING) == "2"

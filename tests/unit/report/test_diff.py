from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.codec import from_python
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.sets import make_set
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.types import NUMBER, STRING
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.values import (
    SENSITIVE,
    UNKNOWN,
    List,
    Object,
    mark,
)
from ansible_collections.groundwork.infra.plugins.plugin_utils.providers.schema import (
    Attribute,
    Body,
    NestedBlock,
)
from ansible_collections.groundwork.infra.plugins.plugin_utils.report.alignment import aligned
from ansible_collections.groundwork.infra.plugins.plugin_utils.report.diff import Differ
from ansible_collections.groundwork.infra.plugins.plugin_utils.report.secrets import Secrets
from hypothesis import given, settings
from hypothesis import strategies as st

NIC = Body({"ip": Attribute(STRING), "mtu": Attribute(NUMBER)})
SCHEMA = Body(blocks={"nic": NestedBlock(NIC)})
DATA = st.recursive(
    st.none() | st.booleans() | st.integers(0, 3) | st.text('a\n\x1b[]{}"', max_size=4) | st.just(UNKNOWN),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["id", "a", "\x1b"]), inner),
    max_leaves=6,
)


def lines(before, after, forcing=(), secrets=None):
    text = Differ(secrets or Secrets()).resource(from_python(before), from_python(after), SCHEMA, forcing)
    return [line.strip() for line in text.split("\n")[1:-1] if line]


def nics(*addresses):
    return {"nic": List(NIC.type, [Object({"ip": address, "mtu": 1500}) for address in addresses])}


def test_blocks_and_the_attribute_that_forces_replacement():
    assert lines(nics("a", "b"), nics("a", "c", "d"), [("nic", 1, "ip")]) == [
        "~ nic {",
        '~ ip  = "b" -> "c" # forces replacement',
        "# (1 unchanged attribute hidden)",
        "}",
        "+ nic {",
        '+ ip  = "d"',
        "+ mtu = 1500",
        "}",
        "# (1 unchanged block hidden)",
    ]
    assert lines(nics("a"), nics(), [("nic",)])[0] == "- nic { # forces replacement"


def test_a_sensitive_block_shows_nothing():
    shown = lines(nics("10.0.0.1"), {"nic": mark(nics("10.0.0.2")["nic"], SENSITIVE)})
    assert shown == ["~ nic {", "# This block holds a sensitive value, and is not shown.", "}"]


def test_a_set_shows_what_comes_and_goes():
    before, after = ({"s": make_set(NUMBER, items)} for items in ([1, 2, 4], [2, 3, 4]))
    assert lines(before, after) == ["~ s = [", "- 1,", "+ 3,", "# (2 unchanged elements hidden)", "]"]


def test_a_value_that_loses_its_mark_stays_hidden():
    assert lines({"p": mark("x", SENSITIVE)}, {"p": "x"}) == [
        "# This value will no longer be marked as sensitive. The value is unchanged.",
        "~ p = (sensitive value)",
    ]


def test_secrets_are_hidden_by_value_at_any_depth():
    secrets = Secrets()
    secrets.learn_text("hunter22")
    after = {"a": ["url:hunter22"], "b": '{"p": "hunter22"}', "c": "x\nhunter22", "d": {"hunter22": 1}}
    for shown in (
        lines({}, after, secrets=secrets),
        lines(after, dict.fromkeys(after, UNKNOWN), secrets=secrets),
    ):
        assert "hunter22" not in str(shown)
        assert str(shown).count("(sensitive value)") == 4


def test_json_that_is_too_deep_is_plain_text():
    assert lines({}, {"a": "[" * 500 + "]" * 500})[0].startswith('+ a = "[[[')


@settings(derandomize=True, max_examples=300, deadline=None)
@given(DATA, DATA)
def test_any_two_values_give_printable_lines_that_show_a_change(before, after):
    shown = lines({"v": before}, {"v": after})
    assert all(line.isprintable() for line in shown)
    if repr(before) != repr(after) and from_python([before]) != from_python([after]):
        assert shown[0][0] in "+-~"


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 5)), st.lists(st.integers(0, 5)))
def test_alignment_keeps_both_sequences(old, new):
    pairs = list(aligned(old, new))
    assert [was for was, _ in pairs if was is not None] == old
    assert [now for _, now in pairs if now is not None] == new
    assert all(was == now for was, now in pairs if None not in (was, now))


def test_alignment_takes_a_rotation_as_one_move():
    items = list(range(50_000))
    assert sum(None in pair for pair in aligned(items, [items[-1], *items[:-1]])) == 2

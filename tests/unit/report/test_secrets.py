import json

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.codec import from_python
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.text import quote
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.values import EPHEMERAL, SENSITIVE, mark
from ansible_collections.groundwork.infra.plugins.plugin_utils.report.secrets import HIDDEN, Secrets
from hypothesis import given, settings
from hypothesis import strategies as st


def knowing(*texts):
    secrets = Secrets()
    for text in texts:
        secrets.learn_text(text)
    return secrets


def test_only_what_is_marked_is_learned():
    secrets = Secrets()
    inner = mark(from_python({"key": ["deep-inside", 73915, 2, True]}), SENSITIVE)
    secrets.learn(from_python({"open": "public-text", "closed": inner, "brief": mark("passing", EPHEMERAL)}))
    assert (
        secrets.redact("public-text deep-inside passing 73915 2")
        == f"public-text {HIDDEN} {HIDDEN} {HIDDEN} 2"
    )
    assert secrets.holds_secret(from_python({"a": [73915]}))
    assert secrets.holds_secret(from_python({"is deep-inside": 1}))
    assert not secrets.holds_secret(from_python({"key": ["public-text", 2, True, None]}))


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text(min_size=1))
def test_escaped_forms_are_hidden(text):
    secret = f"Q{text}ZZZZ"
    as_json = json.dumps(secret, ensure_ascii=False)
    for form in (secret, as_json, json.dumps(secret), quote(secret), quote(as_json), repr(secret)):
        assert "ZZZZ" not in knowing(secret).redact(f"before {form} after")


@pytest.mark.parametrize("form", ["p%26ss%20%24%7Bx%7D", "p\\u0026ss ${x}", "p&ss $${x}"])
def test_url_go_and_hcl_forms_are_hidden(form):
    assert knowing("p&ss ${x}").redact(f"<{form}>") == f"<{HIDDEN}>"


def test_each_line_of_a_key_is_hidden():
    assert knowing("first-line\r\n  second-line\n}\n").redact("> second-line\n}") == f"> {HIDDEN}\n}}"


def test_a_short_secret_is_hidden_only_as_a_whole():
    secrets = knowing("1", "root", "", " ")
    assert secrets.redact('disk[1] is "1", "10" in line 1') == f'disk[1] is "{HIDDEN}", "10" in line 1'
    assert secrets.redact("root_disk of root") == f"root_disk of {HIDDEN}"
    assert [secrets.holds_secret(value) for value in ("1", "10", 1, "")] == [True, False, False, False]


def test_overlapping_secrets_leave_nothing_over():
    assert knowing("abcdefgh", "efghijkl", "cdefgh").redact("-abcdefghijkl-") == f"-{HIDDEN}-"


def test_many_secrets_in_a_long_text():
    passwords = [f"{number * 7919:08x}pass" for number in range(20_000)]
    assert knowing(*passwords).redact("\n".join(passwords)) == "\n".join([HIDDEN] * 20_000)

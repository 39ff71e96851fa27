import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.codec import from_python
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.functions import FunctionError, lookup
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.types import (
    BOOL,
    DYNAMIC,
    NUMBER,
    STRING,
    ListType,
)
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.values import (
    EPHEMERAL,
    SENSITIVE,
    UNKNOWN,
    List,
    Map,
    Null,
    Object,
    Refinements,
    Set,
    Tuple,
    Unknown,
    mark,
)

SECRET = "hunter2"


def secret(value):
    return mark(from_python(value), SENSITIVE)


@pytest.mark.parametrize(
    ("name", "arguments", "summary", "detail"),
    [
        ("upper", [], "Not enough function arguments", 'Missing value for "str"'),
        ("upper", ["a", "b"], "Too many function arguments", "expects only 1 argument"),
        ("upper", [None], "Invalid function argument", '"str" parameter: argument must not be null'),
        ("join", [",", ["a"], [[]]], "Invalid function argument", '"lists" parameter: element 0: string'),
        ("element", [[], 0], "Error in function call", 'Call to function "element" failed: cannot use'),
        ("list", ["a"], "Error in function call", "tolist"),
    ],
)
def test_a_failure_is_explained(call, name, arguments, summary, detail):
    with pytest.raises(FunctionError) as caught:
        call(name, *arguments)
    explained = lookup(name).explain(caught.value)
    assert explained[0] == summary
    assert detail in explained[1]


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("tonumber", [SECRET]),
        ("tobool", [SECRET]),
        ("parseint", [SECRET, 2]),
        ("base64decode", [SECRET]),
        ("lookup", [{}, SECRET]),
        ("cidrhost", [SECRET, 1]),
        ("regex", [f"({SECRET}", ""]),
        ("jsondecode", [f'{{"{SECRET}": 1, "{SECRET}": "a"}}']),
        ("yamldecode", [f"a: *{SECRET}"]),
        ("yamldecode", [f"a: !!int {SECRET}"]),
        ("csvdecode", [f"{SECRET},{SECRET}"]),
        ("timeadd", [SECRET, "1h"]),
        ("uuidv5", [SECRET, ""]),
        ("textencodebase64", ["", SECRET]),
        ("file", [SECRET]),
        ("filemd5", [SECRET]),
        ("transpose", [{SECRET: 1}]),
        ("templatestring", [f"${{{SECRET}}}", {}]),
        ("provider::terraform::encode_tfvars", [{f"{SECRET} ": 1}]),
    ],
)
def test_an_error_shows_an_argument_unless_it_is_sensitive(call, name, arguments):
    with pytest.raises(FunctionError, match=SECRET):
        call(name, *arguments)
    with pytest.raises(FunctionError) as caught:
        call(name, *(secret(each) if SECRET in str(each) else each for each in arguments))
    assert SECRET not in f"{caught.value} {caught.value!r}"
    assert caught.value.__suppress_context__


def test_marks_of_every_argument_reach_the_result(call):
    result = call("join", mark("-", EPHEMERAL), ["a", secret("b")])
    assert result == mark("a-b", SENSITIVE | EPHEMERAL)
    assert call("upper", secret(Unknown(STRING))) == secret(Unknown(STRING))


def test_picking_an_item_leaves_its_neighbours_marks_behind(call):
    assert call("element", ["a", secret("b")], 0) == "a"
    assert call("lookup", {"a": "x", "b": secret("y")}, "a", secret("z")) == "x"
    assert call("length", [secret("a")]) == 1


def test_ephemeralasnull_blanks_only_what_is_ephemeral(call):
    given = {"token": mark("t", EPHEMERAL), "both": mark(1, EPHEMERAL | SENSITIVE), "name": secret("n")}
    wanted = {"token": Null(STRING), "both": secret(Null(NUMBER)), "name": secret("n")}
    assert call("ephemeralasnull", given) == Object(wanted)


@pytest.mark.parametrize(
    ("name", "arguments", "type", "refinements"),
    [
        ("upper", [UNKNOWN], STRING, Refinements(not_null=True)),
        ("keys", [UNKNOWN], DYNAMIC, Refinements()),
        ("element", [Unknown(ListType(BOOL)), 0], BOOL, Refinements()),
        ("format", ["web-%s", UNKNOWN], STRING, Refinements(True, "web-")),
        ("format", ["web%s", UNKNOWN], STRING, Refinements(True, "we")),
        ("jsonencode", [{"a": UNKNOWN}], STRING, Refinements(True, "{")),
        ("length", [Set(STRING, ["a", Unknown(STRING)])], NUMBER, Refinements(True, "", 1, 2)),
    ],
)
def test_an_unknown_result_says_what_is_certain(call, name, arguments, type, refinements):
    result = call(name, *arguments)
    assert (result.type, result.refinements) == (type, refinements)


def test_an_unknown_item_passes_through_with_its_origin(call):
    item = Unknown(STRING, origin="vm.id")
    assert call("element", [item], 0) is item
    assert call("lookup", {"id": item}, "id") is item


class Walked:
    walks = 0

    def __iter__(self):
        self.walks += 1
        return super().__iter__()


class WalkedList(Walked, list):
    pass


class WalkedDict(Walked, dict):
    def values(self):
        self.walks += 1
        return super().values()

    def items(self):
        self.walks += 1
        return super().items()


@pytest.mark.parametrize(
    ("name", "build", "rest"),
    [
        ("element", Tuple, [3]),
        ("element", lambda items: secret(List(STRING, items)), [3]),
        ("length", Tuple, []),
        ("length", lambda items: Set(STRING, items), []),
        ("contains", lambda items: Set(STRING, items), ["07"]),
        ("slice", Tuple, [1, 2]),
        ("tolist", Tuple, []),
        ("toset", Tuple, []),
        ("lookup", Object, ["07"]),
        ("lookup", lambda items: Map(STRING, items), ["absent", "default"]),
    ],
)
def test_calling_again_does_not_walk_the_collection(call, name, build, rest):
    names = [f"{n:02}" for n in range(50)]
    items = WalkedDict(dict.fromkeys(names, "x")) if name == "lookup" else WalkedList(names)
    collection = build(items)
    first = call(name, collection, *rest)
    walks = items.walks
    assert call(name, collection, *rest) == first
    assert items.walks == walks


BILLION_LAUGHS = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("format", ["%99999999999s", "a"], "limit"),
        ("format", ["%." + "9" * 5000 + "f", 1], "limit"),
        ("format", ["%1000000[1]s" * 100, "a"], "limit"),
        ("formatlist", ["%1000000s", ["a"] * 100], "limit"),
        ("indent", [10**12, "a\nb"], "limit"),
        ("replace", ["a" * 100_000, "", "b" * 100_000], "limit"),
        ("replace", ["a" * 100_000, "/a/", "b" * 1_000_000], "limit"),
        ("join", ["a" * 1_000_000, ["b"] * 1000], "limit"),
        ("setproduct", [list(range(1000))] * 3, "limit"),
        ("range", [10**30], "more than 1024"),
        ("parseint", ["9" * 100_000, 10], "less than"),
        ("yamldecode", [BILLION_LAUGHS], "limit"),
        ("yamldecode", ["[" * 200 + "]" * 200], "limit"),
        ("jsondecode", ["[" * 100_000], "nested too deeply"),
    ],
)
def test_an_absurd_size_is_refused(call, name, arguments, message):
    with pytest.raises(FunctionError, match=message):
        call(name, *arguments)

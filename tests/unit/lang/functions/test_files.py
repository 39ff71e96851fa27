import hashlib
import os

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.functions import FunctionError
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.values import SENSITIVE, Tuple, mark


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)


def test_paths_start_at_the_configuration_or_at_home(call, folder, tmp_path):
    write(tmp_path, {"key.pub": "home", f"{folder.name}/key.pub": "config"})
    assert call("file", "key.pub") == "config"
    assert call("file", "~/key.pub") == call("file", "absent/../../key.pub") == "home"
    assert call("abspath", "a/../b") == f"{folder}/b"


def test_bytes_are_read_as_they_are(call, folder):
    write(folder, {"text": "\ufeffa\r\n", "binary": b"\xff\xfe\0"})
    assert call("file", "text") == "\ufeffa\r\n"
    assert call("filebase64", "binary") == "//4A"
    assert call("filesha256", "binary") == hashlib.sha256(b"\xff\xfe\0").hexdigest()
    with pytest.raises(FunctionError, match="not valid UTF-8"):
        call("file", "binary")


@pytest.mark.parametrize(
    ("name", "path", "message"),
    [
        ("file", "absent", 'no file exists at "absent"'),
        ("file", ".", "Is a directory"),
        ("file", "a\0b", "null character"),
        ("file", "huge", "larger than the limit"),
        ("filemd5", "absent", "no file exists"),
        ("fileexists", ".", "is a directory"),
        ("fileexists", "huge/below", "Not a directory"),
    ],
)
def test_a_bad_path_is_explained(call, folder, name, path, message):
    (folder / "huge").touch()
    os.truncate(folder / "huge", 1 << 30)
    with pytest.raises(FunctionError, match=message):
        call(name, path)


@pytest.mark.parametrize(
    ("path", "pattern", "names"),
    [
        ("d", "*", [".hidden", "a.txt", "b.md"]),
        ("d/", "**", [".hidden", "a.txt", "b.md", "sub/c.txt", "sub/deep/한.txt"]),
        (".", "**/?.txt", ["d/a.txt", "d/sub/c.txt", "d/sub/deep/한.txt"]),
        ("d", "{a,b}.{md,t{x,y}t}", ["a.txt", "b.md"]),
        ("d", "[^a].*", ["b.md"]),
        ("d", r"\a.txt", ["a.txt"]),
        ("d/sub", "../*.md", ["../b.md"]),
        ("absent", "*", []),
    ],
)
def test_fileset(call, folder, path, pattern, names):
    write(folder / "d", dict.fromkeys((".hidden", "a.txt", "b.md", "sub/c.txt", "sub/deep/한.txt"), ""))
    assert call("fileset", path, pattern).items == names


def test_fileset_follows_links_but_not_round_a_loop(call, folder):
    write(folder, {"d/a": "", "other/b": ""})
    (folder / "d/link").symlink_to("../other")
    (folder / "d/loop").symlink_to(".")
    assert call("fileset", "d", "**").items == ["a", "link/b"]


@pytest.mark.parametrize("pattern", ["[", "{a", "[a-]", "a\\"])
def test_fileset_refuses_a_malformed_pattern(call, folder, pattern):
    write(folder, {"a": ""})
    with pytest.raises(FunctionError, match="syntax error"):
        call("fileset", ".", pattern)


def test_a_template_keeps_the_type_of_a_lone_value_and_the_marks_of_its_variables(call, folder):
    write(folder, {"lone": "${v}", "text": '%{ for n in v }${n};%{ endfor }${file("lone")}'})
    assert call("templatefile", "lone", {"v": [1]}) == Tuple([1])
    assert call("templatefile", "text", {"v": [1, mark(2, SENSITIVE)]}) == mark("1;2;${v}", SENSITIVE)


def test_a_template_that_changes_is_read_again(call, folder):
    for text in ("one", "two"):
        write(folder, {"t": text})
        assert call("templatefile", "t", {}) == text


@pytest.mark.parametrize(
    ("text", "variables", "message"),
    [
        ("\n%{ if false }${absent}%{ endif }", {}, 't:2: .*does not contain key "absent"'),
        ('${templatefile("t", {})}', {}, "cannot recursively call templatefile"),
        ("${null}", {}, "null"),
        ("\n\n${", {}, "t:3"),
        ("", {"not a name": 1}, "invalid template variable name"),
        ("", [], "must be a map"),
    ],
)
def test_a_bad_template_is_explained(call, folder, text, variables, message):
    write(folder, {"t": text})
    with pytest.raises(FunctionError, match=message):
        call("templatefile", "t", variables)


def test_a_string_template_cannot_read_files(call, folder):
    write(folder, {"private": "x"})
    with pytest.raises(FunctionError, match="cannot use functions that read files"):
        call("templatestring", '${file("private")}', {})

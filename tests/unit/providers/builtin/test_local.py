import stat

from support.projects import actions

FILE = """
resource "local_sensitive_file" "a" {
  filename        = "one/two/key"
  content         = "secret"
  file_permission = "600"
}"""


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_a_file_is_made_in_the_project_with_private_folders(folder):
    folder.write(FILE).apply()
    assert [mode(folder.path / name) for name in ("one", "one/two", "one/two/key")] == [0o700, 0o700, 0o600]
    folder.destroy()
    assert list((folder.path / "one/two").iterdir()) == []


def test_a_file_that_was_edited_or_deleted_is_written_again(folder):
    folder.write(FILE).apply()
    path = folder.path / "one/two/key"
    path.chmod(0o644)
    for drift in (lambda: path.write_text("a longer text"), path.unlink):
        drift()
        assert actions(folder.apply()) == {"local_sensitive_file.a": "create"}
        assert (path.read_text(), mode(path)) == ("secret", 0o600)


def test_a_program_gets_the_environment_of_the_task_and_input_of_any_size(folder, monkeypatch):
    monkeypatch.setenv("OUTER", "process")
    folder.environment["INNER"] = "task"
    folder.write("""
        data "local_command" "a" {
          command   = "sh"
          arguments = ["-c", "echo $INNER$OUTER >&2; cat"]
          stdin     = format("%300000s", "")
        }
        output "a" { value = [data.local_command.a.stderr, length(data.local_command.a.stdout)] }""").apply()
    assert folder.outputs == {"a": ["task\n", 300000]}

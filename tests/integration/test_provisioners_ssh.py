"""remote-exec and file, against OpenSSH on loopback."""

import json
import os
import stat
import threading

import paramiko
import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError
from support.projects import Folder
from support.ssh_server import SshServer
from support.sshd import Sshd, keygen, needs_sshd, new_key, public, ssh_agent

pytestmark = needs_sshd


@pytest.fixture(scope="module")
def sshd(tmp_path_factory):
    with Sshd(tmp_path_factory.mktemp("sshd")) as server:
        yield server


@pytest.fixture
def remote(tmp_path):
    (tmp_path / "far 쪽 $side").mkdir()
    return tmp_path / "far 쪽 $side"


def provision(folder, server, *provisioners, environment=None, **settings):
    connection = {
        "host": "127.0.0.1",
        "port": server.port,
        "user": server.user,
        "private_key": server.client_key.read_text(),
        "timeout": "0s",
        "script_path": f"{folder}/script %RAND%.sh",
    } | settings
    resource = {"connection": connection, "provisioner": list(provisioners)}
    text = json.dumps({"resource": {"terraform_data": {"machine": resource}}})
    Folder(folder, environment).write(text, "main.tf.json").apply()


def inline(*lines):
    return {"remote-exec": {"inline": lines}}


def upload(destination, **what):
    return {"file": {"destination": str(destination), **what}}


def logs_in(folder, server, **settings):
    provision(folder, server, inline(f"touch '{folder}/reached'"), **settings)
    return (folder / "reached").exists()


def tree(folder):
    return {str(path.relative_to(folder)): path.is_dir() or path.read_bytes() for path in folder.rglob("*")}


def test_inline_lines_are_one_private_script_on_a_terminal_which_is_then_removed(tmp_path, sshd, remote):
    lines = (f"cd '{remote}'", "false", "A=두", 'test -t 1 && echo "$A" > seen', 'stat -c %a "$0" >> seen')
    provision(tmp_path, sshd, inline(*lines))
    assert (remote / "seen").read_text() == "두\n700\n"
    assert not list(tmp_path.glob("script *"))


def test_scripts_run_in_order_with_their_own_interpreter_until_one_fails(tmp_path, sshd, remote):
    (tmp_path / "a.sh").write_text(f"#!/bin/bash\necho ${{BASH_VERSION:+bash}} >> '{remote}/log'")
    (tmp_path / "b.sh").write_text(f"echo b >> '{remote}/log'; echo no space left >&2; exit 7")
    with pytest.raises(GroundworkError, match=r"b.sh ended with exit status 7. Output:\nno space left"):
        provision(tmp_path, sshd, {"remote-exec": {"scripts": ["a.sh", "b.sh", "a.sh"]}})
    assert (remote / "log").read_text() == "bash\nb\n"
    assert [stored.tainted for stored in Folder(tmp_path).state.objects.values()] == [True]


def test_a_script_that_is_killed_is_a_failure(tmp_path, sshd):
    with pytest.raises(GroundworkError, match=r"without an exit status|exit status 137"):
        provision(tmp_path, sshd, inline("kill -9 $$"))


def test_texts_files_and_folders_land_where_terraform_puts_them(tmp_path, sshd, remote):
    big = os.urandom(3_000_000)
    (tmp_path / "conf/sub/empty").mkdir(parents=True)
    (tmp_path / "conf/sub/a b").write_bytes(b"\0\r\n")
    (tmp_path / "conf/link").symlink_to("sub/a b")
    (tmp_path / "big").write_bytes(big)
    provision(
        tmp_path,
        sshd,
        upload(remote / "text; true", content="héllo"),
        upload(remote / "nothing", content=""),
        upload(remote / "renamed", source="~/big"),
        upload(f"{remote}/", source="conf/link"),
        upload(remote, source="conf"),
        upload(remote / "copy", source="conf"),
        upload(remote / "contents", source="conf/"),
        environment={"HOME": str(tmp_path)},
    )
    for name in ("conf", "copy", "contents"):
        assert tree(remote / name) == tree(tmp_path / "conf")
    files = {path.name: path.read_bytes() for path in remote.iterdir() if path.is_file()}
    assert files == {"text; true": "héllo".encode(), "nothing": b"", "renamed": big, "link": b"\0\r\n"}
    assert not (remote / "renamed").stat().st_mode & stat.S_IXUSR


@pytest.mark.parametrize(
    ("name", "what", "complaint"),
    [
        ("missing/file", {"content": "x"}, "No such file or directory"),
        ("", {"content": "x"}, "Is a directory"),
        ("file", {"source": "absent"}, "absent: No such file"),
        ("file", {"source": "a", "content": "b"}, "only one of"),
    ],
)
def test_an_upload_that_cannot_be_done_says_why(tmp_path, sshd, remote, name, what, complaint):
    with pytest.raises(GroundworkError, match=complaint):
        provision(tmp_path, sshd, upload(remote / name, **what))
    assert tree(remote) == {}


@pytest.mark.parametrize("algorithm", ["RSA", "ECDSA", "ED25519"])
def test_keys_from_the_tls_provider_log_in(tmp_path, sshd, algorithm):
    (tmp_path / "keys.tf").write_text(f"""
        resource "tls_private_key" "a" {{
          algorithm   = "{algorithm}"
          ecdsa_curve = "P384"
          provisioner "local-exec" {{
            command = "echo '${{self.public_key_openssh}}' >> '{sshd.folder}/authorized_keys'"
          }}
        }}""")
    assert logs_in(tmp_path, sshd, private_key="${tls_private_key.a.private_key_pem}")


def test_a_certificate_lets_in_a_key_that_is_otherwise_refused(tmp_path, sshd):
    key = new_key(tmp_path / "key")
    with pytest.raises(GroundworkError, match="refused the private key"):
        logs_in(tmp_path, sshd, private_key=key.read_text())
    keygen("-s", sshd.authority, "-I", "test", "-n", sshd.user, key)
    assert logs_in(tmp_path, sshd, private_key=key.read_text(), certificate=public(f"{key}-cert"))


@pytest.mark.parametrize("name", ["host_ed25519", "host_ecdsa", "authority"])
def test_host_key_is_any_key_of_the_machine_or_its_authority(tmp_path, sshd, name):
    assert logs_in(tmp_path, sshd, host_key=public(sshd.folder / name))


@pytest.mark.parametrize(("host", "name"), [("127.0.0.1", "client"), ("localhost", "authority")])
def test_another_host_key_or_name_gets_no_credentials(tmp_path, sshd, host, name):
    logins = sshd.log.count("Accepted publickey")
    with pytest.raises(GroundworkError, match="key is not host_key"):
        logs_in(tmp_path, sshd, host=host, host_key=public(sshd.folder / name))
    assert sshd.log.count("Accepted publickey") == logins


def test_the_agent_of_the_task_logs_in_and_is_forwarded(tmp_path, tmp_path_factory, sshd, remote):
    # More keys than the server allows tries.
    others = [new_key(tmp_path / f"other{number}") for number in range(7)]
    with ssh_agent(tmp_path_factory.mktemp("a") / "s", *others, sshd.client_key) as environment:
        settings = {"environment": environment, "private_key": None}
        with pytest.raises(GroundworkError, match="Cannot connect"):
            logs_in(tmp_path, sshd, **settings)
        settings["agent_identity"] = str(sshd.client_key)
        with pytest.raises(GroundworkError, match="without a key or a password"):
            logs_in(tmp_path, sshd, agent=False, **settings)
        provision(tmp_path, sshd, inline(f"ssh-add -L > '{remote}/keys'"), **settings)
    assert public(sshd.client_key) in (remote / "keys").read_text()


def test_a_bastion_has_its_own_key_and_host_key(tmp_path, sshd):
    with Sshd(tmp_path / "bastion") as bastion:
        settings = {
            "bastion_host": "127.0.0.1",
            "bastion_port": bastion.port,
            "bastion_private_key": bastion.client_key.read_text(),
            "host_key": public(sshd.host_keys["ecdsa"]),
        }
        with pytest.raises(GroundworkError, match=f":{bastion.port}: the machine's key is not"):
            logs_in(tmp_path, sshd, bastion_host_key=settings["host_key"], **settings)
        assert logs_in(tmp_path, sshd, bastion_host_key=public(bastion.host_keys["ecdsa"]), **settings)
        assert "Accepted publickey" in bastion.log


class PasswordServer(SshServer):
    """OpenSSH checks passwords only against the system's own accounts."""

    def get_allowed_auths(self, username):
        return "password"

    def check_auth_password(self, username, password):
        return paramiko.AUTH_SUCCESSFUL if password == "sésame" else paramiko.AUTH_FAILED


def test_a_password_logs_in_and_is_never_shown(tmp_path, sshd):
    with PasswordServer(paramiko.ECDSAKey.generate()) as bastion:
        settings = {"bastion_host": "127.0.0.1", "bastion_port": bastion.port}
        with pytest.raises(GroundworkError, match="refused the private key and the password") as refusal:
            logs_in(tmp_path, sshd, password="barley", **settings)
        assert "barley" not in str(refusal.value)
        assert logs_in(tmp_path, sshd, password="sésame", **settings)


def test_it_waits_for_a_machine_that_is_still_booting(tmp_path):
    server = Sshd(tmp_path / "late")
    booting = threading.Timer(0.7, server.__enter__)
    booting.start()
    try:
        assert logs_in(tmp_path, server, timeout="2m")
    finally:
        booting.join()
        server.__exit__()


def test_it_gives_up_at_the_timeout_with_the_last_reason(tmp_path):
    with pytest.raises(GroundworkError, match=r"Gave up after 0.3 s.*Connection refused"):
        logs_in(tmp_path, Sshd(tmp_path / "never"), timeout="300ms")


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"type": "winrm"}, "WinRM is not supported"),
        ({"target_platform": "windows"}, "Windows is not supported"),
        ({"proxy_host": "127.0.0.1"}, "Use bastion_host"),
        ({"timeout": "300"}, "duration with a unit"),
        ({"host": ""}, "host is empty"),
        ({"private_key": "~/.ssh/id_rsa"}, "Give its text"),
        ({"certificate": "nonsense"}, "not an OpenSSH certificate"),
        ({"host_key": "nonsense"}, "must be a public key"),
        ({"agent": True}, "SSH_AUTH_SOCK"),
    ],
)
def test_settings_that_cannot_work_are_refused_by_name(tmp_path, sshd, settings, complaint):
    with pytest.raises(GroundworkError, match=complaint):
        logs_in(tmp_path, sshd, **settings)


def test_a_key_with_a_passphrase_is_sent_to_the_agent(tmp_path, sshd):
    with pytest.raises(GroundworkError, match="belongs in an agent"):
        logs_in(tmp_path, sshd, private_key=new_key(tmp_path / "key", passphrase="secret").read_text())

"""The real ssh, given the inventory's variables, against servers on loopback."""

import shutil

import paramiko
import pytest
import yaml
from support.ansible_runs import Ansible
from support.ssh_server import SshServer
from support.states import output, vm, write_state

pytestmark = pytest.mark.skipif(not shutil.which("ssh"), reason="needs ssh")


@pytest.fixture
def key(tmp_path):
    key = paramiko.ECDSAKey.generate()
    key.write_private_key_file(tmp_path / "my key")
    return key


@pytest.fixture
def log_in(tmp_path):
    # No shared connections, which would outlive the test.
    ansible = Ansible(tmp_path, ANSIBLE_SSH_ARGS="-o ControlMaster=no")
    usual = {
        "private_key_file": "my key",
        "known_hosts_file": "known hosts",
        "config_file": "/dev/null",
        "agent": False,
    }

    def wait(*rules, timeout=60, fails=False):
        options = {"plugin": "groundwork.infra.hosts", "groundwork_ssh": [usual, *rules]}
        (tmp_path / "groundwork.yml").write_text(yaml.safe_dump(options))
        play = {"hosts": "web", "tasks": [{"groundwork.infra.wait_for_ssh": {"timeout": timeout}}]}
        return ansible.plays([play], "-i", "groundwork.yml", fails=fails)

    return wait


def web(identity="urn:vcloud:vm:1"):
    return vm("vcd_vm.web", "web", "127.0.0.1", id=identity)


def test_a_key_is_pinned_to_the_machine_and_not_to_its_address(tmp_path, key, log_in):
    with SshServer(key) as server:
        write_state(tmp_path / "terraform.tfstate", web())
        settings = {"user": "ops", "port": server.port}
        assert (
            "host key of web is not trusted"
            in log_in(settings, {"host_key_checking": "strict"}, fails=True).words
        )
        server.logins_to_refuse = 1
        log_in(settings)
        server.change_key()
        assert "host key of web is not trusted" in log_in(settings, fails=True).words
        assert server.logins == ["ops"]
        write_state(tmp_path / "terraform.tfstate", web("urn:vcloud:vm:2"))
        log_in(settings)
        assert server.logins == ["ops", "ops"]


def test_a_chain_of_bastions(tmp_path, key, log_in):
    with SshServer(key) as outer, SshServer(key) as inner, SshServer(key) as target:
        jump = vm("vcd_vm.jump", "jump", "127.0.0.1", metadata={"ssh_port": str(inner.port)})
        write_state(tmp_path / "terraform.tfstate", web(), jump, outputs={"gate": output("localhost")})
        log_in(
            {"bastion": {"output": "gate"}, "bastion_port": outer.port, "match": "vcd_vm.jump"},
            {"bastion_machine": "vcd_vm.jump", "port": target.port, "user": "ops", "match": "vcd_vm.web"},
        )
        assert (outer.forwarded, inner.forwarded, target.logins) == ([inner.port], [target.port], ["ops"])
        assert len((tmp_path / "known hosts").read_text().splitlines()) == 3


def test_the_wait_ends_with_the_last_reason(tmp_path, key, log_in):
    with SshServer(paramiko.ECDSAKey.generate()) as server:
        write_state(tmp_path / "terraform.tfstate", web())
        words = log_in({"port": server.port}, timeout=0, fails=True).words
    assert "web accepted no login in 0 seconds" in words
    assert "Permission denied" in words

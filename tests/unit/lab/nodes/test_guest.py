import os
import shutil
import subprocess
from dataclasses import replace

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lab.nodes import access, guest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lab.nodes.guest import Identity
from ansible_collections.groundwork.infra.plugins.plugin_utils.lab.nodes.layout import Lab
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError
from support.lab_nodes import machine

needs_ssh = pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs the OpenSSH client")


@pytest.fixture
def lab(tmp_path):
    lab = Lab(tmp_path / "a home")
    lab.folder.mkdir(parents=True)
    access.write_entrances(lab)
    return lab


def installed(lab, machine_id, identity):
    node = lab.node(machine_id)
    node.folder.mkdir()
    guest.install(node, lab.home)
    guest.customize(node, identity)
    return node


@pytest.mark.parametrize(
    ("given", "hostname"),
    [("web-1.lab", "web-1.lab"), ("db_1\nx y", "db-1-x-y"), ("узел", "debian"), ("a" * 99, "a" * 63)],
)
def test_host_names(given, hostname):
    assert Identity.of(replace(machine("m", 10), hostname=given)).hostname == hostname


@pytest.mark.parametrize("address", ["10.77.0.1", "10.77.0.255", "10.77.1.10", "10.77.0.10\nlink del hub"])
def test_an_address_outside_the_pool_is_refused(address):
    with pytest.raises(GroundworkError, match=r"Nodes live in 10\.77\.0\.0/24"):
        Identity.of(replace(machine("m", 10), address=address))


@needs_ssh
def test_an_address_has_the_key_of_the_node_that_last_took_it(lab):
    old = installed(lab, "old", Identity("a", "10.77.0.10"))
    other = installed(lab, "other", Identity("b", "10.77.0.100"))
    new = installed(lab, "new", Identity("a", "10.77.0.10"))
    access.trust(old, None)
    known = [line.split() for line in lab.known_hosts.read_text().splitlines()]
    assert [(words[0], words[-1]) for words in known] == [
        ("10.77.0.100", other.name),
        ("10.77.0.10", new.name),
    ]
    assert known[0][2] != known[1][2]


@needs_ssh
def test_a_nodes_own_hosts_file_lasts_until_it_is_renamed(lab, tmp_path):
    node = installed(lab, "m", Identity("a", "10.77.0.10"))
    hosts, outside = node.upper / "etc/hosts", tmp_path / "outside"
    outside.write_text("untouched")
    hosts.unlink()
    hosts.symlink_to(outside)
    guest.customize(node, Identity("a", "10.77.0.10"))
    assert hosts.is_symlink()
    guest.customize(node, Identity("b", "10.77.0.10"))
    assert "10.77.0.10 b\n" in hosts.read_text()
    assert outside.read_text() == "untouched"


@needs_ssh
def test_a_strict_umask_does_not_lock_users_out_of_the_root(lab):
    before = os.umask(0o077)
    try:
        node = installed(lab, "m", Identity("a", None))
    finally:
        os.umask(before)
    modes = [(node.upper / name).stat().st_mode & 0o777 for name in (".", "etc", "etc/hosts")]
    assert modes == [0o755, 0o755, 0o644]


@needs_ssh
def test_ssh_reads_the_configuration(lab):
    command = ["ssh", "-G", "-T", "-F", lab.ssh_config, "10.77.0.10"]
    settings = subprocess.check_output(command, text=True).splitlines()
    assert {"user root", "stricthostkeychecking true", f"identityfile {lab.key}"} <= set(settings)

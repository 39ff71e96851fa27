"""What is exported, and to whom."""

import os
import stat
from pathlib import Path

import pytest
from ansible_collections.groundwork.infra.plugins.module_utils import serving
from ansible_collections.groundwork.infra.plugins.module_utils.nfs import ganesha, kernel
from ansible_collections.groundwork.infra.plugins.module_utils.nfs.exports import make_folders, read_exports
from ansible_collections.groundwork.infra.plugins.module_utils.node import NodeError

NODES = ["192.0.2.11", "192.0.2.10", "192.0.2.11/32"]


def export(path="/srv/nfs", **options):
    return {
        "path": str(path),
        "clients": None,
        "read_only": False,
        "root_squash": True,
        "volumes": [],
    } | options


def volume(**options):
    ids = {"owner": str(os.getuid()), "group": str(os.getgid())}
    return {"name": "files", "size": "1Gi", "mode": "1777", **ids} | options


@pytest.fixture
def fstab(tmp_path, monkeypatch):
    file = tmp_path / "fstab"
    monkeypatch.setattr(serving, "FSTAB", str(file))
    return file


def test_both_servers_get_the_same_rules(fstab):
    own = export("/srv/my é", clients=["10.0.0.0/255.255.0.0"], read_only=True, root_squash=False)
    usual, special = read_exports([export(), own], NODES)
    rules = "(rw,sync,no_subtree_check,root_squash)"
    assert kernel.export_line(usual) == f"/srv/nfs 192.0.2.10{rules} 192.0.2.11{rules}\n"
    assert kernel.export_line(special).startswith(
        r"/srv/my\040\303\251 10.0.0.0/16(ro,sync,no_subtree_check,no_root"
    )
    assert "Clients = 192.0.2.10, 192.0.2.11;\n        Access_Type = RW;" in ganesha.export_block(usual)
    assert "Clients = 10.0.0.0/16;\n        Access_Type = RO;" in ganesha.export_block(special)


@pytest.mark.parametrize(
    ("exports", "message"),
    [
        ([export(clients=[])], "set nfs_server_clients"),
        ([export(clients=["192.0.2.1", ""])], "an `ip`"),
        ([export(clients=["*"])], "IPv4 address or network"),
        ([export(clients=["192.0.2.1(no_root_squash)"])], "IPv4 address or network"),
        ([export(clients=["192.0.2.1/24"])], "host bits"),
        ([export(clients=["0.0.0.0/0"])], "far more than a cluster"),
        ([export(clients=["0.0.0.0"])], "far more than a cluster"),
        ([export("srv")], "absolute path"),
        ([export('/srv/a"; }')], "absolute path"),
        ([export("/")], "belongs to the system"),
        ([export("/etc/ssh")], "belongs to the system"),
        ([export("/var/lib")], "belongs to the system"),
        ([export(), export("/srv/nfs/")], "same as another"),
        ([export("/srv/nfs/a"), export()], "inside one"),
        ([export(volumes=[volume(name="../x")])], "DNS name"),
        ([export(volumes=[volume(size="10")])], "like 500Mi"),
        ([export(volumes=[volume(mode=0o770)])], "in quotes"),
        ([export(volumes=[volume(owner="no-such-user")])], "no user or group"),
        ([export(volumes=[volume()]), export("/srv/b", volumes=[volume()])], "two volumes"),
    ],
)
def test_bad_exports(exports, message):
    with pytest.raises(NodeError, match=message):
        read_exports(exports, NODES)


def test_a_folder_depends_on_its_disk(fstab, new_node, monkeypatch, tmp_path):
    mounts = ("/", "/mnt/data", r"/srv/my\040disk")
    fstab.write_text("".join(f"UUID={n} {mount} ext4 nofail 0 2\n" for n, mount in enumerate(mounts)))
    with pytest.raises(NodeError, match="/srv/my disk is in /etc/fstab but is not mounted"):
        read_exports([export("/srv/my disk/nfs")], NODES)
    monkeypatch.setattr(os.path, "ismount", lambda _: True)
    (found,) = read_exports([export("/srv/my disk/nfs")], NODES)
    assert "not /srv/my disk" in " ".join(kernel.problems([found]))
    assert ",mountpoint=/mnt/data)" in kernel.export_line(found._replace(path=Path("/mnt/data/nfs")))
    unit = serving.write_unit(new_node(check_mode=True), "x.service", "X", "", [found.path, Path("/data")])
    assert unit.count("AssertPathIsMountPoint") == unit.count("AssertPathIsMountPoint=/srv/my disk\n") == 1


def test_a_folder_that_exists_is_left_alone(new_node, tmp_path):
    (found,) = read_exports([export(tmp_path / "nfs", volumes=[volume()])], NODES)
    make_folders(new_node(check_mode=True), found)
    assert not found.path.exists()
    make_folders(new_node(), found)
    folder = found.path / "files"
    assert stat.S_IMODE(folder.stat().st_mode) == 0o1777
    folder.chmod(0o700)
    node = new_node()
    make_folders(node, found)
    assert (node.actions, stat.S_IMODE(folder.stat().st_mode)) == ([], 0o700)

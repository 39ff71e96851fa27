import os

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lab import nodes
from ansible_collections.groundwork.infra.plugins.plugin_utils.lab.nodes import host
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError
from support.lab_nodes import machine


def test_without_root_nothing_is_prepared(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    with pytest.raises(GroundworkError, match="nodes need"):
        nodes.prepare(tmp_path, print)
    assert not list(tmp_path.iterdir())


def test_without_apt_the_missing_packages_are_named(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    tools = {"ip": "iproute2", "ssh": "openssh-client", __file__: "present"}
    with pytest.raises(GroundworkError, match=r"Install iproute2, openssh-client \("):
        host.install_missing(tools, print)


def test_a_failed_command_shows_its_last_words():
    with pytest.raises(GroundworkError, match=r"failed: no spice$"):
        host.run("sh", "-c", "echo no space | tr a i >&2; false")


def test_starting_needs_a_prepared_lab(tmp_path):
    with pytest.raises(GroundworkError, match="is not up"):
        nodes.ContainerHypervisor(tmp_path).start(machine("m", 10))


def test_removing_what_never_existed_does_nothing(tmp_path):
    nodes.ContainerHypervisor(tmp_path).destroy(machine("m", 10))
    nodes.remove_all(tmp_path)
    assert not list(tmp_path.iterdir())

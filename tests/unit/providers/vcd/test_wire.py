import sys
from pathlib import Path
from unittest.mock import MagicMock

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lab.vcd import VcdSimulator
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError
from ansible_collections.groundwork.infra.plugins.plugin_utils.providers.vcd.api import documents as xml
from ansible_collections.groundwork.infra.plugins.plugin_utils.providers.vcd.api.client import (
    Client,
    failure_of_task,
)
from ansible_collections.groundwork.infra.plugins.plugin_utils.providers.vcd.api.login import choose_version
from ansible_collections.groundwork.infra.plugins.plugin_utils.providers.vcd.api.transport import (
    Transport,
)
from ansible_collections.groundwork.infra.plugins.plugin_utils.providers.vcd.settings import Settings


def offering(*versions):
    infos = (xml.build("versions:VersionInfo", xml.build("versions:Version", v)) for v in versions)
    return xml.build("versions:SupportedVersions", *infos)


@pytest.mark.parametrize(
    ("offered", "chosen"),
    [
        (["39.0", "37.1", "5.1", "37.0", "40.0.0-alpha"], (37, 1)),
        (["36.2", "36.10", "35.0"], (36, 10)),
        (["39.0", "38.1"], (38, 1)),
    ],
)
def test_the_version_is_negotiated(offered, chosen):
    assert choose_version(offering(*offered)) == chosen


def test_an_old_server_is_refused():
    with pytest.raises(GroundworkError, match=r"is 35\.2"):
        choose_version(offering("9.0", "35.2"))


@pytest.mark.parametrize("status", ["error", "canceled", "aborted"])
def test_only_success_is_success(status):
    assert status in str(failure_of_task(xml.build("Task", status=status)))


def test_entities_are_not_expanded():
    with pytest.raises(ValueError, match="document type"):
        xml.parse(b'<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>')


def test_a_missing_lxml_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "lxml", None)
    xml._etree.cache_clear()
    with pytest.raises(GroundworkError, match=r"groundwork-infra\[vcd\]"):
        xml.build("Vm")


def test_an_href_on_another_host_is_asked_of_the_configured_one():
    with VcdSimulator() as ours, VcdSimulator() as other:
        origin = ours.url.removesuffix("/api")
        transport = Transport(Settings(origin, "o", "token", "", "secret", True, 0, Path(), {}))
        transport.send("GET", f"{other.url}/versions", {"Authorization": "Bearer secret"})
        transport.close()
    assert (len(ours.requests), len(other.requests)) == (1, 0)


def client_that_reads(*documents):
    client = Client(MagicMock(), MagicMock())
    client.session.settings.is_administrator = False
    client.get = MagicMock(side_effect=documents)
    return client


def test_a_query_reads_short_pages_and_compares_names_itself():
    pages = [xml.build("Result", xml.build("VMRecord", name=name), total=3) for name in ("A;*", "a;b", "a;*")]
    client = client_that_reads(*pages)
    assert client.query("vm", name="a;*") == [{"name": "a;*"}]
    assert "filter=name%3D%3Da%5C%3B%2A&page=3" in client.get.call_args.args[0]


def test_a_reading_taken_during_someone_elses_task_is_not_used():
    def vm(name, status):
        return xml.build("Vm", xml.build("Tasks", xml.build("Task", href="t", status=status)), name=name)

    client = client_that_reads(vm("stale", "running"), vm("stale", "running"), *[vm("fresh", "error")] * 2)
    assert client.settled("href").get("name") == "fresh"

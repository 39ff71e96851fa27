"""The parsers against bodies recorded from real installations, where those are at hand."""

from pathlib import Path
from unittest.mock import Mock

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError
from ansible_collections.groundwork.infra.plugins.plugin_utils.providers.vcd import catalog, disk_list, vapp
from ansible_collections.groundwork.infra.plugins.plugin_utils.providers.vcd.api import (
    client,
    directory,
    errors,
    login,
)
from ansible_collections.groundwork.infra.plugins.plugin_utils.providers.vcd.api import documents as xml
from ansible_collections.groundwork.infra.plugins.plugin_utils.providers.vcd.vm import guest, nics, resource

FOLDER = Path(__file__).resolve().parents[5] / "shared" / "cases" / "vcd-responses"
pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason="the recorded responses are not here")


def recorded(name):
    return xml.parse((FOLDER / f"{name}.xml").read_bytes())


def test_every_body_parses():
    assert len([recorded(file.stem) for file in FOLDER.glob("*.xml")]) >= 20


def test_versions():
    assert (36, 0) <= login.choose_version(recorded("versions")) <= (37, 1)


def test_tasks_and_errors():
    assert client.failure_of_task(recorded("task-success")) is None
    assert "VMware Tools is not running" in str(client.failure_of_task(recorded("task-error")))
    assert len(client.running_tasks(recorded("vapp-creating"))) == 1
    assert len(client.running_tasks(xml.build("Vm", xml.build("Tasks", recorded("task-running"))))) == 1
    refusal = errors.failure_of("GET", 403, (FOLDER / "error-403.xml").read_bytes())
    assert (refusal.hidden, refusal.busy, refusal.code) == (True, False, "ACCESS_TO_RESOURCE_IS_FORBIDDEN")


def test_a_query_page():
    (record,) = client.records_of(recorded("query-vm-page"))
    assert (record["name"], record["containerName"]) == ("testVm2", "testNode2")


def test_a_vdc():
    api = Mock(session=Mock(vdc_hrefs={("o", "v"): "href"}))
    api.get.return_value = api.lasting.return_value = recorded("vdc")
    vdc = directory.Vdc(api, directory.Place("o", "v"))
    names = [entity.get("name") for entity in vdc.vapps(api.get)]
    assert "spec1-vapp" in names and "spec2-vapp-win" not in names
    assert "/network/" in vdc.network("external-net")


def test_a_catalog_and_a_template():
    assert catalog.describe(recorded("catalog"))["name"] == "My First Catalog"
    api = Mock(lasting=lambda href: recorded("vapp-template"))
    wanted = {"vapp_template_id": recorded("vapp-template").get("id"), "vm_name_in_template": None}
    assert "/vAppTemplate/vm-" in xml.href(catalog.source_vm(api, "o", wanted))


def test_a_vapp_and_its_vm():
    document = recorded("vapp-with-vm")
    found = vapp.describe(document)
    assert (found["vapp_network_names"], found["vapp_org_network_names"]) == (
        ["VM Network"],
        ["external-net"],
    )
    assert found["lease"] == [{"runtime_lease_in_sec": 2592000, "storage_lease_in_sec": 7776000}]
    vm = resource.describe(directory.vms_of(document)[0], document, {})
    assert (vm["status_text"], vm["computer_name"]) == ("POWERED_ON", "93e8f5e5-7b-001")
    assert [(nic["type"], nic["ip"], nic["is_primary"]) for nic in vm["network"]] == [
        ("org", "10.0.6.23", True)
    ]


def test_disks_are_never_written_to_a_vm_that_does_not_list_them():
    vm = directory.vms_of(recorded("vapp-with-vm"))[0]
    api = Mock(change=lambda entity, step: step(entity))
    with pytest.raises(GroundworkError, match="no VmSpecSection"):
        disk_list.rewrite(api, vm, lambda *_: True)
    vm.append(xml.build("VmSpecSection"))
    with pytest.raises(GroundworkError, match="would delete them"):
        disk_list.rewrite(api, vm, lambda *_: True)


def test_sections():
    (nic,) = nics.describe(recorded("vm-network-connection"), {"vApp network test": "vapp"}, [])
    assert (nic["type"], nic["ip"], nic["mac"]) == ("vapp", "192.168.2.100", "00:50:56:01:00:0c")
    vm = xml.build("Vm", recorded("vm-guest-customization"))
    request = guest.set_customization({"customization": [{"initscript": "true"}], "computer_name": None}, vm)
    tags = [tag for tag in map(xml.local_name, request.body) if tag != "Link"]
    assert tags[-3:] == ["ResetPasswordRequired", "CustomizationScript", "ComputerName"]

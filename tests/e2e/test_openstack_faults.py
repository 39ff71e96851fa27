"""Whatever goes wrong on the way to the real OpenStack, nothing is made twice or left untracked."""

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError
from ansible_collections.groundwork.infra.plugins.plugin_utils.providers.openstack.api import client
from support.openstack import administrator, attributes, needs_testbed, new_member, planned
from support.openstack_proxy import Fault, FaultyProxy
from support.projects import Folder

pytestmark = needs_testbed

NETWORK = 'resource "openstack_networking_network_v2" "it" { name = "it" }\n'
GROUP = """resource "openstack_compute_servergroup_v2" "it" {
  name     = "it"
  policies = ["affinity"]
}
"""
SERVER = """resource "openstack_compute_instance_v2" "it" {
  name         = "it (1)"
  image_name   = "debian-12"
  flavor_name  = "m1.tiny"
  network_mode = "none"
  user_data    = "#!/bin/sh"
}
"""
KEY = 'resource "openstack_compute_keypair_v2" "it" { name = "it" }\n'
REST = """
resource "openstack_networking_subnet_v2" "it" {
  network_id = openstack_networking_network_v2.it.id
  cidr       = "10.50.0.0/24"
}
resource "openstack_networking_router_v2" "it" {}
resource "openstack_networking_router_interface_v2" "it" {
  router_id = openstack_networking_router_v2.it.id
  subnet_id = openstack_networking_subnet_v2.it.id
}
resource "openstack_networking_floatingip_v2" "it" { pool = "public" }
resource "openstack_networking_secgroup_v2" "it" {
  name                 = "it"
  delete_default_rules = true
}
resource "openstack_networking_secgroup_rule_v2" "it" {
  security_group_id = openstack_networking_secgroup_v2.it.id
  direction         = "ingress"
  ethertype         = "IPv4"
}
resource "openstack_blockstorage_volume_v3" "it" { size = 1 }
resource "openstack_compute_volume_attach_v2" "it" {
  instance_id = openstack_compute_instance_v2.it.id
  volume_id   = openstack_blockstorage_volume_v3.it.id
}
"""
ON_NETWORK = SERVER.replace(
    'network_mode = "none"', "network { uuid = openstack_networking_subnet_v2.it.network_id }"
)
EVERYTHING = NETWORK + GROUP + ON_NETWORK + REST
# In an order in which they can be made: each resource, and the request that makes it.
CREATES = {
    "networking_network_v2": ("POST", "/networks"),
    "networking_subnet_v2": ("POST", "/subnets"),
    "networking_router_v2": ("POST", "/routers"),
    "networking_router_interface_v2": ("PUT", "/add_router_interface"),
    "networking_floatingip_v2": ("POST", "/floatingips"),
    "networking_secgroup_v2": ("POST", "/security-groups"),
    "networking_secgroup_rule_v2": ("POST", "/security-group-rules"),
    "compute_servergroup_v2": ("POST", "/os-server-groups"),
    "compute_instance_v2": ("POST", "/servers"),
    "blockstorage_volume_v3": ("POST", "/volumes"),
    "compute_volume_attach_v2": ("POST", "/os-volume_attachments"),
}


@pytest.fixture
def cloud():
    return new_member()


@pytest.fixture
def proxy(cloud, monkeypatch):
    monkeypatch.setattr(client, "FIRST_PAUSE", 0.02)
    with FaultyProxy(cloud.urls) as running:
        yield running


@pytest.fixture
def folder(cloud, proxy, tmp_path):
    return Folder(tmp_path, cloud.environment).write(proxy.provider_block, "provider.tf")


def assert_whole_and_removable(folder, cloud):
    assert planned(folder.plan()) == {}
    existing = cloud.everything()
    # The router and the server each have one.
    assert len(existing.pop("ports", ())) == 2 * ("routers" in existing)
    assert all(len(ids) == 1 for ids in existing.values()), existing
    assert set().union(*existing.values()) <= {values["id"] for values in attributes(folder).values()}
    folder.destroy()
    assert cloud.everything() == {}


def test_busy_services_and_expired_tokens_are_waited_out(cloud, proxy, folder):
    proxy.faults = [Fault(*request, status) for request in CREATES.values() for status in (429, 401, 503)]
    proxy.faults += [Fault(method, "", status) for method in ("GET", "DELETE") for status in (503, None, 502)]
    folder.write(EVERYTHING).apply()
    assert_whole_and_removable(folder, cloud)
    assert not any(fault.times for fault in proxy.faults)


@pytest.mark.parametrize("status", [None, 503])
def test_a_create_whose_answer_is_lost_is_not_sent_again(cloud, proxy, folder, status):
    proxy.faults = [Fault(*request, status, delivered=True) for request in CREATES.values()]
    folder.write(EVERYTHING).apply()
    for method, ending in CREATES.values():
        assert sum(sent == method and path.endswith(ending) for sent, path in proxy.requests) == 1
    assert_whole_and_removable(folder, cloud)


def test_the_next_plan_finds_what_was_made_as_the_cloud_went_away(cloud, proxy, folder):
    folder.write(EVERYTHING)
    for kind, request in CREATES.items():
        target = [f"openstack_{kind}.it"]
        with (
            proxy.outage_after(Fault(*request, None, delivered=True)),
            pytest.raises(GroundworkError, match="did not answer"),
        ):
            folder.apply(targets=target)
        plan = folder.apply(targets=target)
        assert "An object was recovered" in [warning.summary for warning in plan.warnings], kind
        assert set(planned(plan).values()) <= {"update"}
    group = cloud.get("network", f"security-groups/{attributes(folder)['networking_secgroup_v2.it']['id']}")
    assert (group["description"], len(group["security_group_rules"])) == ("", 1)
    assert_whole_and_removable(folder, cloud)


def test_a_key_whose_private_half_was_lost_is_made_again(cloud, proxy, folder):
    proxy.faults = [Fault("POST", "/os-keypairs", None, delivered=True)]
    with pytest.raises(GroundworkError, match="private_key"):
        folder.write(KEY).apply()
    assert planned(folder.apply()) == {"compute_keypair_v2.it": "delete-then-create"}
    assert "PRIVATE KEY" in attributes(folder)["compute_keypair_v2.it"]["private_key"]
    assert_whole_and_removable(folder, cloud)


def test_a_strangers_objects_of_the_same_names_are_not_adopted(cloud, proxy, folder, tmp_path_factory):
    text = NETWORK + GROUP + SERVER + KEY
    stranger = Folder(tmp_path_factory.mktemp("stranger"), cloud.environment).write(text)
    stranger.apply()
    theirs = cloud.everything()
    proxy.faults = [Fault("POST", "", None, times=4)]
    with pytest.raises(GroundworkError, match="The next plan looks again"):
        folder.write(text).apply()
    assert list(planned(folder.plan()).values()) == ["create"] * 4
    folder.destroy()
    assert cloud.everything() == theirs
    stranger.destroy()


def test_a_quota_is_named_and_raising_it_lets_the_run_finish(cloud, folder):
    def allow(number):
        administrator().call(
            "PUT", "compute", f"os-quota-sets/{cloud.project_id}", {"quota_set": {"instances": number}}
        )
        administrator().call("PUT", "network", f"quotas/{cloud.project_id}", {"quota": {"network": number}})

    allow(0)
    with pytest.raises(GroundworkError) as failure:
        folder.write(NETWORK + SERVER).apply()
    assert ["Quota exceeded" in problem.detail for problem in failure.value.diagnostics] == [True, True]
    assert (folder.addresses, cloud.everything()) == ([], {})
    allow(1)
    folder.apply()
    assert_whole_and_removable(folder, cloud)


def test_a_wrong_password_is_a_clear_error_that_does_not_show_it(cloud, tmp_path):
    folder = Folder(tmp_path, cloud.environment | {"OS_PASSWORD": "wrong-secret"}).write(NETWORK)
    with pytest.raises(GroundworkError, match="Cannot log in") as failure:
        folder.apply()
    assert "wrong-secret" not in str(failure.value)

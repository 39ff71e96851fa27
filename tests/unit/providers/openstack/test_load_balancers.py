import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError
from support.openstack import attributes, planned
from support.projects import Folder

BALANCER = """
resource "openstack_lb_loadbalancer_v2" "it" {
  name          = "api"
  vip_subnet_id = "subnet"
}
resource "openstack_lb_listener_v2" "it" {
  loadbalancer_id = openstack_lb_loadbalancer_v2.it.id
  protocol        = "TCP"
  protocol_port   = 6443
  allowed_cidrs   = ["192.0.2.0/24"]
}
resource "openstack_lb_pool_v2" "it" {
  listener_id = openstack_lb_listener_v2.it.id
  protocol    = "TCP"
  lb_method   = "ROUND_ROBIN"
  persistence { type = "SOURCE_IP" }
}
resource "openstack_lb_member_v2" "it" {
  count         = 4
  pool_id       = openstack_lb_pool_v2.it.id
  address       = "10.0.0.${count.index + 10}"
  protocol_port = 6443
  monitor_port  = 8080
}
resource "openstack_lb_monitor_v2" "it" {
  pool_id     = openstack_lb_pool_v2.it.id
  type        = "TCP"
  delay       = 10
  timeout     = 5
  max_retries = 3
}
"""


def test_the_parts_take_turns_through_their_life(cloud, folder):
    folder.write(BALANCER).apply()
    assert [item["provisioning_status"] for item in cloud.objects.values()] == ["ACTIVE"] * 8
    assert attributes(folder)["lb_loadbalancer_v2.it"]["vip_address"] == "10.0.0.5"
    assert planned(folder.plan()) == {}

    folder.edit('"api"', '"apis"').edit("ROUND_ROBIN", "SOURCE_IP").edit("= 10", "= 20").edit(
        "monitor_port  = 8080", ""
    )
    folder.edit('persistence { type = "SOURCE_IP" }', "").edit('["192.0.2.0/24"]', "[]")
    assert list(planned(folder.apply()).values()) == ["update"] * 8
    assert planned(folder.plan()) == {}
    made = {name: cloud.objects[values["id"]] for name, values in attributes(folder).items()}
    assert made["lb_member_v2.it[0]"]["monitor_port"] is made["lb_pool_v2.it"]["session_persistence"] is None

    made["lb_pool_v2.it"]["lb_algorithm"] = "LEAST_CONNECTIONS"
    del cloud.objects[made["lb_member_v2.it[3]"]["id"]]
    assert planned(folder.apply()) == {"lb_pool_v2.it": "update", "lb_member_v2.it[3]": "create"}
    folder.destroy()
    assert not cloud.objects


def test_every_part_can_be_imported(folder, tmp_path_factory):
    folder.write(BALANCER).apply()
    blocks = ""
    for name, values in attributes(folder).items():
        identifier = f"{values['pool_id']}/{values['id']}" if "member" in name else values["id"]
        blocks += f'import {{\n  to = openstack_{name}\n  id = "{identifier}"\n}}\n'
    assert (
        planned(Folder(tmp_path_factory.mktemp("other"), folder.environment).write(BALANCER + blocks).plan())
        == {}
    )


def test_one_that_ends_in_error_is_tainted(folder):
    with pytest.raises(GroundworkError, match="The loadbalancer is in ERROR"):
        folder.write(BALANCER.replace('"api"', '"doomed"')).apply()
    assert [stored.tainted for stored in folder.state.objects.values()] == [True]

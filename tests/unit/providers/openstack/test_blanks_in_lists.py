"""Servers, against the simulator."""

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lab.openstack import OpenStackSimulator
from support.projects import Folder, actions

SERVER = """resource "openstack_networking_network_v2" "it" {}
resource "openstack_networking_subnet_v2" "it" {
  network_id = openstack_networking_network_v2.it.id
  cidr       = "10.1.0.0/24"
}
resource "openstack_networking_secgroup_v2" "web" { name = "web" }
resource "openstack_compute_instance_v2" "it" {
  name        = "it"
  image_name  = "debian-12"
  flavor_name = "m1.small"
  network { uuid = openstack_networking_subnet_v2.it.network_id }
  depends_on  = [openstack_networking_secgroup_v2.web]
  ARGUMENT
}
output "it" {
  value = join(",", sort(setunion(
    compact(openstack_compute_instance_v2.it.security_groups), openstack_compute_instance_v2.it.all_tags
  )))
}
"""


@pytest.mark.parametrize(
    ("first", "then", "result"),
    [
        ('security_groups = ["web", null]', 'security_groups = ["default", null]', "default"),
        ('security_groups = ["web", ""]', 'security_groups = ["web", "default", ""]', "default,web"),
        ('security_groups = [""]', 'security_groups = ["web"]', "web"),
        ('tags = ["a", null]', 'tags = ["b", null]', "b,default"),
    ],
)
def test_blanks_that_conditions_leave_in_lists_mean_nothing(tmp_path, first, then, result):
    with OpenStackSimulator() as sim:
        folder = Folder(tmp_path, dict(sim.environment))
        for argument in (first, then):
            folder.write(SERVER.replace("ARGUMENT", argument)).apply()
            assert actions(folder.plan()) == {}
        assert folder.outputs == {"it": result}
        folder.destroy()
        assert sim.census() == {}

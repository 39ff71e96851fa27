"""Every type through its life on the real OpenStack. The tests of `TestEstate` run in order."""

import hashlib
import time

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.engine.consent import unconsented
from ansible_collections.groundwork.infra.plugins.plugin_utils.hosts.build import build_inventory
from ansible_collections.groundwork.infra.plugins.plugin_utils.hosts.mapping import HostMapping
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError
from support.openstack import CHECKOUT, administrator, attributes, needs_testbed, new_member, planned
from support.projects import Folder, actions

pytestmark = needs_testbed
TYPES = (CHECKOUT / "tests/cases/openstack-types/main.tf").read_text()
SECOND = {"second": True}
# The cloud does not tell these, or they would take away what others added.
NOT_IMPORTED = {
    "compute_instance_v2.image": {"user_data", "scheduler_hints", "timeouts", "tags"},
    "networking_network_v2.it": {"tags"},
    "networking_secgroup_v2.it": {"delete_default_rules"},
    "networking_port_v2.it": {"fixed_ip", "security_group_ids"},
    "networking_port_v2.spare": {"no_security_groups"},
    "blockstorage_volume_v3.it": {"enable_online_resize"},
}
LOOKUPS = """
data "openstack_networking_network_v2" "it" { matching_subnet_cidr = "10.40.0.0/24" }
data "openstack_networking_subnet_v2" "it" { name = "types-one" }
data "openstack_networking_router_v2" "it" { name = "types-one" }
data "openstack_networking_secgroup_v2" "it" { name = "types" }
data "openstack_networking_port_v2" "it" { fixed_ip = "10.40.0.10" }
data "openstack_networking_floatingip_v2" "it" {
  pool    = "public"
  port_id = data.openstack_networking_port_v2.it.id
}
data "openstack_compute_keypair_v2" "it" { name = "types" }
data "openstack_blockstorage_volume_v3" "it" { metadata = { one = "1" } }
data "openstack_compute_instance_v2" "it" { id = data.openstack_networking_port_v2.it.device_id }
data "openstack_compute_flavor_v2" "it" {
  vcpus   = 1
  min_ram = 1024
}
data "openstack_images_image_ids_v2" "it" {
  name_regex = "^(rocky|debian)-\\\\d+$"
  sort       = "name:desc"
}
data "openstack_images_image_v2" "it" { name = "debian-12" }
data "openstack_compute_availability_zones_v2" "it" {}
data "openstack_blockstorage_availability_zones_v3" "it" {}
data "openstack_identity_auth_scope_v3" "it" { name = "me" }
"""


def plain(value):
    """Null, "", 0 and false are all nothing, and blocks have no order."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in sorted(value.items())} or None
    return (sorted(map(plain, value), key=str) if isinstance(value, list) else value) or None


@pytest.fixture(scope="module")
def cloud():
    return new_member()


@pytest.fixture(scope="class")
def estate(cloud, tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("types"), cloud.environment).write(TYPES)
    try:
        folder.apply()
        yield folder
    finally:
        folder.destroy(SECOND)
    assert cloud.everything() == {}
    assert not cloud.get("identity", f"users/{cloud.user_id}/application_credentials")


class TestEstate:
    def test_it_is_made_as_written_and_plans_no_change(self, cloud, estate):
        assert planned(estate.plan()) == {}
        made = attributes(estate)
        network = cloud.get("network", f"networks/{made['networking_network_v2.it']['id']}")
        assert (network["description"], network["tags"]) == ("망 & <net>", ["one"])
        group = cloud.get("network", f"security-groups/{made['networking_secgroup_v2.it']['id']}")
        assert [rule["port_range_min"] for rule in group["security_group_rules"]] == [22]
        server = made["compute_instance_v2.image"]
        assert server["user_data"] == hashlib.sha1(b"#cloud-config\n").hexdigest()
        assert cloud.get("compute", f"os-server-groups/{made['compute_servergroup_v2.it']['id']}")[
            "members"
        ] == [server["id"]]
        assert made["compute_instance_v2.volume"]["access_ip_v4"] == "10.40.0.10"

    def test_the_inventory_has_floating_ips_and_disks_in_order(self, estate):
        made = attributes(estate)
        hosts = build_inventory(estate.state, HostMapping(), estate.path).hosts
        assert hosts["volume"].variables["ansible_host"] == made["networking_floatingip_v2.it[0]"]["address"]
        image = hosts["image-one"].variables
        assert image["ansible_host"] == made["networking_floatingip_v2.it[1]"]["address"]
        assert [(disk["unit"], disk["size_mb"], disk["serial"]) for disk in image["groundwork_disks"]] == [
            (0, None, None),
            (1, 2048, made["blockstorage_volume_v3.it"]["id"]),
            (2, 1024, made["blockstorage_volume_v2.it"]["id"]),
        ]

    def test_data_sources_find_it(self, estate, tmp_path):
        reader = Folder(tmp_path, estate.environment).write(LOOKUPS)
        reader.apply()
        made, found = (
            attributes(estate),
            {name.split(".")[1]: values for name, values in attributes(reader).items()},
        )
        for kind in found.keys() & {address.removesuffix(".it") for address in made}:
            assert found[kind]["id"] == made[f"{kind}.it"]["id"], kind
        assert found["networking_floatingip_v2"]["id"] == made["networking_floatingip_v2.it[0]"]["id"]
        assert found["networking_subnet_v2"]["allocation_pools"] == [
            {"start": "10.40.0.100", "end": "10.40.0.200"}
        ]
        assert found["compute_instance_v2"]["network"][0]["port"] == made["networking_port_v2.it"]["id"]
        assert found["compute_flavor_v2"]["name"] == "m1.small"
        assert found["images_image_ids_v2"]["ids"][1:] == [found["images_image_v2"]["id"]]
        assert found["compute_availability_zones_v2"]["names"] == ["nova"]
        assert found["blockstorage_availability_zones_v3"]["names"] == ["nova"]
        assert found["identity_auth_scope_v3"]["project_name"] == estate.environment["OS_USERNAME"]

    def test_everything_can_be_imported(self, estate, tmp_path):
        estate.apply(refresh_only=True)
        managed = {
            name: values for name, values in attributes(estate).items() if not name.startswith("data.")
        }
        blocks = "".join(
            f'import {{\n  to = openstack_{name}\n  id = "{values["id"]}"\n}}\n'
            for name, values in managed.items()
        )
        plan = Folder(tmp_path, estate.environment).write(TYPES + blocks).plan()
        imported = {
            str(slot).removeprefix("openstack_"): stored.attributes
            for slot, stored in plan.state.objects.items()
        }
        for name, values in managed.items():
            differing = {key for key, value in values.items() if plain(value) != plain(imported[name][key])}
            # An import learns the port that nova made, and cannot learn a secret.
            expected = NOT_IMPORTED.get(name, set())
            assert differing - {"network", "secret"} == expected, name

    def test_an_application_credential_logs_in(self, estate, tmp_path):
        credential = attributes(estate)["identity_application_credential_v3.it"]
        environment = {
            "OS_AUTH_URL": estate.environment["OS_AUTH_URL"],
            "OS_APPLICATION_CREDENTIAL_ID": credential["id"],
            "OS_APPLICATION_CREDENTIAL_SECRET": credential["secret"],
        }
        reader = Folder(tmp_path, environment).write(
            'data "openstack_identity_auth_scope_v3" "it" { name = "me" }'
        )
        reader.apply()
        assert (
            attributes(reader)["data.identity_auth_scope_v3.it"]["user_name"]
            == estate.environment["OS_USERNAME"]
        )

    def test_a_plan_that_announced_no_rebuild_never_makes_one(self, cloud, estate):
        server = attributes(estate)["compute_instance_v2.image"]["id"]
        other = cloud.get("compute", "images?name=ubuntu-22.04")[0]["id"]
        cloud.call("POST", "compute", f"servers/{server}/action", {"rebuild": {"imageRef": other}})
        estate.edit('"2m"', '"3m"').apply(refresh=False)
        assert cloud.get("compute", f"servers/{server}")["image"]["id"] == other

    def test_it_changes_in_place_and_only_the_rebuild_needs_consent(self, cloud, estate):
        ids = {name: values["id"] for name, values in attributes(estate).items()}
        plan = estate.apply(SECOND)
        assert set(planned(plan).values()) == {"update"}
        assert [str(change.slot) for change in unconsented(plan, [])] == [
            "openstack_compute_instance_v2.image"
        ]
        assert planned(estate.plan(SECOND)) == {}
        assert {name: values["id"] for name, values in attributes(estate).items()} == ids
        server = cloud.get("compute", f"servers/{ids['compute_instance_v2.image']}")
        assert (server["name"], server["status"], server["flavor"]["id"]) == ("image-two", "ACTIVE", "3")
        assert (server["metadata"], server["tags"]) == ({"two": "", "ssh_user": "two"}, ["two"])
        assert server["image"]["id"] != ids["data.images_image_v2.debian"]
        assert cloud.get("compute", f"servers/{ids['compute_instance_v2.volume']}")["status"] == "SHUTOFF"
        assert cloud.get("volumev3", f"volumes/{ids['blockstorage_volume_v3.it']}")["size"] == 3

    def test_drift_is_seen_and_put_right(self, cloud, estate):
        ids = {name: values["id"] for name, values in attributes(estate).items()}
        renamed = {
            "networking_network_v2.it": ("network", "networks"),
            "networking_subnet_v2.it": ("network", "subnets"),
            "networking_router_v2.it": ("network", "routers"),
            "networking_port_v2.it": ("network", "ports"),
            "networking_secgroup_v2.it": ("network", "security-groups"),
            "compute_instance_v2.volume": ("compute", "servers"),
            "blockstorage_volume_v3.it": ("volumev3", "volumes"),
            "blockstorage_volume_v2.it": ("volumev3", "volumes"),
        }
        for name, (service, kind) in renamed.items():
            cloud.call(
                "PUT", service, f"{kind}/{ids[name]}", {kind[:-1].replace("-", "_"): {"name": "drifted"}}
            )
        server, volume = ids["compute_volume_attach_v2.b"].split("/")
        cloud.call("DELETE", "compute", f"servers/{server}/os-volume_attachments/{volume}")
        for number in (0, 1):
            path = f"floatingips/{ids[f'networking_floatingip_v2.it[{number}]']}"
            cloud.call("PUT", "network", path, {"floatingip": {"port_id": None, "description": "drifted"}})
        rule = attributes(estate)["compute_secgroup_v2.it"]["rule"][0]["id"]
        credentials = f"users/{cloud.user_id}/application_credentials"
        for service, path in (
            ("network", f"security-group-rules/{rule}"),
            ("network", f"security-group-rules/{ids['networking_secgroup_rule_v2.it']}"),
            ("compute", "os-keypairs/types"),
            ("identity", f"{credentials}/{ids['identity_application_credential_v3.it']}"),
        ):
            cloud.call("DELETE", service, path)
        interface = {"port_id": ids["networking_router_interface_v2.it"]}
        cloud.call(
            "PUT", "network", f"routers/{ids['networking_router_v2.it']}/remove_router_interface", interface
        )
        while len(cloud.get("compute", f"servers/{server}/os-volume_attachments")) > 1:
            time.sleep(0.1)
        updated = [*renamed, "compute_secgroup_v2.it", "networking_floatingip_associate_v2.it"]
        updated += ["networking_floatingip_v2.it[0]", "networking_floatingip_v2.it[1]"]
        gone = ["compute_keypair_v2.it", "compute_volume_attach_v2.b", "compute_floatingip_associate_v2.it"]
        gone += ["networking_secgroup_rule_v2.it", "networking_router_interface_v2.it"]
        gone += ["identity_application_credential_v3.it"]
        assert planned(estate.apply(SECOND)) == dict.fromkeys(updated, "update") | dict.fromkeys(
            gone, "create"
        )
        assert planned(estate.plan(SECOND)) == {}
        cloud.call("DELETE", "compute", f"os-server-groups/{ids['compute_servergroup_v2.it']}")
        assert planned(estate.plan(SECOND))["compute_servergroup_v2.it"] == "create"


FLAVOR = """
resource "openstack_compute_flavor_v2" "it" {
  name         = "types"
  description  = "one"
  ram          = 512
  vcpus        = 1
  disk         = 0
  rx_tx_factor = 1.5
  extra_specs  = { "hw:cpu_policy" = "shared" }
}
"""


def test_a_flavor_through_its_life(tmp_path):
    admin = administrator()
    folder = Folder(tmp_path / "made", admin.environment).write(FLAVOR)
    folder.apply()
    identifier = attributes(folder)["compute_flavor_v2.it"]["id"]
    block = f'import {{\n  to = openstack_compute_flavor_v2.it\n  id = "{identifier}"\n}}\n'
    assert planned(Folder(tmp_path / "imported", admin.environment).write(FLAVOR + block).plan()) == {}
    folder.edit('"one"', '"two"').edit("hw:cpu_policy", "other")
    assert planned(folder.apply()) == {"compute_flavor_v2.it": "update"}
    assert admin.get("compute", f"flavors/{identifier}/os-extra_specs") == {"other": "shared"}
    assert planned(folder.plan()) == {}
    admin.call("DELETE", "compute", f"flavors/{identifier}/os-extra_specs/other")
    assert planned(folder.plan()) == {"compute_flavor_v2.it": "update"}
    folder.destroy()
    assert "types" not in [flavor["name"] for flavor in admin.get("compute", "flavors?is_public=None")]


def test_a_server_that_no_host_takes_is_tainted_with_the_reason(cloud, tmp_path):
    folder = Folder(tmp_path, cloud.environment).write("""
        resource "openstack_compute_instance_v2" "it" {
          name         = "homeless"
          image_name   = "debian-12"
          flavor_name  = "m1.tiny"
          network_mode = "none"
          scheduler_hints { group = openstack_compute_servergroup_v2.it.id }
          count = 4
        }
        resource "openstack_compute_servergroup_v2" "it" {
          name     = "apart"
          policies = ["anti-affinity"]
          rules { max_server_per_host = 1 }
        }
    """)
    with pytest.raises(
        GroundworkError, match=r"Nova says: (No valid host|Exceeded maximum number of retries)"
    ):
        folder.apply()
    tainted = {str(slot) for slot, stored in folder.state.objects.items() if stored.tainted}
    assert actions(folder.plan()) == dict.fromkeys(tainted, "delete-then-create") != {}
    folder.destroy()
    assert cloud.everything() == {}

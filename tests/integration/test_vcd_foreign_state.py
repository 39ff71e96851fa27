"""State as vmware/vcd 3.14.1 stores it, spelled out from that provider's schema and Read functions."""

import json
import subprocess
import sys
from pathlib import Path

from support.vcd_estate import estate_in

CONFIGURATION = """
terraform {
  required_providers {
    vcd = { source = "vmware/vcd", version = "~> 3.14" }
  }
}
resource "vcd_vapp" "app" {
  name = "app"
}
resource "vcd_vapp_org_network" "lab" {
  vapp_name        = vcd_vapp.app.name
  org_network_name = "lab"
}
resource "vcd_vapp_vm" "db" {
  vapp_name     = vcd_vapp.app.name
  name          = "db"
  catalog_name  = "lab"
  template_name = "debian"
  computer_name = "db"
  cpus          = 2
  memory        = "2048"
  network {
    type               = "org"
    name               = vcd_vapp_org_network.lab.org_network_name
    ip_allocation_mode = "POOL"
    adapter_type       = "vmxnet3"
    ip                 = ""
  }
  override_template_disk {
    bus_type    = "paravirtual"
    bus_number  = 0
    unit_number = 0
    size_in_mb  = 20480
  }
  metadata_entry {
    key         = "role"
    value       = "db"
    type        = "MetadataStringValue"
    user_access = "READWRITE"
  }
}
resource "vcd_vm" "web" {
  name          = "web"
  catalog_name  = "lab"
  template_name = "debian"
  computer_name = "web"
  cpus          = 2
  memory        = 2048
}
resource "vcd_vm_internal_disk" "data" {
  vapp_name       = vcd_vm.web.vapp_name
  vm_name         = vcd_vm.web.name
  vdc             = vcd_vm.web.vdc
  bus_type        = "paravirtual"
  bus_number      = 0
  unit_number     = 1
  size_in_mb      = 1024
  storage_profile = "VC7-SSD"
}
"""

# JSON text, so that nothing of ours shapes it.
VM = """{
  "accept_all_eulas": true, "boot_image": null, "boot_image_id": null,
  "boot_options": [{"boot_delay": 0, "boot_retry_delay": 10000, "boot_retry_enabled": false,
                    "efi_secure_boot": false, "enter_bios_setup_on_next_boot": false}],
  "catalog_name": "lab", "computer_name": "", "consolidate_disks_on_create": false, "copy_from_vm_id": null,
  "cpu_cores": 1, "cpu_hot_add_enabled": false, "cpu_limit": -1, "cpu_priority": "NORMAL",
  "cpu_reservation": 0, "cpu_shares": 1000, "cpus": 2,
  "customization": [{"admin_password": "", "allow_local_admin_password": false,
    "auto_generate_password": false, "change_sid": false, "enabled": true, "force": false, "initscript": "",
    "join_domain": false, "join_domain_account_ou": "", "join_domain_name": "", "join_domain_password": "",
    "join_domain_user": "", "join_org_domain": false, "must_change_password_on_first_login": false,
    "number_of_auto_logons": 0}],
  "description": "", "disk": [], "expose_hardware_virtualization": false, "extra_config": [],
  "firmware": "bios", "guest_properties": null, "hardware_version": "vmx-19", "href": "", "id": "",
  "imported": null, "inherited_metadata": {},
  "internal_disk": [{"bus_number": 0, "bus_type": "paravirtual", "disk_id": "2000", "iops": 0,
    "size_in_mb": 16384, "storage_profile": "Standard", "thin_provisioned": true, "unit_number": 0}],
  "memory": 2048, "memory_hot_add_enabled": false, "memory_limit": -1, "memory_priority": "NORMAL",
  "memory_reservation": 0, "memory_shares": 1000, "metadata": {}, "metadata_entry": [], "name": "",
  "network": [], "network_dhcp_wait_seconds": null, "org": null, "os_type": "debian11_64Guest",
  "override_template_disk": [], "placement_policy_id": "", "power_on": true,
  "prevent_update_power_off": false, "security_tags": [], "set_extra_config": [], "sizing_policy_id": "",
  "status": 4, "status_text": "POWERED_ON", "storage_profile": "Standard", "template_name": "debian",
  "vapp_id": "", "vapp_name": "", "vapp_template_id": null, "vdc": null, "vm_name_in_template": null,
  "vm_type": "vcd_vm"
}"""
NIC = """{
  "adapter_type": "VMXNET3", "connected": true, "ip": "", "ip_allocation_mode": "POOL", "is_primary": true,
  "mac": "", "name": "lab", "secondary_ip": "", "secondary_ip_allocation_mode": "NONE", "type": "org"
}"""
ONLY_DB = """{
  "vm_type": "vcd_vapp_vm", "imported": false, "metadata": {"role": "db"},
  "metadata_entry": [{"is_system": false, "key": "role", "type": "MetadataStringValue",
                      "user_access": "READWRITE", "value": "db"}],
  "override_template_disk": [{"bus_number": 0, "bus_type": "paravirtual", "iops": 0, "size_in_mb": 20480,
                              "storage_profile": "", "unit_number": 0}]
}"""
VAPP = """{
  "description": "", "guest_properties": null, "href": "", "id": "", "inherited_metadata": {},
  "lease": [{"runtime_lease_in_sec": 0, "storage_lease_in_sec": 0}], "metadata": {}, "metadata_entry": [],
  "name": "app", "org": null, "power_on": false, "status": 1, "status_text": "RESOLVED",
  "vapp_network_names": [], "vapp_org_network_names": [], "vdc": null, "vm_names": []
}"""
NETWORK = """{
  "id": "", "is_fenced": false, "org": null, "org_network_name": "lab", "reboot_vapp_on_removal": false,
  "retain_ip_mac_enabled": false, "vapp_name": "app", "vdc": null
}"""
DISK = """{
  "allow_vm_reboot": false, "bus_number": 0, "bus_type": "paravirtual", "id": "2001", "iops": 0, "org": null,
  "size_in_mb": 1024, "storage_profile": "VC7-SSD", "thin_provisioned": true, "unit_number": 1,
  "vapp_name": "", "vdc": null, "vm_name": "web"
}"""


def foreign_attributes(sim):
    def located(entity):
        return {"id": entity.urn, "href": sim.url.removesuffix("/api") + entity.path}

    def machine(vm):
        names = {"name": vm.name, "computer_name": vm.name, "vapp_name": vm.vapp.name, "vapp_id": vm.vapp.urn}
        return json.loads(VM) | located(vm) | names | {"sizing_policy_id": vm.spec.sizing_policy.urn}

    db, web = sim.vm("db"), sim.vm("web")
    nic = json.loads(NIC) | {"ip": db.spec.nics[0].address, "mac": db.spec.nics[0].mac}
    return {
        ("vcd_vapp", "app"): json.loads(VAPP) | located(db.vapp),
        ("vcd_vapp_org_network", "lab"): json.loads(NETWORK) | {"id": db.vapp.networks["lab"].urn},
        ("vcd_vapp_vm", "db"): machine(db) | json.loads(ONLY_DB) | {"network": [nic]},
        ("vcd_vm", "web"): machine(web),
        ("vcd_vm_internal_disk", "data"): json.loads(DISK) | {"vapp_name": web.vapp.name},
    }


def state_file(attributes):
    resources = [
        {
            "mode": "managed",
            "type": type,
            "name": name,
            "provider": 'provider["registry.terraform.io/vmware/vcd"]',
            "instances": [
                {"schema_version": 0, "attributes": values, "sensitive_attributes": [], "private": "bnVsbA=="}
            ],
        }
        for (type, name), values in attributes.items()
    ]
    header = {"version": 4, "terraform_version": "1.9.8", "serial": 7, "lineage": "a-lineage", "outputs": {}}
    return json.dumps(header | {"resources": resources, "check_results": None})


def shape(data):
    """The names of every attribute, nested ones included."""
    return {
        name: shape(value[0]) if value and isinstance(value, list) and isinstance(value[0], dict) else None
        for name, value in data.items()
    }


def test_the_real_providers_state_plans_no_change_and_survives_a_rewrite(tmp_path):
    with estate_in(tmp_path) as estate:

        def groundwork(*arguments):
            module = "ansible_collections.groundwork.infra.plugins.plugin_utils.cli"
            command = [sys.executable, "-m", module, f"-chdir={tmp_path}", *arguments]
            environment = estate.environment | {"HOME": str(Path.home())}
            result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
            assert result.returncode == 0, result.stdout + result.stderr

        estate.write(CONFIGURATION).apply()
        foreign = foreign_attributes(estate.sim)
        for ours in tmp_path.glob("*.tfstate*"):
            ours.unlink()
        path = tmp_path / "terraform.tfstate"
        path.write_text(state_file(foreign))
        estate.sim.requests.clear()

        assert estate.pending(estate.plan(refresh=False)) == {}
        groundwork("init")
        groundwork("plan", "-detailed-exitcode")
        groundwork("apply", "-auto-approve")
        assert estate.pending() == {}
        assert not estate.writes()

        rewritten = json.loads(path.read_text())
        assert (rewritten["lineage"], len(rewritten["resources"])) == ("a-lineage", len(foreign))
        assert rewritten["serial"] > 7
        # What the cloud has added since each object was last read.
        refreshed = {"internal_disk", "status", "status_text", "vm_names", "vapp_org_network_names"}
        for resource in rewritten["resources"]:
            (instance,) = resource["instances"]
            before, after = foreign[resource["type"], resource["name"]], instance["attributes"]
            assert (instance["schema_version"], shape(after)) == (0, shape(before))
            assert {
                n: (before[n], after[n]) for n in before.keys() - refreshed if before[n] != after[n]
            } == {}

"""Configurations of machines with disks, and the order in which the cloud says the disks arrived."""

from ansible_collections.groundwork.infra.plugins.plugin_utils.lab.vcd import VcdSimulator
from support.projects import Folder
from support.vcd_wire import Wire

IN_ORDER = [(0, 0), (0, 1), (0, 2), (0, 3)]
CATALOG = """
data "vcd_catalog" "lab" {
  name = "lab"
}
data "vcd_catalog_vapp_template" "debian" {
  catalog_id = data.vcd_catalog.lab.id
  name       = "debian"
}
"""


def vm(name='"server"', more=""):
    return f"""
resource "vcd_vm" "server" {{
  name             = {name}
  vapp_template_id = data.vcd_catalog_vapp_template.debian.id
  {more}
}}
"""


def disk(label, unit, more="", *, of="vcd_vm.server", bus=0):
    return f"""
resource "vcd_vm_internal_disk" "{label}" {{
  vapp_name       = {of}.vapp_name
  vm_name         = {of}.name
  bus_type        = "paravirtual"
  size_in_mb      = 1024
  bus_number      = {bus}
  unit_number     = {unit}
  storage_profile = "VC7-SSD"
  {more}
}}
"""


def disks_of(cloud):
    """Each VM's disks as its own document lists them, fetched with none of the provider's code."""
    wire = Wire(cloud.environment)
    wire.log_in()
    found = {}
    for record in wire.query("vm", "isVAppTemplate==false", "&pageSize=128").xml.findall("{*}VMRecord"):
        disks = wire.get(record.get("href")).xml.findall(".//{*}DiskSettings")
        slots = [(int(item.findtext("{*}BusNumber")), int(item.findtext("{*}UnitNumber"))) for item in disks]
        found[record.get("name")] = slots
    return found


def attach_fleet(path, seed):
    """Fifty machines with three disks each and nothing to order them, under random task latency."""
    disks = [
        disk(label, unit, "count = 50", of="vcd_vm.server[count.index]")
        for label, unit in (("db", 3), ("swap", 1), ("app", 2))
    ]
    with VcdSimulator(task_seconds=(0.0, 0.1), seed=seed) as cloud:
        folder = Folder(path, cloud.environment)
        folder.write(CATALOG + vm('"vm-${count.index}"', "count = 50") + "".join(disks)).apply()
        return disks_of(cloud)

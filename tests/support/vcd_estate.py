"""A folder of vCD configuration, the simulator that it points at, and the pieces that tests share."""

from contextlib import contextmanager

from ansible_collections.groundwork.infra.plugins.plugin_utils.lab.vcd import VcdSimulator
from support.projects import Folder, actions

VAPP = """
resource "vcd_vapp" "app" {
  name = "app"
}
resource "vcd_vapp_org_network" "lab" {
  vapp_name        = vcd_vapp.app.name
  org_network_name = "lab"
}
"""
POOL = 'network {\n type = "org"\n name = "lab"\n ip_allocation_mode = "POOL"\n}'


def vm(arguments="", kind="vcd_vm"):
    where = "vapp_name = vcd_vapp_org_network.lab.vapp_name" if kind == "vcd_vapp_vm" else ""
    return f"""{VAPP if where else ""}
resource "{kind}" "db" {{
  name          = "db"
  catalog_name  = "lab"
  template_name = "debian"
  {where}
  {arguments}
}}
"""


def disk(unit, arguments="", *, size=1024, bus=0, bus_type="paravirtual", kind="vcd_vm", label=None):
    return f"""
resource "vcd_vm_internal_disk" "{label or f"d{unit}"}" {{
  vapp_name   = {kind}.db.vapp_name
  vm_name     = {kind}.db.name
  bus_type    = "{bus_type}"
  bus_number  = {bus}
  unit_number = {unit}
  size_in_mb  = {size}
  {arguments}
}}
"""


class Estate(Folder):
    def __init__(self, path, sim):
        super().__init__(path, dict(sim.environment))
        self.sim = sim

    def converge(self, text=None):
        """Apply, and see that nothing is left to do. Returns what was done."""
        if text is not None:
            self.write(text)
        done = self.pending(self.apply())
        assert self.pending() == {}
        return done

    def pending(self, plan=None):
        return {name: action for name, action in actions(plan or self.plan()).items() if action != "read"}

    def output(self, name):
        return self.outputs[name]

    def writes(self, path=""):
        sent = [r for r in self.sim.requests if r.method != "GET" and "session" not in r.path]
        return [request for request in sent if path in request.path]

    @contextmanager
    def cut_off_after(self, method, path):
        """The request takes effect, and this run never hears from the server again."""
        faults = self.sim.faults

        def go_dark():
            faults.status(503, method="GET", times=None)

        self.environment["VCD_MAX_RETRY_TIMEOUT"] = "0"
        faults.before(go_dark, method=method, path=path)
        yield
        faults.clear()
        del self.environment["VCD_MAX_RETRY_TIMEOUT"]


@contextmanager
def estate_in(path, **options):
    with VcdSimulator(**options) as sim:
        yield Estate(path, sim)

"""State files of vCD machines, written as Terraform writes them and without any of the product's code."""

import json
import re
import uuid

PROVIDERS = {"vcd": "vmware/vcd", "ansible": "ansible/ansible"}
_ADDRESS = re.compile(r"(?:(module\..*?)\.)??(data\.)?((?:vcd|ansible)_\w+)\.([\w-]+)(?:\[(.*)\])?")


def resource(address, attributes, *, sensitive=(), alias="", **instance):
    module, data, kind, name, key = _ADDRESS.fullmatch(address).groups()
    instance |= {
        "schema_version": 0,
        "attributes": attributes,
        "sensitive_attributes": [[_step(step) for step in path] for path in sensitive],
    }
    if key:
        instance["index_key"] = json.loads(key)
    return ({"module": module} if module else {}) | {
        "mode": "data" if data else "managed",
        "type": kind,
        "name": name,
        "provider": f'provider["registry.terraform.io/{PROVIDERS[kind.split("_")[0]]}"]{alias}',
        "instances": [instance],
    }


def _step(step):
    """A name is an attribute, a number is an index, and a name in a list is a map's key."""
    if isinstance(step, str):
        return {"type": "get_attr", "value": step}
    key = {"value": step, "type": "number"} if isinstance(step, int) else {"value": step[0], "type": "string"}
    return {"type": "index", "value": key}


def nic(ip, name="lab", primary=False):
    return {"type": "org", "name": name, "ip": ip, "is_primary": primary, "mac": "00:50:56:00:00:01"}


def internal_disk(unit, size, bus=0, bus_type="paravirtual"):
    return {"bus_type": bus_type, "bus_number": bus, "unit_number": unit, "size_in_mb": size, "iops": 0}


def vm(address, name, ip="192.0.2.10", *, instance=None, **attributes):
    usual = {
        "id": f"urn:vcloud:vm:{uuid.uuid5(uuid.NAMESPACE_URL, address)}",
        "name": name,
        "vapp_name": f"{name}-vapp",
        "org": None,
        "vdc": None,
        "network": [nic(ip, primary=True)],
        "internal_disk": [internal_disk(0, 16384)],
        "disk": [],
        "metadata": {},
        "metadata_entry": [],
    }
    return resource(address, usual | attributes, **(instance or {}))


def disk(address, vm_name, unit, size, bus=0, bus_type="paravirtual", *, instance=None, **attributes):
    owner = {"vm_name": vm_name, "vapp_name": f"{vm_name}-vapp", "org": None, "vdc": None}
    return resource(
        address, owner | internal_disk(unit, size, bus, bus_type) | attributes, **(instance or {})
    )


def output(value, kind="string", sensitive=False):
    return {"value": value, "type": kind} | ({"sensitive": True} if sensitive else {})


def write_state(path, *resources, outputs=None, lineage="3f0c6c1e-0000-4000-8000-000000000001"):
    blocks = {}
    for each in resources:
        key = (each.get("module"), each["mode"], each["type"], each["name"])
        blocks.setdefault(key, each | {"instances": []})["instances"] += each["instances"]
    document = {
        "version": 4,
        "terraform_version": "1.15.5",
        "serial": 1,
        "lineage": lineage,
        "outputs": outputs or {},
        "resources": list(blocks.values()),
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document))

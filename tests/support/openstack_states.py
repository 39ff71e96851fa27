"""Entries of a state file for OpenStack's types, to give to `states.write_state`."""


def resource(address, /, *, sensitive=(), **attributes):
    """The address leaves out the types' prefix. A sensitive path is an attribute, then map keys."""
    kind, name = address.split(".")
    paths = [
        [
            {"type": "get_attr", "value": first},
            *({"type": "index", "value": {"value": key, "type": "string"}} for key in keys),
        ]
        for first, *keys in sensitive
    ]
    return {
        "mode": "managed",
        "type": f"openstack_{kind}",
        "name": name,
        "provider": 'provider["registry.terraform.io/hashicorp/openstack"]',
        "instances": [{"schema_version": 0, "attributes": attributes, "sensitive_attributes": paths}],
    }

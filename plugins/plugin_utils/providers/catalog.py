"""The providers that ship with the collection, each imported only when a configuration uses it."""

from __future__ import annotations

from importlib import import_module

from ..lang.diagnostics import error
from .interface import Provider

# By source without its host: the package under providers/, and the class.
_NATIVE = {
    "ansible/ansible": ("builtin.ansible", "AnsibleProvider"),
    "builtin/terraform": ("builtin.terraform", "TerraformProvider"),
    "hashicorp/cloudinit": ("builtin.cloudinit", "CloudinitProvider"),
    "hashicorp/external": ("builtin.external", "ExternalProvider"),
    "hashicorp/http": ("builtin.http", "HttpProvider"),
    "hashicorp/local": ("builtin.local", "LocalProvider"),
    "hashicorp/null": ("builtin.null", "NullProvider"),
    "hashicorp/openstack": ("openstack", "OpenStackProvider"),
    "hashicorp/random": ("builtin.random", "RandomProvider"),
    "hashicorp/template": ("builtin.template", "TemplateProvider"),
    "hashicorp/time": ("builtin.time", "TimeProvider"),
    "hashicorp/tls": ("builtin.tls", "TlsProvider"),
    "terraform-provider-openstack/openstack": ("openstack", "OpenStackProvider"),
    "vmware/vcd": ("vcd", "VcdProvider"),
}


def provider_class(source: str) -> type[Provider]:
    name = source.partition("/")[2]
    if name not in _NATIVE:
        raise error(
            "Unsupported provider",
            f"{name} is not built in, and provider binaries cannot be run. "
            f"These are available: {', '.join(sorted(_NATIVE))}.",
        )
    package, attribute = _NATIVE[name]
    found: type[Provider] = getattr(import_module(f".{package}", __package__), attribute)
    return found

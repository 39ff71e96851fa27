"""Terraform's built-in functions, one file per family. A family is imported when it is first called.

`try` and `can` are not here: they evaluate their own arguments. Two others look at how an argument is
written, which the caller must see to: see `Parameter.syntax`.
"""

from __future__ import annotations

from importlib import import_module

from .context import FunctionContext
from .function import DEFINED, Function, FunctionError

__all__ = ["Function", "FunctionContext", "FunctionError", "lookup", "names"]

_FAMILIES = {
    "conversions": "coalesce convert ephemeralasnull issensitive nonsensitive sensitive"
    " tobool tolist tomap tonumber toset tostring",
    "crypto": "bcrypt rsadecrypt uuid uuidv5",
    "csv_format": "csvdecode",
    "encoding": "base64decode base64encode base64gzip textdecodebase64 textencodebase64 urlencode",
    "files": "abspath basename dirname file filebase64 fileexists fileset pathexpand",
    "formatting": "format formatlist",
    "hashes": "base64sha256 base64sha512 md5 sha1 sha256 sha512"
    " filebase64sha256 filebase64sha512 filemd5 filesha1 filesha256 filesha512",
    "hcl_format": "provider::terraform::decode_tfvars provider::terraform::encode_expr"
    " provider::terraform::encode_tfvars",
    "json_format": "jsondecode jsonencode",
    "lists": "chunklist coalescelist compact concat distinct element flatten length list one reverse"
    " slice sort",
    "maps": "keys lookup map merge transpose values zipmap",
    "networks": "cidrhost cidrnetmask cidrsubnet cidrsubnets",
    "numeric": "abs ceil floor log max min parseint pow range signum sum",
    "patterns": "regex regexall replace",
    "searching": "alltrue anytrue contains index matchkeys",
    "sets": "setintersection setproduct setsubtract setunion",
    "strings": "chomp endswith indent join lower split startswith strcontains strrev substr title"
    " trim trimprefix trimspace trimsuffix upper",
    "templates": "templatefile templatestring",
    "times": "formatdate plantimestamp timeadd timecmp timestamp",
    "yaml_format": "yamldecode yamlencode",
}
_FAMILY_OF = {name: family for family, members in _FAMILIES.items() for name in members.split()}
# Calling one of these only explains what replaced it.
_RETIRED = {"list", "map"}


def lookup(name: str) -> Function | None:
    if not name.startswith("core::provider::"):
        name = name.removeprefix("core::")
    if name not in DEFINED and name in _FAMILY_OF:
        import_module(f".{_FAMILY_OF[name]}", __package__)
    return DEFINED.get(name)


def names() -> list[str]:
    return sorted(_FAMILY_OF.keys() - _RETIRED)

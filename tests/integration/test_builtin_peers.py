"""The built-in providers beside the real ones: schemas, results, plans, and state that either tool wrote."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.codec import type_to_json
from ansible_collections.groundwork.infra.plugins.plugin_utils.providers.catalog import provider_class
from ansible_collections.groundwork.infra.plugins.plugin_utils.providers.interface import Surroundings
from cryptography import x509
from support.projects import Folder, actions

pytestmark = [
    pytest.mark.peers,
    pytest.mark.filterwarnings("ignore:Attribute.s length must be"),
    pytest.mark.skipif("PLUGIN_DIR" not in os.environ, reason="needs tools/peers"),
]

# A configuration for each provider. Its output `same` is free of chance and of the time of day.
EXAMPLES = Path(__file__).parents[1] / "unit/providers/builtin/examples"
PROVIDERS = sorted(path.stem for path in EXAMPLES.glob("*.tf"))
NOT_BUILT_IN = {"template": {"template_cloudinit_config", "template_dir", "template_file"}}

# Made one after the other, and each compared by what it plans.
EDITS = {
    "null": [('a = "1"', 'a = "2"'), ('"bare" {}', '"bare" { triggers = {} }')],
    "time": [
        ('"1ms"', '"2ms"'),
        ("offset_days    = 31", "offset_days = 32"),
        ("rotation_years = 200", "rotation_years = 201"),
        ("2020-02-29T23:59:58", "2020-02-29T23:59:57"),
    ],
    "random": [
        ('ami = "1"', 'ami = "1", spare = null'),
        ('"seven"', '"eight"'),
        ("numeric = false", "number = false"),
        ("min_upper        = 2", "min_upper = 3"),
    ],
    "local": [('"secret/copy"', '"secret/copy"\nfile_permission = "0600"'), ("AP8=", "AP4=")],
    "tls": [("early_renewal_hours   = 1", "early_renewal_hours = 2"), ('"b.example"', '"c.example"')],
    "cloudinit": [("echo stored", "echo again")],
}
IMPORTS = {
    "random": {
        "random_id": ("p-,3q2-7w", 'byte_length = 4\nprefix = "p-"'),
        "random_bytes": ("3q2+7w==", "length = 4"),
        "random_integer": ("5,-1,9,s", 'min = -1\nmax = 9\nseed = "s"'),
        "random_string": ("abc", "length = 3"),
        "random_password": ("abc", "length = 3"),
        "random_uuid": ("AABBCCDD-eeff-0011-2233-445566778899", ""),
    },
    "time": {
        "time_static": ("2020-02-12T06:36:13+02:00", "triggers = {}"),
        "time_offset": (
            "2020-01-31T06:36:13Z,,1,,,,-5",
            "offset_months = 1\noffset_seconds = -5\ntriggers = {}",
        ),
        "time_rotating": ("2020-02-12T06:36:13Z,200,,,,", "rotation_years = 200\ntriggers = {}"),
    },
}


def terraform(folder, *arguments):
    done = subprocess.run(["terraform", *arguments], cwd=folder.path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def prepared(path, provider, text=None):
    if not Path(os.environ["PLUGIN_DIR"], "registry.terraform.io/hashicorp", provider).is_dir():
        pytest.skip(f"the real {provider} provider is not installed")
    folder = Folder(path, {"PATH": os.environ["PATH"]}).write(
        text or (EXAMPLES / f"{provider}.tf").read_text()
    )
    terraform(folder, "init", f"-plugin-dir={os.environ['PLUGIN_DIR']}")
    return folder


def real_actions(folder):
    lines = map(json.loads, terraform(folder, "plan", "-json").splitlines())
    changes = [line["change"] for line in lines if line["type"] == "planned_change"]
    return {change["resource"]["addr"]: change["action"] for change in changes}


def our_actions(folder):
    return {
        address: "replace" if "then" in action else action
        for address, action in actions(folder.plan()).items()
    }


def attributes(folder):
    return {str(slot): dict(stored.attributes) for slot, stored in folder.state.objects.items()}


def shape(folder):
    """Which attributes are null, and which are sensitive."""
    return {
        str(slot): (
            stored.schema_version,
            set(stored.sensitive),
            {n: type(v) for n, v in stored.attributes.items()},
        )
        for slot, stored in folder.state.objects.items()
    }


def our_block(schema):
    flags = ("required", "optional", "computed", "sensitive", "deprecated")
    return {
        name: (type_to_json(member.type), {flag for flag in flags if getattr(member, flag)})
        for name, member in schema.attributes.items()
    } | {name: (block.nesting, our_block(block.body)) for name, block in schema.blocks.items()}


def real_block(block):
    return {
        name: (member["type"], {flag for flag, value in member.items() if value is True})
        for name, member in block.get("attributes", {}).items()
    } | {
        name: (b["nesting_mode"], real_block(b["block"])) for name, b in block.get("block_types", {}).items()
    }


@pytest.mark.parametrize("name", [*PROVIDERS, "http"])
def test_the_schema_and_version_are_the_real_ones(tmp_path, name):
    folder = prepared(tmp_path, name, f'provider "{name}" {{}}')
    source = f"registry.terraform.io/hashicorp/{name}"
    real = json.loads(terraform(folder, "providers", "schema", "-json"))["provider_schemas"][source]
    ours = provider_class(source)(Surroundings(tmp_path, {}))
    assert Path(os.environ["PLUGIN_DIR"], source, ours.version).is_dir()
    assert our_block(ours.schema) == real_block(real["provider"]["block"])
    for kinds, key, absent in (
        (ours.resources, "resource_schemas", NOT_BUILT_IN.get(name, ())),
        (ours.data_sources, "data_source_schemas", ()),
    ):
        assert {type: (kind.schema_version, our_block(kind.schema)) for type, kind in kinds.items()} == {
            type: (kind["version"], real_block(kind["block"]))
            for type, kind in real.get(key, {}).items()
            if type not in absent
        }


@pytest.mark.parametrize("name", PROVIDERS)
def test_each_tool_plans_no_change_on_the_state_of_the_other(tmp_path, name):
    ours, theirs = prepared(tmp_path / "ours", name), prepared(tmp_path / "theirs", name)
    ours.apply()
    terraform(theirs, "apply", "-auto-approve")
    assert ours.outputs["same"] == theirs.outputs["same"]
    assert shape(ours) == shape(theirs)
    kinds = provider_class(f"registry.terraform.io/hashicorp/{name}")(Surroundings(tmp_path, {})).resources
    assert {slot.address.type for slot in ours.state.objects} >= kinds.keys()

    terraform(ours, "plan", "-detailed-exitcode")
    before = attributes(theirs), theirs.outputs
    assert actions(theirs.apply()) == {}
    assert theirs.outputs == before[1]
    # That data source is different each time that it is read.
    assert attributes(theirs) | {"data.null_data_source.a": None} == before[0] | {
        "data.null_data_source.a": None
    }

    for edit in EDITS.get(name, ()):
        ours.edit(*edit)
        assert our_actions(ours) == real_actions(ours), edit
        ours.apply()
    assert real_actions(ours) == {}


@pytest.mark.parametrize("name", IMPORTS)
def test_an_import_gives_the_same_object(tmp_path, name):
    text = "".join(
        f'import {{\nto = {type}.a\nid = "{identifier}"\n}}\nresource "{type}" "a" {{\n{arguments}\n}}\n'
        for type, (identifier, arguments) in IMPORTS[name].items()
    )
    theirs = prepared(tmp_path / "theirs", name, text)
    ours = Folder(shutil.copytree(theirs.path, tmp_path / "ours", symlinks=True))
    terraform(theirs, "apply", "-auto-approve")
    ours.apply()
    salted = {"bcrypt_hash": None}
    assert {a: v | salted for a, v in attributes(ours).items()} == {
        a: v | salted for a, v in attributes(theirs).items()
    }


def test_certificates_have_the_same_names_and_extensions(tmp_path):
    theirs = prepared(tmp_path / "theirs", "tls")
    terraform(theirs, "apply", "-auto-approve")
    ours = Folder(shutil.copytree(theirs.path, tmp_path / "ours", symlinks=True))
    ours.apply(
        replace=[address for address in ours.addresses if address.startswith(("tls_self", "tls_cert"))]
    )

    def contents(folder):
        return {
            address: (found.subject.public_bytes(), found.issuer.public_bytes(), list(found.extensions))
            for address, values in attributes(folder).items()
            if "cert_pem" in values and (found := x509.load_pem_x509_certificate(values["cert_pem"].encode()))
        }

    assert contents(ours) == contents(theirs)
    assert all(
        attributes(ours)[address]["id"] != attributes(theirs)[address]["id"] for address in contents(ours)
    )

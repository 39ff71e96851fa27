"""What holds for every built-in provider."""

import subprocess
import sys
from pathlib import Path

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError
from support.projects import actions

EXAMPLES = sorted(Path(__file__).with_name("examples").glob("*.tf"))


@pytest.mark.filterwarnings("ignore:Attribute.s length must be")
@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_an_example_applies_settles_and_is_destroyed(folder, example):
    folder.write(example.read_text()).apply()
    assert folder.outputs["same"]
    assert actions(folder.plan()) == {}
    folder.destroy()
    assert [address for address in folder.addresses if not address.startswith("data.")] == []


def test_only_secrets_that_state_alone_has_need_consent_to_destroy(folder):
    folder.write("""
        resource "tls_private_key" "a" { algorithm = "ED25519" }
        resource "random_password" "a" { length = 8 }
        resource "random_bytes" "a" { length = 8 }
        resource "random_string" "a" { length = 8 }
        resource "local_sensitive_file" "a" {
          filename = "key"
          content  = tls_private_key.a.private_key_pem
        }""").apply()
    guarded = {change.slot.address.type for change in folder.plan(destroy=True).changes if change.holds_data}
    assert guarded == {"tls_private_key", "random_password", "random_bytes"}


def test_a_provider_that_is_not_used_is_not_imported():
    script = """
import sys
from ansible_collections.groundwork.infra.plugins.plugin_utils.engine.provisioners import find_provisioner
from ansible_collections.groundwork.infra.plugins.plugin_utils.providers.catalog import provider_class
provider_class("registry.terraform.io/hashicorp/null")
find_provisioner("remote-exec"), find_provisioner("file")
print(*{part for name in sys.modules for part in name.split(".")})"""
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert not {"paramiko", "cryptography", "urllib3", "tls", "vcd", "cloudinit"} & set(loaded.stdout.split())


@pytest.mark.parametrize(
    ("block", "arguments", "complaint"),
    [
        ("resource time_sleep", "", "at least one"),
        ("resource time_sleep", 'create_duration = "30"', "followed by ms, s, m or h"),
        ("resource time_static", 'rfc3339 = "2021-02-29T00:00:00Z"', "RFC 3339"),
        ("resource time_offset", "offset_days = 1.5", "whole number"),
        ("resource time_offset", "offset_years = 9000", "years 1 to 9999"),
        ("resource time_rotating", "rotation_days = 0", "at least 1"),
        ("resource random_string", "length = 3; min_upper = 2; min_lower = 2", "less than the sum"),
        ("resource random_string", "length = 1e12", "from 1 to 1000000"),
        ("resource random_string", "length = 3; number = true; numeric = false", "differ"),
        (
            "resource random_password",
            "length=1; upper=false; lower=false; numeric=false; special=false",
            "be true",
        ),
        ("resource random_integer", "min = 2; max = 1", "at least min"),
        ("resource local_file", 'filename = "a"', "exactly one"),
        ("resource local_file", 'filename = "a"; content = ""; source = "b"', "only one"),
        ("resource local_file", 'filename = "a"; content = ""; file_permission = "0888"', "octal"),
        ("resource local_file", 'filename = "a"; content_base64 = "!"', "not valid Base64"),
        ("resource local_file", 'filename = "main.tf/a"; content = ""', "Cannot write"),
        ("data local_file", 'filename = "absent"', "absent: No such file"),
        ("data local_command", 'command = "false"', "exit status 1"),
        ("data external", 'program = ["./absent"]', "absent: No such file"),
        ("data external", 'program = ["cat"]; working_dir = "absent"', "working folder"),
        ("data external", 'program = ["sh", "-c", "echo why >&2 && exit 2"]', "exit status 2.\nwhy"),
        ("data external", 'program = ["echo", jsonencode({ a = 1 })]', '"a" is not a string'),
        ("data external", 'program = ["true"]', "must print a JSON object"),
        ("data template_file", 'template = "$${nmae}"; vars = { name = 1 }', 'Did you mean "name"'),
        ("data cloudinit_config", 'base64_encode = false; part { content = "" }', "unless gzip is false"),
        ("resource tls_private_key", 'algorithm = "rsa"', "must be one of"),
        ("resource tls_private_key", 'algorithm = "RSA"; rsa_bits = 512', "at least 1024"),
        ("resource tls_cert_request", 'private_key_pem = "nonsense"', "Failed to parse private key"),
        ("data tls_certificate", 'content = "nonsense"', "Unable to parse"),
        ("data tls_certificate", 'url = "tls://127.0.0.1"', "tls://HOST:PORT"),
    ],
)
def test_bad_arguments_are_refused_with_their_cause(folder, block, arguments, complaint):
    lines = arguments.replace("; ", "\n")
    with pytest.raises(GroundworkError, match=complaint) as refusal:
        folder.write(f"{block} a {{\n{lines}\n}}").apply()
    assert str(refusal.value).startswith("main.tf:")
    assert "unexpectedly" not in str(refusal.value)

import json
import ssl

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError
from support.openstack_stand_in import StandIn
from support.projects import Folder

NETWORK = 'resource "openstack_networking_network_v2" "it" {}\n'
DEFAULT = {"id": "default"}
AUTHORITY = """
resource "tls_private_key" "it" {
  algorithm   = "ECDSA"
  ecdsa_curve = "P256"
}
resource "tls_self_signed_cert" "it" {
  private_key_pem       = tls_private_key.it.private_key_pem
  ip_addresses          = ["127.0.0.1"]
  validity_period_hours = 1
  is_ca_certificate     = true
  allowed_uses          = ["server_auth", "client_auth", "cert_signing", "digital_signature"]
  subject { common_name = "cloud" }
}
output "certificate" { value = tls_self_signed_cert.it.cert_pem }
output "key" { value = nonsensitive(tls_private_key.it.private_key_pem) }
"""


def apply(folder, *arguments):
    folder.write(NETWORK + "\n".join(('provider "openstack" {', *arguments, "}\n"))).apply()


def clouds_yaml(cloud, *names, **more):
    auth = {
        "auth_url": f"{cloud.url}/v3",
        "project_id": "p",
        "user_domain_name": "Staff",
        "password": "filed",
    }
    return json.dumps({"clouds": {name: {"auth": auth | {"username": name}, **more} for name in names}})


def user(cloud):
    return cloud.logins[-1]["identity"]["password"]["user"]


def test_names_without_a_domain_are_in_the_default_one(cloud, folder):
    apply(folder)
    assert user(cloud) == {"name": "ada", "password": "s3cret{0}", "domain": DEFAULT}
    assert cloud.logins[-1]["scope"] == {"project": {"name": "lab", "domain": DEFAULT}}


def test_the_block_overrules_the_variables(cloud, folder):
    folder.environment |= {"OS_PROJECT_ID": "stale", "OS_TOKEN": "stale"}
    apply(folder, 'user_name = "bo"', 'tenant_name = "prod"', 'domain_name = "Staff"')
    assert (user(cloud)["name"], user(cloud)["domain"]) == ("bo", {"name": "Staff"})
    assert cloud.logins[-1]["scope"] == {"project": {"name": "prod", "domain": {"name": "Staff"}}}


def test_an_application_credential_asks_for_no_scope(cloud, folder):
    apply(folder, 'application_credential_id = "id"', 'application_credential_secret = "secret"')
    assert cloud.logins[-1] == {
        "identity": {
            "methods": ["application_credential"],
            "application_credential": {"id": "id", "secret": "secret"},
        }
    }


def test_a_token_is_exchanged_for_one_of_the_project(cloud, folder):
    apply(folder, 'token = "mine"')
    assert cloud.logins[-1]["identity"] == {"methods": ["token"], "token": {"id": "mine"}}


def test_the_process_environment_is_never_read(cloud, folder, monkeypatch):
    for name, value in {
        "OS_USER_ID": "other",
        "OS_CLOUD": "other",
        "OS_REGION_NAME": "other",
        "HTTP_PROXY": cloud.url,
    }.items():
        monkeypatch.setenv(name, value)
    apply(folder)
    assert user(cloud)["name"] == "ada"
    assert not any(cloud.url in request for request in cloud.requests)


def test_the_only_cloud_in_the_file_needs_no_name(cloud, folder):
    folder.write(
        "\ufeff" + clouds_yaml(cloud, "devstack", region_name="west", interface="internal"), "a b/awx"
    )
    folder.environment = {"OS_CLIENT_CONFIG_FILE": "a b/awx"}
    apply(folder)
    assert user(cloud) == {"name": "devstack", "password": "filed", "domain": {"name": "Staff"}}
    assert "POST /west-internal-network/v2.0/networks" in cloud.requests


def test_a_named_cloud_is_found_in_the_home_and_takes_its_secret_from_secure_yaml(cloud, folder):
    folder.write(clouds_yaml(cloud, "one", "two"), "home/.config/openstack/clouds.yaml")
    folder.write("clouds: {two: {auth: {password: hidden}}}", "home/.config/openstack/secure.yaml")
    folder.environment |= {"HOME": str(folder.path / "home"), "OS_CLOUD": "two"}
    apply(folder)
    assert (user(cloud)["name"], user(cloud)["password"]) == ("two", "hidden")


def test_a_resource_can_be_in_another_region(cloud, folder):
    folder.environment["OS_REGION_NAME"] = "east"
    folder.write(NETWORK + 'resource "openstack_networking_network_v2" "far" { region = "west" }').apply()
    assert [stored.attributes["region"] for _, stored in sorted(folder.state.objects.items(), key=str)] == [
        "west",
        "east",
    ]
    assert {"POST /east-public-network/v2.0/networks", "POST /west-public-network/v2.0/networks"} <= set(
        cloud.requests
    )
    with pytest.raises(
        GroundworkError, match='no public endpoint of the type "network" in the region "north"'
    ):
        folder.edit("west", "north").apply()
    folder.edit("north", "west").apply()
    assert len(cloud.objects) == len(folder.addresses) == 2


@pytest.mark.parametrize(
    ("file", "environment", "complaint"),
    [
        ("clouds: {a: {}, b: {}}", {}, "has the clouds a, b. Choose one"),
        ("clouds: {a: {}}", {"OS_CLOUD": "c"}, 'There is no cloud "c"'),
        ("clouds:\n  a:\n    password: hunter2: x\n", {}, "not valid YAML, at line 3"),
        ("clouds: {a: {auth: {password: hunter2}}}", {}, "auth_url"),
        ("clouds: {a: hunter2}", {}, "Invalid OpenStack provider configuration"),
        ("", {"OS_CLIENT_CONFIG_FILE": "gone.yaml"}, "gone.yaml, which is missing"),
        ("", {"OS_AUTH_URL": "http://127.0.0.1:1"}, 'Set "password", "token" or'),
        ("", {"OS_AUTH_URL": "http://127.0.0.1:1", "OS_PASSWORD": "hunter2"}, "nothing says whose"),
        ("", {"OS_INSECURE": "perhaps"}, "OS_INSECURE must be true or false"),
    ],
)
def test_bad_settings_are_named_and_no_secret_is_shown(tmp_path, file, environment, complaint):
    with pytest.raises(GroundworkError, match=complaint) as failure:
        apply(Folder(tmp_path, environment).write(file, "clouds.yaml"))
    assert "hunter2" not in str(failure.value)


def test_a_refused_password_is_sent_once_however_many_resources_there_are(cloud, folder):
    cloud.scripted["tokens"] = [
        (401, {"error": {"message": "s3cret{0} is wrong"}}, {"Content-Type": "application/json"})
    ] * 9
    with pytest.raises(GroundworkError, match="Cannot log in") as failure:
        folder.write(NETWORK.replace("{}", "{ count = 5 }")).apply()
    assert "s3cret" not in str(failure.value)
    assert cloud.requests.count("POST /v3/auth/tokens") == 1


def test_a_private_authority_and_a_client_certificate(tmp_path):
    maker = Folder(tmp_path / "pki").write(AUTHORITY)
    maker.apply()
    for name, text in maker.outputs.items():
        (tmp_path / name).write_text(text)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=tmp_path / "certificate")
    context.load_cert_chain(tmp_path / "certificate", tmp_path / "key")
    with StandIn(context) as cloud:
        with pytest.raises(GroundworkError, match="CERTIFICATE_VERIFY_FAILED"):
            apply(Folder(tmp_path / "untrusted", cloud.environment))
        assert not cloud.logins
        apply(Folder(tmp_path / "path", cloud.environment | {"OS_CACERT": "../certificate"}))
        apply(Folder(tmp_path / "insecure", cloud.environment), "insecure = true")
        context.verify_mode = ssl.CERT_REQUIRED
        both = 'cacert_file = file("../certificate")', 'cert = "../certificate"', 'key = file("../key")'
        apply(Folder(tmp_path / "text", cloud.environment), *both)
    assert len(cloud.objects) == 3

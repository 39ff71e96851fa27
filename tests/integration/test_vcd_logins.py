"""Logging in, and staying logged in."""

import json
import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from support.vcd_estate import disk, estate_in, vm


@pytest.fixture
def estate(tmp_path):
    with estate_in(tmp_path) as made:
        yield made


CATALOG = 'data "vcd_catalog" "lab" { name = "lab" }\noutput "name" { value = data.vcd_catalog.lab.name }'


def log_in_with(estate, **variables):
    del estate.environment["VCD_PASSWORD"]
    estate.environment |= variables
    estate.write(CATALOG).apply()
    assert estate.output("name") == "lab"


@pytest.mark.parametrize("legacy", [False, True])
def test_bearer_token(estate, legacy):
    log_in_with(estate, VCD_AUTH_TYPE="token", VCD_TOKEN=estate.sim.bearer_token(legacy=legacy))
    estate.plan()
    estate.sim.expire_sessions()
    with pytest.raises(GroundworkError, match="wrong or has expired"):
        estate.plan()


def test_api_token(estate):
    log_in_with(estate, VCD_AUTH_TYPE="api_token", VCD_API_TOKEN=estate.sim.api_token())


def test_a_service_accounts_next_token_is_saved(estate):
    file = estate.path / "account.json"
    file.write_text(json.dumps({"refresh_token": estate.sim.api_token(service_account=True)}))
    log_in_with(estate, VCD_AUTH_TYPE="service_account_token_file", VCD_SA_TOKEN_FILE="account.json")
    estate.plan()
    assert file.stat().st_mode & 0o777 == 0o600


def test_a_system_administrator_works_in_a_tenant(estate):
    estate.environment |= {"VCD_SYS_ORG": "System", "VCD_USER": "administrator"}
    estate.converge(vm() + disk(1))
    assert estate.sim.disk_order("db") == [(0, 0), (0, 1)]


def test_a_session_that_expires_in_mid_task_is_renewed(estate):
    expiry = estate.sim.faults.before(estate.sim.expire_sessions, path="/api/task/")
    estate.converge(vm())
    assert (expiry.hits, len(estate.sim.vms)) == (1, 1)


def test_a_wrong_password_is_tried_once_and_not_shown(estate):
    estate.environment["VCD_PASSWORD"] = "пароль"
    with pytest.raises(GroundworkError, match="refused user") as caught:
        estate.write(vm("count = 5")).apply()
    assert "пароль" not in str(caught.value)
    assert sum("sessions" in request.path for request in estate.sim.requests) == 1


def test_the_block_wins_and_the_processs_own_variables_are_not_read(estate, monkeypatch):
    monkeypatch.setenv("VCD_AUTH_TYPE", "token")
    estate.environment["VCD_USER"] = "someone else"
    estate.converge(f'provider "vcd" {{ user = "{estate.sim.environment["VCD_USER"]}" }}\n{CATALOG}')
    assert estate.output("name") == "lab"


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"VCD_URL": ""}, "the variable VCD_URL"),
        ({"VCD_URL": "127.0.0.1/api"}, "must look like"),
        ({"VCD_AUTH_TYPE": "saml_adfs"}, "must be one of"),
        ({"VCD_TOKEN": "x"}, "To use a token"),
        ({"VCD_ALLOW_UNVERIFIED_SSL": "maybe"}, "true or false"),
        ({"VCD_API_TOKEN_FILE": "absent.json"}, "Cannot read"),
    ],
)
def test_bad_settings_are_named(estate, variables, message):
    estate.environment |= variables
    with pytest.raises(GroundworkError, match=message):
        estate.write(CATALOG).plan()


def test_a_private_authority_is_trusted_only_when_named(tmp_path):
    key = ec.generate_private_key(ec.SECP256R1())
    name, now = x509.Name.from_rfc4514_string("CN=lab"), datetime.now(UTC)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    (tmp_path / "ca.pem").write_bytes(certificate.public_bytes(pem))
    (tmp_path / "key.pem").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "ca.pem", tmp_path / "key.pem")
    with estate_in(tmp_path, tls=tls) as estate:
        with pytest.raises(GroundworkError, match="not trusted"):
            estate.write(CATALOG).plan()
        assert not estate.sim.requests
        for variables in ({"SSL_CERT_FILE": "ca.pem"}, {"VCD_ALLOW_UNVERIFIED_SSL": "true"}):
            estate.environment = estate.sim.environment | variables
            estate.apply()
            assert estate.output("name") == "lab"

"""The registry's certificates and logins, with the real openssl and libcrypt."""

import ipaddress
import json
import stat

import pytest
from ansible_collections.groundwork.infra.plugins.module_utils.registry import certificates, logins, server
from ansible_collections.groundwork.infra.plugins.modules.registry_server import OPTIONS
from cryptography import x509
from cryptography.x509.verification import PolicyBuilder, Store

DEFAULTS = {name: option["default"] for name, option in OPTIONS.items()}
HOST = "192.0.2.5"


def test_a_strict_client_accepts_the_certificate(new_node, tmp_path):
    node = new_node()
    authority = certificates.generate(node, tmp_path, [HOST, "images.test"])
    assert "PRIVATE" not in authority + json.dumps(node.diffs)
    policy = PolicyBuilder().store(Store([x509.load_pem_x509_certificate(authority.encode())]))
    leaf = x509.load_pem_x509_certificate((tmp_path / "server.pem").read_bytes())
    for name in (x509.IPAddress(ipaddress.ip_address(HOST)), x509.DNSName("images.test")):
        assert len(policy.build_server_verifier(name).verify(leaf, [])) == 2
    assert {stat.S_IMODE(file.stat().st_mode) for file in tmp_path.glob("*.pem")} == {0o600}


def test_a_certificate_is_issued_again_only_for_a_reason(new_node, tmp_path, monkeypatch):
    def issues(*names):
        node = new_node()
        authorities.add(certificates.generate(node, tmp_path, names))
        return bool(node.actions)

    authorities = set()
    assert issues(HOST, "a.test")
    assert not issues("a.test", HOST, HOST)
    with monkeypatch.context() as patch:
        patch.setattr(certificates, "_SERVER_DAYS", 30)
        assert issues(HOST)
    assert issues(HOST)
    assert not issues(HOST)
    assert len(authorities) == 1
    (tmp_path / "authority.pem").unlink()
    assert issues(HOST)
    pair = (tmp_path / "server.pem").read_text()
    assert len([a for a in authorities if not list(certificates.own_problems(pair, "", a, HOST))]) == 1


def test_check_mode_makes_no_secret(new_node, tmp_path):
    node = new_node(check_mode=True)
    certificates.generate(node, tmp_path, [HOST])
    logins.configure(node, tmp_path, {"admin": None})
    assert len(node.actions) == 4
    assert not list(tmp_path.iterdir())


def test_an_own_certificate_is_tried_first(new_node, tmp_path):
    def made(name):
        authority = certificates.generate(new_node(), tmp_path / name, [HOST])
        key, mark, rest = (tmp_path / name / "server.pem").read_text().partition("-----BEGIN CERT")
        return mark + rest, key, authority

    (certificate, key, authority), (_, other_key, other_authority) = made("ours"), made("other")

    def problems(*arguments):
        return " ".join(certificates.own_problems(*arguments))

    assert problems(certificate.replace("\n", "\r\n"), key.strip(), authority, HOST) == ""
    assert "matching PEM pair" in problems(certificate, other_key, authority, HOST)
    assert "matching PEM pair" in problems("/etc/ssl/mine.crt", key, authority, HOST)
    assert "would not accept" in problems(certificate, key, other_authority, HOST)
    assert "mismatch" in problems(certificate, key, authority, "192.0.2.6")
    assert "registry_authority must be" in problems(certificate, key, "ca.crt", HOST)


def test_logins_are_kept_changed_and_removed(new_node, tmp_path):
    bcrypt = pytest.importorskip("bcrypt")

    def configure(users):
        node = new_node()
        passwords = logins.configure(node, tmp_path, users)
        hashes = dict(line.split(":") for line in (tmp_path / "htpasswd").read_text().splitlines())
        assert hashes.keys() == users.keys()
        for name, password in passwords.items():
            assert bcrypt.checkpw(password.encode(), hashes[name].encode())
            assert password not in json.dumps(node.diffs)
            assert hashes[name] not in json.dumps(node.diffs)
        return passwords, bool(node.actions)

    first, _ = configure({"admin": None, "ci": "pä:ss wörd"})
    assert configure({"admin": None, "ci": "pä:ss wörd"}) == (first, False)
    assert [file.name for file in (tmp_path / "passwords").iterdir()] == ["admin"]
    (tmp_path / "passwords/admin").unlink()
    assert configure({"admin": None})[0]["admin"] != first["admin"]
    configure({"admin": "chosen later"})
    assert not list((tmp_path / "passwords").iterdir())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"port": 70000}, "must be a port"),
        ({"tls": False}, "in the clear"),
        ({"tls": False, "authentication": False, "certificate": "x"}, "registry_tls is off"),
        ({"key": "x"}, "matching PEM pair"),
        ({"certificate_names": ["a.test, DNS:b.test"]}, "registry_certificate_names"),
        ({"certificate_names": ["10.0.0.256"]}, "registry_certificate_names"),
        ({"users": [{"name": "../x", "password": None}]}, "a user's name"),
        ({"users": [{"name": "a", "password": None}] * 2}, "two users"),
        ({"users": [{"name": "a", "password": "é" * 37}]}, "72 bytes"),
        ({"users": [{"name": "a", "password": "from a file\n"}]}, "line end"),
        ({"users": [{"name": "a", "password": ""}]}, "1 to 72"),
    ],
)
def test_bad_settings(options, message):
    assert not list(server.setting_problems(DEFAULTS, HOST))
    assert message in " ".join(server.setting_problems(DEFAULTS | options, HOST))

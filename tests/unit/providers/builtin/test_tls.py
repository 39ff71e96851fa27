from datetime import timedelta

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError
from ansible_collections.groundwork.infra.plugins.plugin_utils.providers.builtin.tls import certificates, keys
from support.projects import actions

CHAIN = """
resource "tls_private_key" "a" {
  count     = 2
  algorithm = "ED25519"
}
resource "tls_self_signed_cert" "root" {
  private_key_pem       = tls_private_key.a[0].private_key_pem
  validity_period_hours = 1000
  is_ca_certificate     = true
  allowed_uses          = ["cert_signing"]
  subject { common_name = "root" }
}
resource "tls_cert_request" "a" {
  private_key_pem = tls_private_key.a[1].private_key_pem
  ip_addresses    = ["127.0.0.1"]
}
resource "tls_locally_signed_cert" "a" {
  cert_request_pem      = tls_cert_request.a.cert_request_pem
  ca_cert_pem           = tls_self_signed_cert.root.cert_pem
  ca_private_key_pem    = tls_private_key.a[0].private_key_pem
  validity_period_hours = 10
  early_renewal_hours   = 2
  allowed_uses          = ["server_auth"]
}"""


def test_a_certificate_is_renewed_early_and_its_key_is_kept(folder, monkeypatch):
    folder.write(CHAIN).apply()
    later = certificates.now() + timedelta(hours=7)
    monkeypatch.setattr(certificates, "now", lambda: later)
    assert actions(folder.plan()) == {}
    later += timedelta(hours=1)
    assert list(actions(folder.apply())) == ["tls_locally_signed_cert.a"]
    assert actions(folder.plan()) == {}


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        (
            "ca_private_key_pem    = tls_private_key.a[0]",
            "ca_private_key_pem = tls_private_key.a[1]",
            "not the key",
        ),
        ('subject { common_name = "root" }', "", "needs a subject"),
        ("127.0.0.1", "127.0.0", "does not appear to be an IPv4"),
        ("server_auth", "server", "may hold only"),
        ("early_renewal_hours ", "max_path_length", "Only a certificate authority"),
        (
            "tls_cert_request.a.cert_request_pem",
            "tls_private_key.a[0].private_key_pem",
            "parse the certificate request",
        ),
    ],
)
def test_a_certificate_that_could_not_work_is_refused(folder, old, new, complaint):
    with pytest.raises(GroundworkError, match=complaint) as refusal:
        folder.write(CHAIN).edit(old, new).apply()
    assert "BEGIN" not in str(refusal.value)


def test_a_key_from_an_old_release_gains_its_other_forms():
    kind = keys.PrivateKeyResource()
    made = kind.generate({"algorithm": "ECDSA", "ecdsa_curve": "P256"})
    upgraded = kind.upgrade(0, {"private_key_pem": made["private_key_pem"], "private_key_openssh": ""})
    assert "OPENSSH PRIVATE KEY" in upgraded["private_key_openssh"]
    assert upgraded | {"private_key_openssh": ""} == made | {"private_key_openssh": ""}

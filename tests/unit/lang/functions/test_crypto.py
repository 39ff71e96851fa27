import re
import sys
from base64 import b64encode

import bcrypt
import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.functions import FunctionError, lookup
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.types import STRING
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.values import Unknown
from cryptography.hazmat.primitives.asymmetric import ed25519, padding, rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat


@pytest.fixture(scope="module")
def key():
    return rsa.generate_private_key(65537, 2048)


def pem(key, form=PrivateFormat.PKCS8):
    return key.private_bytes(Encoding.PEM, form, NoEncryption()).decode()


def encrypted(key, text):
    return b64encode(key.public_key().encrypt(text.encode(), padding.PKCS1v15())).decode()


@pytest.mark.parametrize(
    "form", [PrivateFormat.TraditionalOpenSSL, PrivateFormat.PKCS8, PrivateFormat.OpenSSH]
)
def test_rsadecrypt_reads_each_form_of_key(call, key, form):
    assert call("rsadecrypt", encrypted(key, "비밀"), pem(key, form)) == "비밀"


def test_rsadecrypt_refuses_the_wrong_key(call, key):
    ciphertext = encrypted(key, "password")
    for other, message in (
        (pem(rsa.generate_private_key(65537, 2048)), "failed to decrypt"),
        (pem(ed25519.Ed25519PrivateKey.generate()), "an RSA key is required"),
        ("not a key", "invalid private key"),
    ):
        with pytest.raises(FunctionError, match=message):
            call("rsadecrypt", ciphertext, other)


def test_bcrypt_hashes_at_the_given_cost(call):
    hashed = call("bcrypt", "пароль", 4)
    assert hashed.startswith("$2a$04$")
    assert bcrypt.checkpw("пароль".encode(), hashed.encode())


def test_without_bcrypt_the_plan_names_the_extra(call, monkeypatch):
    monkeypatch.setitem(sys.modules, "bcrypt", None)
    with pytest.raises(FunctionError, match=re.escape("groundwork-infra[bcrypt]")):
        call("bcrypt", "a", planning=True)


@pytest.mark.parametrize(
    ("name", "arguments", "shape"),
    [
        ("uuid", [], r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"),
        ("timestamp", [], r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ"),
        ("bcrypt", ["a", 4], r".{60}"),
    ],
)
def test_impure_functions_wait_for_apply(call, name, arguments, shape):
    assert lookup(name).impure
    assert call(name, *arguments, planning=True) == Unknown(STRING)
    assert re.fullmatch(shape, call(name, *arguments))


def test_plantimestamp_is_the_same_in_plan_and_apply(call):
    assert call("plantimestamp", planning=True) == call("plantimestamp") == "2026-01-02T03:04:05Z"

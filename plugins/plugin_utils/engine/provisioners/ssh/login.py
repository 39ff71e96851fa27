"""Logging in to one machine: the bastion, or the one behind it."""

from __future__ import annotations

import socket
import time
from base64 import b64decode, b64encode
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from io import StringIO

import paramiko
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.serialization import Encoding, PrivateFormat, PublicFormat

from ....lang.diagnostics import error
from ....providers.native import Record

_CERTIFICATE = "-cert-v01@openssh.com"
_RSA_SIGNATURES = ("rsa-sha2-512", "rsa-sha2-256")
_KEEPALIVE_SECONDS = 15


class WrongHostKey(paramiko.SSHException):
    def __init__(self) -> None:
        super().__init__("the machine's key is not host_key, and has no valid certificate from it")


@dataclass(frozen=True)
class Login:
    host: str
    port: int
    user: str
    password: str | None = field(repr=False)
    key: paramiko.PKey | None = field(repr=False)
    # Its type and its bytes. As in Terraform, any key is accepted when there is none.
    host_key: tuple[str, bytes] | None

    @classmethod
    def of(cls, settings: Record, prefix: str = "") -> Login:
        """With the prefix "bastion_", what is not set is the same as for the machine."""

        def inherited(name: str) -> str:
            return prefix + name if settings[prefix + name] else name

        # The machine's certificate is of no use with a key of the bastion's own.
        certificate = (
            inherited("certificate") if inherited("private_key") == "private_key" else prefix + "certificate"
        )
        return cls(
            settings[prefix + "host"].strip("[]"),
            settings[inherited("port")] or 22,
            settings[inherited("user")] or "root",
            settings[inherited("password")],
            _private_key(settings, inherited("private_key"), certificate),
            _host_key(settings, prefix + "host_key"),
        )

    def __str__(self) -> str:
        return f"{self.user}@{f'[{self.host}]' if ':' in self.host else self.host}:{self.port}"

    def enter(
        self,
        dial: Callable[[], socket.socket | paramiko.Channel],
        agent_keys: Sequence[paramiko.PKey],
        seconds: float,
    ) -> paramiko.Transport:
        try:
            return self._enter(dial(), agent_keys, seconds, certified=False)
        except WrongHostKey:
            # host_key may be an authority's, and a machine shows only one of its keys in a handshake.
            return self._enter(dial(), agent_keys, seconds, certified=True)

    def _enter(
        self,
        line: socket.socket | paramiko.Channel,
        agent_keys: Sequence[paramiko.PKey],
        seconds: float,
        certified: bool,
    ) -> paramiko.Transport:
        transport = paramiko.Transport(line)
        transport.banner_timeout = transport.auth_timeout = seconds
        try:
            if self.host_key:
                options, kind = transport.get_security_options(), self.host_key[0]
                usual = list(options.key_types)
                own = [name for name in usual if name in (_RSA_SIGNATURES if kind == "ssh-rsa" else (kind,))]
                first = [name + _CERTIFICATE for name in usual] if certified else own
                options.key_types = [*first, *(name for name in usual if name not in first)]
            transport.start_client(timeout=seconds)
            if self.host_key and not self._trusts(transport.get_remote_server_key(), self.host_key[1]):
                raise WrongHostKey
            self._authenticate(transport, agent_keys)
        except BaseException:
            transport.close()
            raise
        transport.set_keepalive(_KEEPALIVE_SECONDS)
        return transport

    def _trusts(self, shown: paramiko.PKey, trusted: bytes) -> bool:
        if shown.asbytes() == trusted:
            return True
        if shown.public_blob is None:
            return False
        try:
            certificate = serialization.load_ssh_public_identity(
                str(shown.public_blob.key_type).encode() + b" " + b64encode(shown.public_blob.key_blob)
            )
            assert isinstance(certificate, serialization.SSHCertificate)
            certificate.verify_cert_signature()
        except (ValueError, InvalidSignature, UnsupportedAlgorithm):
            return False
        signer = certificate.signature_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH)
        return (
            b64decode(signer.split()[1]) == trusted
            and certificate.type == serialization.SSHCertificateType.HOST
            and certificate.valid_after <= time.time() < certificate.valid_before
            and not certificate.critical_options
            and (not certificate.valid_principals or self.host.encode() in certificate.valid_principals)
        )

    def _authenticate(self, transport: paramiko.Transport, agent_keys: Sequence[paramiko.PKey]) -> None:
        for credential in filter(None, (self.key, self.password, *agent_keys)):
            with suppress(paramiko.AuthenticationException):
                if isinstance(credential, str):
                    transport.auth_password(self.user, credential)
                else:
                    transport.auth_publickey(self.user, credential)
            if transport.is_authenticated() or not transport.is_active():
                break
        else:
            # Some machines let a user in on other grounds, such as the network.
            with suppress(paramiko.AuthenticationException):
                transport.auth_none(self.user)
        if not transport.is_authenticated():
            given = {
                "the private key": self.key,
                "the password": self.password,
                "the agent's keys": agent_keys,
            }
            tried = " and ".join(name for name, credential in given.items() if credential)
            raise paramiko.AuthenticationException(
                f"it refused {tried or 'a login without a key or a password'}"
            )


def _private_key(settings: Record, name: str, certificate: str) -> paramiko.PKey | None:
    if not settings[name]:
        return None
    data = settings[name].strip().encode() + b"\n"
    load = (
        serialization.load_ssh_private_key if b"BEGIN OPENSSH" in data else serialization.load_pem_private_key
    )
    try:
        # paramiko does not read PKCS #8, which is how tls_private_key writes ED25519.
        loaded = load(data, None)
        text = loaded.private_bytes(
            Encoding.PEM, PrivateFormat.OpenSSH, serialization.NoEncryption()
        ).decode()
        kind: type[paramiko.PKey] = paramiko.Ed25519Key
        if isinstance(loaded, rsa.RSAPrivateKey | ec.EllipticCurvePrivateKey):
            kind = paramiko.RSAKey if isinstance(loaded, rsa.RSAPrivateKey) else paramiko.ECDSAKey
            text = loaded.private_bytes(
                Encoding.PEM, PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
            ).decode()
        key = kind.from_private_key(StringIO(text))
    except (ValueError, TypeError, UnsupportedAlgorithm, paramiko.SSHException):
        advice = (
            'Give its text, as in file("~/.ssh/id_ed25519"). A key with a passphrase belongs in an agent.'
        )
        raise error(
            "Invalid SSH private key", f"{name} is not an unencrypted private key. {advice}"
        ) from None
    if settings[certificate]:
        try:
            key.load_certificate(settings[certificate].strip())
        except (ValueError, paramiko.SSHException):
            raise error("Invalid SSH certificate", f"{certificate} is not an OpenSSH certificate.") from None
    return key


def _host_key(settings: Record, name: str) -> tuple[str, bytes] | None:
    if not settings[name]:
        return None
    try:
        serialization.load_ssh_public_key(settings[name].strip().encode())
        kind, text = settings[name].split()[:2]
        return kind, b64decode(text)
    except (ValueError, UnsupportedAlgorithm):
        raise error(
            "Invalid SSH host key", f'{name} must be a public key, such as "ssh-ed25519 AAAA...".'
        ) from None

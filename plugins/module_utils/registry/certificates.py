"""The registry's certificate. Keys are made on its host, and never leave it."""

from __future__ import annotations

import re
import secrets
import ssl
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..node import Node, attempt, run
from ..serving import is_address

_AUTHORITY_DAYS = 3650
# The most that Apple's systems accept.
_SERVER_DAYS = 825
_RENEW_SECONDS = 90 * 86400
_SETTINGS = """\
[req]
distinguished_name = empty
[empty]
[authority]
basicConstraints = critical, CA:TRUE, pathlen:0
keyUsage = critical, keyCertSign
subjectKeyIdentifier = hash
[server]
basicConstraints = critical, CA:FALSE
keyUsage = critical, digitalSignature
extendedKeyUsage = serverAuth
subjectKeyIdentifier = hash
authorityKeyIdentifier = keyid
subjectAltName = {names}
"""


def generate(node: Node, folder: Path, names: Sequence[str]) -> str:
    """Keeps server.pem valid for these names, and returns its authority's certificate.

    A key and its certificate share a file, so that no interruption can leave a pair that does not match.
    """
    authority, server = folder / "authority.pem", folder / "server.pem"
    alternatives = sorted({f"{'IP' if is_address(name) else 'DNS'}:{name}" for name in names})
    if not _lasts(authority) and node.will(f"make a certificate authority in {authority}"):
        node.write(authority, _issue("authority", alternatives, None), secret=True)
    current = (
        _lasts(server)
        and _lasts(authority)
        and _names(server) == alternatives
        and not attempt("openssl", "verify", "-CAfile", str(authority), str(server)).returncode
    )
    if not current and node.will(f"issue a certificate for {', '.join(sorted(set(names)))}"):
        node.write(server, _issue("server", alternatives, authority), secret=True)
    return run("openssl", "x509", "-in", str(authority)) if authority.exists() else ""


def _lasts(file: Path) -> bool:
    check = ("openssl", "x509", "-noout", "-checkend", str(_RENEW_SECONDS), "-in", str(file))
    return file.exists() and not attempt(*check).returncode


def _names(file: Path) -> list[str]:
    listed = run("openssl", "x509", "-noout", "-ext", "subjectAltName", "-in", str(file))
    return sorted(re.findall(r"(?:IP|DNS):[^\s,]+", listed.replace("IP Address:", "IP:")))


def _issue(kind: str, alternatives: Sequence[str], authority: Path | None) -> str:
    key = run("openssl", "genpkey", "-algorithm", "EC", "-pkeyopt", "ec_paramgen_curve:P-256")
    with tempfile.TemporaryDirectory() as scratch:
        settings, key_file = Path(scratch, "settings"), Path(scratch, "key")
        settings.write_text(_SETTINGS.format(names=", ".join(alternatives)))
        key_file.write_text(key)
        subject = f"/CN=Groundwork registry {kind} {secrets.token_hex(4)}"
        request = run(
            "openssl", "req", "-new", "-config", str(settings), "-key", str(key_file), "-subj", subject
        )
        signer = (
            ("-CA", str(authority), "-CAkey", str(authority)) if authority else ("-signkey", str(key_file))
        )
        terms = ("-days", str(_SERVER_DAYS if authority else _AUTHORITY_DAYS), "-sha256")
        content = ("-extfile", str(settings), "-extensions", kind, "-set_serial", str(secrets.randbits(127)))
        return key + run("openssl", "x509", "-req", *signer, *terms, *content, feed=request)


def own_problems(certificate: str, key: str, authority: str, host: str) -> Iterator[str]:
    """What is wrong with the user's own certificate. A handshake in memory meets what a node would."""
    server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        file.write(join(key, certificate))
        file.flush()
        try:
            server.load_cert_chain(file.name, password="")
        except ssl.SSLError:
            yield "registry_certificate and registry_key must be a matching PEM pair without a passphrase"
            return
    try:
        client = ssl.create_default_context(cadata=authority or None)
    except (ssl.SSLError, TypeError):
        yield "registry_authority must be the text of PEM certificates"
        return
    # Python 3.13 asks more of a certificate than containerd does.
    client.verify_flags &= ~ssl.VERIFY_X509_STRICT
    inward, outward = ssl.MemoryBIO(), ssl.MemoryBIO()
    ends = [client.wrap_bio(outward, inward, server_hostname=host), server.wrap_bio(inward, outward, True)]
    for end in ends * 3:
        try:
            end.do_handshake()
        except ssl.SSLWantReadError:
            continue
        except ssl.SSLCertVerificationError as problem:
            yield f"nodes would not accept registry_certificate for {host}: {problem.verify_message}"
            return


def join(key: str, certificate: str) -> str:
    return f"{key.strip()}\n{certificate.strip()}\n"

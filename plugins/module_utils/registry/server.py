"""The distribution's container registry, as a service of our own."""

from __future__ import annotations

import hashlib
import json
import pwd
import socket
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ..node import HEADER, Node, journal, run, wait_until
from ..packages import Package, install_packages
from ..serving import (
    folder_problem,
    is_active,
    is_host,
    own_host,
    port_is_free,
    refuse,
    require_root_and_systemd,
    write_offer,
    write_unit,
)
from . import certificates, logins

_PACKAGE = Package(
    "docker-registry registry", "docker-registry", "docker-distribution", "docker-registry.service"
)
_OPENSSL = Package("openssl", "openssl", "openssl")
_USER = "groundwork-registry"
_UNIT = f"{_USER}.service"
_FOLDER = Path("/etc/groundwork/registry")
_CONFIG = _FOLDER / "config.yml"
_RUNNING = Path("/run", _USER)
# Shows that a storage folder is ours, also to a new machine that is given the old one's disk.
_MARK = ".groundwork-registry"
_SERVICE = f"""\
User={_USER}
RuntimeDirectory={_USER}
RuntimeDirectoryMode=0700
{{secrets}}ExecStart={{program}} serve {_CONFIG}
Environment=OTEL_TRACES_EXPORTER=none
AmbientCapabilities=CAP_NET_BIND_SERVICE
NoNewPrivileges=yes
"""


def converge(node: Node, options: Mapping[str, Any]) -> dict[str, Any]:
    require_root_and_systemd()
    host, port, storage = (
        own_host(options["host"], "registry_host"),
        options["port"],
        Path(options["storage"]),
    )
    refuse([*setting_problems(options, host), *_host_problems(node, options)])

    install_packages(node, [_PACKAGE, _OPENSSL], options["packages"])
    _prepare_storage(node, storage)
    authority = _configure_tls(node, options, host)
    users = {logins.CLUSTER_USER: None, **{user["name"]: user["password"] for user in options["users"]}}
    passwords = logins.configure(node, _FOLDER, users if options["authentication"] else {})
    _run_service(node, options, storage)

    address = f"{host}:{port}"
    offer = {"address": address, "tls": options["tls"], "authority": authority}
    if passwords:
        offer.update(username=logins.CLUSTER_USER, password=passwords[logins.CLUSTER_USER])
    write_offer(node, [offer], secret=True)
    return {"address": address, "authority": authority}


def setting_problems(options: Mapping[str, Any], host: str) -> Iterator[str]:
    if not 0 < options["port"] < 65536:
        yield f"registry_port must be a port, not {options['port']}"
    for name in options["certificate_names"]:
        if not is_host(name):
            yield f"registry_certificate_names must hold IPv4 addresses or lower-case DNS names, not {name!r}"
    if options["authentication"] and not options["tls"]:
        yield "passwords would be sent in the clear: turn registry_tls on, or registry_authentication off"
    yield from logins.problems(options["users"])
    own = [options[name] for name in ("certificate", "key", "authority")]
    if any(own) and not options["tls"]:
        yield "a certificate is given, but registry_tls is off"
    elif any(own):
        yield from certificates.own_problems(own[0], own[1], own[2], host)


def _host_problems(node: Node, options: Mapping[str, Any]) -> Iterator[str]:
    storage, port = Path(options["storage"]), options["port"]
    problem = folder_problem(options["storage"])
    if problem:
        yield f"registry_storage: {problem}"
    elif (
        storage.exists()
        and not (storage / _MARK).exists()
        and {p.name for p in storage.iterdir()} - {"lost+found"}
    ):
        yield f"{storage} holds something else. To hand it all over to the registry, create {storage / _MARK}"
    ours = is_active(_UNIT) and node.stamps.get("port") == port
    if 0 < port < 65536 and not ours and not port_is_free(port):
        yield f"something other than {_UNIT} has port {port}"


def _prepare_storage(node: Node, storage: Path) -> None:
    uid = _uid()
    if uid is None and node.will(f"add the user {_USER}"):
        run(
            "useradd",
            "--system",
            "--user-group",
            "--home-dir=/nonexistent",
            "--shell=/usr/sbin/nologin",
            _USER,
        )
    owned = (storage / _MARK).exists() and storage.stat().st_uid == uid
    if not owned and node.will(f"give {storage} to {_USER}"):
        storage.mkdir(parents=True, exist_ok=True)
        (storage / _MARK).touch()
        storage.chmod(0o750)
        # chown does the top folder last, so an interrupted run is resumed.
        run("chown", "--recursive", f"{_USER}:", str(storage.resolve()))


def _uid() -> int | None:
    try:
        return pwd.getpwnam(_USER).pw_uid
    except KeyError:
        return None


def _configure_tls(node: Node, options: Mapping[str, Any], host: str) -> str:
    """Returns the certificates that clients must trust, if their own do not suffice."""
    authority: str = options["authority"]
    if options["certificate"]:
        node.write(
            _FOLDER / "server.pem", certificates.join(options["key"], options["certificate"]), secret=True
        )
    elif options["tls"]:
        authority = certificates.generate(node, _FOLDER, [host, *options["certificate_names"]])
    node.write(_FOLDER / "ca.crt", authority or None)
    return authority


def configuration(options: Mapping[str, Any]) -> dict[str, Any]:
    config: dict[str, Any] = {
        "version": "0.1",
        "storage": {
            "filesystem": {"rootdirectory": options["storage"]},
            "delete": {"enabled": options["allow_delete"]},
        },
        "http": {"addr": f":{options['port']}", "headers": {"X-Content-Type-Options": ["nosniff"]}},
    }
    if options["tls"]:
        pair = str(_RUNNING / "server.pem")
        config["http"]["tls"] = {"certificate": pair, "key": pair, "minimumtls": "tls1.2"}
    if options["authentication"]:
        config["auth"] = {"htpasswd": {"realm": "registry", "path": str(_RUNNING / "htpasswd")}}
    return config


def _run_service(node: Node, options: Mapping[str, Any], storage: Path) -> None:
    config = json.dumps(configuration(options), indent=2, ensure_ascii=False) + "\n"
    node.write(_CONFIG, HEADER + config)
    # The secrets stay root's. The service gets copies, which end with it.
    used = {"server.pem": options["tls"], "htpasswd": options["authentication"]}
    secrets = [_FOLDER / name for name in used if used[name]]
    copies = "".join(
        f"ExecStartPre=+/usr/bin/install -m 0400 -o {_USER} {file} {_RUNNING}\n" for file in secrets
    )
    service = _SERVICE.format(secrets=copies, program=_PACKAGE.program() or "docker-registry")
    unit = write_unit(node, _UNIT, "Container registry", service, [storage])
    digests = [hashlib.sha256(file.read_bytes()).hexdigest() for file in secrets if file.exists()]
    if not node.check_mode and node.stamps.get("port") != options["port"]:
        node.stamp("port", options["port"])
    node.service(_UNIT, [config, unit, digests])
    if not node.check_mode:
        wait_until(lambda: _silence(options["port"]), 30)


def _silence(port: int) -> list[str]:
    """The registry listens only once it has read its settings."""
    try:
        socket.create_connection(("127.0.0.1", port), timeout=5).close()
    except OSError:
        return [f"the registry does not answer: {journal(_UNIT)}"]
    return []

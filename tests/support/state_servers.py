"""Servers that hold state, on loopback. Each hands out places: settings, and credentials apart."""

import base64
import hashlib
import json
import logging
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
import time
import uuid
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

from ansible_collections.groundwork.infra.plugins.plugin_utils.state.backends.catalog import open_backend
from support.projects import Folder

SECRET = "planted-Secret-4711"


def hcl(settings):
    return "".join(f"{name} = {json.dumps(value)}\n" for name, value in settings.items())


class Place(NamedTuple):
    type: str
    settings: dict
    environment: dict

    @property
    def block(self):
        return f'terraform {{\n backend "{self.type}" {{\n{hcl(self.settings)}}}\n}}\n'

    def backend(self, **environment):
        return open_backend(self.type, self.settings, Path("/"), self.environment | environment)

    def storage(self, **environment):
        return self.backend(**environment).storage("default")

    def folder(self, path, text="", environment=None, **settings):
        folder = Folder(path, self.environment | (environment or {}), **settings)
        return folder.write(self.block, "backend.tf").write(text)


def local_place(folder):
    return Place("local", {"path": str(folder / "state"), "workspace_dir": str(folder / "others")}, {})


class HttpStates(ThreadingHTTPServer):
    """As strict as GitLab: a write needs the lock's id and a new serial, and only the holder unlocks."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _StateHandler)
        self.states, self.locks, self.uploads = {}, {}, []
        # Given the method: None, or a status to answer with. With a negative one the request takes effect.
        self.fault = lambda method: None
        self.turn = threading.Lock()

    def place(self):
        address = f"http://127.0.0.1:{self.server_port}/{uuid.uuid4().hex}"
        settings = {
            "address": address,
            "lock_address": address,
            "unlock_address": address,
            "retry_wait_min": 0,
        }
        return Place("http", settings, {"TF_HTTP_USERNAME": "ops", "TF_HTTP_PASSWORD": SECRET})

    def answer(self, method, path, query, body):
        lock = self.locks.get(path)
        if method == "GET":
            return (200, self.states[path]) if path in self.states else (404, b"")
        if method == "LOCK":
            self.locks.setdefault(path, body)
            return (423, lock) if lock else (200, b"")
        # Terraform's force-unlock sends no id.
        given = query.get("ID", [None])[0] if method == "POST" else body and json.loads(body)["ID"]
        if (lock and json.loads(lock)["ID"]) != given and (method == "POST" or (lock and body)):
            return 409, lock or b""
        if method == "UNLOCK":
            self.locks.pop(path, None)
            return 200, b""
        old = self.states.get(path)
        if old not in (None, body) and json.loads(old)["serial"] >= json.loads(body)["serial"]:
            return 422, b""
        self.states[path] = body
        self.uploads.append(path)
        return 200, b""

    def handle_error(self, request, client_address):
        """Clients are killed in mid-request."""


class _StateHandler(BaseHTTPRequestHandler):
    def serve(self):
        url, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, content = self.server.fault(self.command), b""
        if self.headers["Authorization"] != "Basic " + base64.b64encode(f"ops:{SECRET}".encode()).decode():
            status = 401
        elif self.headers["Content-Length"] not in (None, str(len(body))) or (
            body and self.headers["Content-MD5"] != base64.b64encode(hashlib.md5(body).digest()).decode()
        ):
            status = 400
        elif status is None or status < 0:
            with self.server.turn:
                real, content = self.server.answer(self.command, url.path, parse_qs(url.query), body)
            status = -status if status else real
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_LOCK = do_UNLOCK = serve

    def log_message(self, *_):
        pass


@contextmanager
def serving(server):
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()


class S3States:
    def __init__(self, port):
        import botocore.session

        self.url = f"http://127.0.0.1:{port}"
        self.client = botocore.session.Session().create_client(
            "s3", "us-east-1", endpoint_url=self.url, aws_access_key_id="ops", aws_secret_access_key=SECRET
        )
        self.client.create_bucket(Bucket="states")

    def place(self):
        settings = {
            "bucket": "states",
            "key": f"{uuid.uuid4().hex}/terraform.tfstate",
            "region": "us-east-1",
            "endpoints": {"s3": self.url, "sts": self.url},
            "use_path_style": True,
            "use_lockfile": True,
            "skip_credentials_validation": True,
            "skip_metadata_api_check": True,
            "skip_requesting_account_id": True,
        }
        credentials = {"AWS_ACCESS_KEY_ID": "ops", "AWS_SECRET_ACCESS_KEY": SECRET}
        return Place("s3", settings, credentials | {"AWS_EC2_METADATA_DISABLED": "true"})

    def keys(self, place):
        listed = self.client.list_objects_v2(Bucket="states", Prefix=place.settings["key"]).get(
            "Contents", ()
        )
        return sorted(item["Key"].removeprefix(place.settings["key"]) for item in listed)


@contextmanager
def moto():
    from moto.server import DomainDispatcherApplication, create_backend_app
    from werkzeug.serving import make_server

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    # One request at a time, which makes its conditional writes atomic.
    with serving(make_server("127.0.0.1", 0, DomainDispatcherApplication(create_backend_app))) as server:
        yield S3States(server.server_port)


def free_ports(count):
    with ExitStack() as stack:
        listeners = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in listeners]


def eventually(attempt, seconds=90):
    deadline = time.monotonic() + seconds
    while True:
        try:
            return attempt()
        except Exception:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)


@contextmanager
def _running(command, stop, **options):
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options)
    try:
        yield
    finally:
        process.send_signal(stop)
        process.wait()


@contextmanager
def seaweedfs(binaries, folder):
    identity = {
        "name": "ops",
        "credentials": [{"accessKey": "ops", "secretKey": SECRET}],
        "actions": ["Admin"],
    }
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    names = [f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
    ports = free_ports(len(names))
    command = [binaries / "weed", "server", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", f"-dir={folder}", "-s3"]
    command += [f"-s3.config={folder / 's3.json'}", "-s3.port.iceberg=0", "-master.telemetry=false"]
    command += ["-master.peers=none", "-master.volumeSizeLimitMB=64", "-volume.minFreeSpace=0"]
    command += [f"-{name}={port}" for name, port in zip(names, ports, strict=True)]
    with _running(command, signal.SIGKILL, cwd=folder):
        eventually(lambda: socket.create_connection(("127.0.0.1", ports[0])).close())
        server = eventually(lambda: S3States(ports[0]))
        eventually(lambda: server.client.put_object(Bucket="states", Key="ready", Body=b"1"))
        yield server


class PgStates(NamedTuple):
    port: int

    def url(self, database):
        return f"postgres://ops:{SECRET}@127.0.0.1:{self.port}/{database}?sslmode=disable"

    def run(self, statement, database="postgres"):
        import psycopg

        with psycopg.connect(self.url(database), autocommit=True) as connection:
            connection.execute(statement)

    def place(self):
        return Place("pg", {"schema_name": f"team {uuid.uuid4().hex}"}, {"PG_CONN_STR": self.url("postgres")})


@contextmanager
def postgresql(binaries):
    # PostgreSQL does not run as root, and another user cannot enter pytest's folders.
    user = {"user": "nobody"} if os.getuid() == 0 else {}
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, "nobody")
        Path(folder, "password").write_text(SECRET)
        initialise = [
            binaries / "initdb",
            "-N",
            "-U",
            "ops",
            "-A",
            "scram-sha-256",
            "-E",
            "UTF8",
            "--no-locale",
        ]
        subprocess.run(
            [*initialise, "--pwfile=password", "data"], cwd=folder, check=True, capture_output=True, **user
        )
        server = PgStates(*free_ports(1))
        command = [
            binaries / "postgres",
            "-D",
            "data",
            "-F",
            "-h",
            "127.0.0.1",
            "-p",
            str(server.port),
            "-k",
            "",
        ]
        with _running(command, signal.SIGQUIT, cwd=folder, **user):
            eventually(lambda: server.run("SELECT 1"))
            yield server

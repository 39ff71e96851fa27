"""The http and tls_certificate data sources, against servers on loopback."""

import json
import os
import ssl
import subprocess
import threading
from base64 import b64encode
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError
from support.projects import Folder

PKI = """
resource "tls_private_key" "a" {
  count       = 2
  algorithm   = "ECDSA"
  ecdsa_curve = "P256"
}
resource "tls_self_signed_cert" "root" {
  private_key_pem       = tls_private_key.a[0].private_key_pem
  validity_period_hours = 1
  is_ca_certificate     = true
  allowed_uses          = ["cert_signing"]
  subject { common_name = "root" }
}
resource "tls_cert_request" "a" {
  private_key_pem = tls_private_key.a[1].private_key_pem
  ip_addresses    = ["127.0.0.1"]
  subject { common_name = "leaf" }
}
resource "tls_locally_signed_cert" "a" {
  cert_request_pem      = tls_cert_request.a.cert_request_pem
  ca_cert_pem           = tls_self_signed_cert.root.cert_pem
  ca_private_key_pem    = tls_private_key.a[0].private_key_pem
  validity_period_hours = 1
  allowed_uses          = ["server_auth", "client_auth", "digital_signature"]
}
resource "local_file" "a" {
  for_each = {
    root  = tls_self_signed_cert.root.cert_pem
    chain = "${tls_locally_signed_cert.a.cert_pem}${tls_self_signed_cert.root.cert_pem}"
    key   = tls_private_key.a[1].private_key_pem
  }
  filename = each.key
  content  = each.value
}"""


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.command, self.path, self.headers, sent))
        status, headers, content = self.server.answers.pop(0) if self.server.answers else (200, [], b"ok")
        if status is None:
            self.rfile.read()
            return
        self.send_response_only(status)
        for name, value in [*headers, ("Content-Length", len(content)), ("Connection", "close")]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else content)

    do_POST = do_HEAD = do_GET


@contextmanager
def serving(*answers, pki=None, clients=False):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.answers, server.requests = list(answers), []
        server.url = f"{'https' if pki else 'http'}://127.0.0.1:{server.server_port}"
        if pki:
            context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=pki / "root")
            context.load_cert_chain(pki / "chain", pki / "key")
            context.verify_mode = ssl.CERT_REQUIRED if clients else ssl.CERT_NONE
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture(scope="module")
def pki(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("pki")).write(PKI)
    folder.apply()
    return folder.path


def read(path, type="http", environment=None, **arguments):
    text = json.dumps({"data": {type: {"a": arguments}}, "output": {"a": {"value": f"${{data.{type}.a}}"}}})
    folder = Folder(path, environment).write(text, "main.tf.json")
    folder.apply()
    return folder.outputs["a"]


ANSWER = (404, [("x-ONE", "a"), ("X-One", "b")], "두".encode())


def test_a_request_is_sent_as_written_and_a_client_error_is_an_answer(tmp_path):
    with serving(ANSWER) as server:
        url = server.url.replace("//", "//me:p%40ss@") + "/a?b=c"
        found = read(tmp_path, url=url, method="POST", request_body="é", request_headers={"Host": "other"})
    [(method, path, headers, sent)] = server.requests
    assert (method, path, headers["Host"], sent) == ("POST", "/a?b=c", "other", "é".encode())
    assert headers["Authorization"] == "Basic " + b64encode(b"me:p@ss").decode()
    assert (found["status_code"], found["response_body"], found["response_body_base64"]) == (
        404,
        "두",
        "65GQ",
    )
    assert found["response_headers"] == {"X-One": "a, b", "Content-Length": "3"}


def test_credentials_do_not_follow_a_redirect_to_another_host(tmp_path):
    with serving() as server:
        elsewhere = server.url.replace("127.0.0.1", "localhost")
        server.answers = [(307, [("Location", "/b")], b""), (302, [("Location", elsewhere)], b"")]
        read(
            tmp_path, url=server.url, method="POST", request_body="x", request_headers={"authorization": "t"}
        )
    seen = [(method, path, headers["Authorization"], sent) for method, path, headers, sent in server.requests]
    assert seen == [("POST", "/", "t", b"x"), ("POST", "/b", "t", b"x"), ("GET", "/", None, b"")]


def test_server_errors_are_retried_as_often_as_asked(tmp_path):
    with serving(*[(503, [], b"")] * 4) as server:
        with pytest.raises(GroundworkError, match=r"answered 503.*after 2 attempts"):
            read(tmp_path, url=server.url, retry={"attempts": 1, "min_delay_ms": 1})
        assert (
            read(tmp_path, url=server.url, retry={"attempts": 2, "min_delay_ms": 1})["response_body"] == "ok"
        )
    assert len(server.requests) == 5


def test_a_silent_server_times_out_and_the_error_keeps_the_secrets_of_the_url(tmp_path):
    with (
        serving((None, [], b"")) as server,
        pytest.raises(GroundworkError, match="no answer in time") as failure,
    ):
        read(tmp_path, url=server.url.replace("//", "//me:hush@") + "/hush?hush", request_timeout_ms=50)
    assert "hush" not in str(failure.value)


def test_the_proxy_is_the_one_of_the_task(tmp_path):
    with serving() as proxy:
        read(
            tmp_path,
            url="http://inner.invalid/a",
            environment={"HTTP_PROXY": proxy.url.replace("//", "//u:p@")},
        )
    [(_, path, headers, _)] = proxy.requests
    assert (path, headers["Proxy-Authorization"]) == ("http://inner.invalid/a", "Basic dTpw")


def test_a_server_is_trusted_only_on_the_word_of_the_configuration_or_the_task(tmp_path, pki):
    with serving(pki=pki) as server:
        with pytest.raises(GroundworkError, match="certificate verify failed"):
            read(tmp_path, url=server.url)
        assert not server.requests
        read(tmp_path, url=server.url, insecure=True)
        read(tmp_path, url=server.url, ca_cert_pem=(pki / "root").read_text())
        read(tmp_path, url=server.url, environment={"SSL_CERT_FILE": str(pki / "root")})
    assert len(server.requests) == 3


def test_a_client_certificate_is_shown(tmp_path, pki):
    pair = {"client_cert_pem": (pki / "chain").read_text(), "client_key_pem": (pki / "key").read_text()}
    with serving(pki=pki, clients=True) as server:
        with pytest.raises(GroundworkError, match="Error making request"):
            read(tmp_path, url=server.url, insecure=True)
        assert read(tmp_path, url=server.url, insecure=True, **pair)["status_code"] == 200


@pytest.mark.parametrize("scheme", ["https", "tls"])
def test_a_served_chain_is_listed_from_its_root(tmp_path, pki, scheme):
    with serving(pki=pki) as server:
        url = server.url.replace("https", scheme)
        with pytest.raises(GroundworkError, match="certificate verify failed"):
            read(tmp_path, "tls_certificate", url=url)
        chain = read(tmp_path, "tls_certificate", url=url, verify_chain=False)["certificates"]
    assert [(found["subject"], found["is_ca"]) for found in chain] == [("CN=root", True), ("CN=leaf", False)]


@pytest.mark.peers
@pytest.mark.skipif("PLUGIN_DIR" not in os.environ, reason="needs tools/peers")
@pytest.mark.parametrize("type", ["http", "tls_certificate"])
def test_terraform_reads_the_same(tmp_path, pki, type):
    trust = {"SSL_CERT_FILE": str(pki / "root")}
    with serving(*[ANSWER] * 3, pki=pki) as server:
        read(tmp_path, type, trust, url=server.url)
        for command in (["init"], ["plan", "-detailed-exitcode"]):
            done = subprocess.run(
                ["terraform", *command], cwd=tmp_path, env=os.environ | trust, capture_output=True
            )
            assert done.returncode == 0, done.stdout.decode() + done.stderr.decode()

"""Stands on loopback between the provider and the test bed, and spoils chosen requests."""

import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import requests

_NOT_FORWARDED = ("host", "content-length", "connection", "accept-encoding")


@dataclass
class Fault:
    method: str
    # How the path ends, without its query.
    ending: str
    # None drops the connection.
    status: int | None
    # Whether the cloud gets the request all the same.
    delivered: bool = False
    times: int = 1


class FaultyProxy:
    def __init__(self, urls):
        self.faults = []
        self.requests = []
        self._last_straw = None
        proxy = self

        class Handler(BaseHTTPRequestHandler):
            def handle_any(self):
                _, service, rest = self.path.split("/", 2)
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                fault = proxy._fault_for(self.command, self.path.partition("?")[0])
                if fault is None or fault.delivered:
                    headers = {k: v for k, v in self.headers.items() if k.lower() not in _NOT_FORWARDED}
                    with requests.Session() as http:
                        http.trust_env = False
                        url = f"{urls[service]}/{rest.partition('/')[2]}"
                        answer = http.request(self.command, url, data=body, headers=headers)
                if fault is None:
                    self.reply(answer.status_code, answer.content)
                elif fault.status:
                    self.reply(
                        fault.status, json.dumps({"error": {"message": "Spoiled on purpose"}}).encode()
                    )

            def reply(self, status, content):
                self.send_response(status)
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)

            def log_message(self, *_):
                pass

            do_GET = do_POST = do_PUT = do_DELETE = handle_any

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.socket.listen(128)
        self._lock = threading.Lock()

    def _fault_for(self, method, path):
        with self._lock:
            self.requests.append((method, path))
            if self._last_straw and not self._last_straw.times:
                return Fault(method, path, None)
            for fault in self.faults:
                if fault.times and fault.method == method and path.endswith(fault.ending):
                    fault.times -= 1
                    return fault
        return None

    @contextmanager
    def outage_after(self, fault):
        """Once the fault has struck, no request gets through."""
        self.faults, self._last_straw = [fault], fault
        yield
        self._last_straw = None

    @property
    def provider_block(self):
        lines = "".join(
            f'    {service} = "http://127.0.0.1:{self._server.server_port}/{service}/v2/"\n'
            for service in ("compute", "network", "volumev3")
        )
        return f'provider "openstack" {{\n  endpoint_overrides = {{\n{lines}  }}\n}}\n'

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,)).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

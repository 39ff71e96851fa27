"""A loopback cloud for what the test bed lacks: TLS, regions, short pages and load balancers."""

import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

PAGE = 2
_BASE = {"name", "admin_state_up", "project_id", "tags"}
# By Octavia's collection: what it requires, what else a create takes, and what only a create takes.
_OCTAVIA = {
    "loadbalancers": (
        set(),
        {"description", "vip_qos_policy_id"},
        {"vip_subnet_id", "vip_address", "provider"},
    ),
    "listeners": (
        {"loadbalancer_id", "protocol", "protocol_port"},
        {"description", "allowed_cidrs", "connection_limit", "insert_headers", "default_pool_id"},
        set(),
    ),
    "pools": (
        {"protocol"},
        {"description", "lb_algorithm", "session_persistence"},
        {"listener_id", "loadbalancer_id"},
    ),
    "members": ({"address", "protocol_port"}, {"weight", "backup", "monitor_port"}, {"subnet_id"}),
    "healthmonitors": ({"pool_id", "type"}, {"delay", "timeout", "max_retries", "url_path"}, set()),
}


class StandIn:
    def __init__(self, tls=None):
        self.logins, self.requests = [], []
        self.objects = {}
        # Ids that lists leave out.
        self.unlisted = set()
        # By the last step of a path: the answers to give first, as (status, document, headers).
        self.scripted = {}
        self._pending, self._lock = None, threading.Lock()
        cloud = self

        class Handler(BaseHTTPRequestHandler):
            def handle_any(self):
                content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                with cloud._lock:
                    status, document, *headers = cloud._answer(
                        self.command, self.path, json.loads(content or "{}")
                    )
                content = json.dumps(document).encode() if document else b""
                self.send_response(status)
                for name, value in {"Content-Length": len(content), **dict(*headers)}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(content)

            def log_message(self, *_):
                pass

            do_GET = do_POST = do_PUT = do_DELETE = handle_any

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.socket.listen(128)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"
        self.environment = {
            "OS_AUTH_URL": f"{self.url}/v3",
            "OS_USERNAME": "ada",
            "OS_PASSWORD": "s3cret{0}",
            "OS_PROJECT_NAME": "lab",
        }

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,)).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, method, target, body):
        url = urlsplit(target)
        steps = url.path.strip("/").split("/")
        self.requests.append(f"{method} {target}")
        if self.scripted.get(steps[-1]):
            return self.scripted[steps[-1]].pop(0)
        if steps == ["v3"]:
            return 200, {
                "version": {
                    "id": "v3.14",
                    "status": "stable",
                    "links": [{"rel": "self", "href": f"{self.url}/v3"}],
                }
            }
        if steps[0] == "v3":
            self.logins.append(body["auth"])
            return 201, {"token": self._token()}, {"X-Subject-Token": uuid.uuid4().hex}
        if steps[-1] in (*_OCTAVIA, "networks"):
            if method == "GET":
                return self._page(steps[-1], dict(parse_qsl(url.query)))
            return self._create(steps[-1], body[steps[-1][:-1]])
        kind, found = steps[-2], self.objects.get(steps[-1])
        if found is None:
            return 404, {"faultstring": "Not found."}
        if method != "GET":
            return self._change(kind, found, body.get(kind[:-1]))
        shown = dict(found)
        if found is self._pending:
            self._finish(found)
        return 200, {kind[:-1]: shown}

    def _token(self):
        def endpoints(service):
            return [
                {
                    "interface": interface,
                    "region": region,
                    "url": f"{self.url}/{region}-{interface}-{service}",
                }
                for region in ("east", "west")
                for interface in ("public", "internal")
            ]

        return {
            "methods": ["password"],
            "expires_at": "2999-01-01T00:00:00Z",
            "user": {"id": "u", "name": "ada"},
            "project": {"id": "p", "name": "lab"},
            "catalog": [
                {"type": name, "endpoints": endpoints(name)} for name in ("network", "load-balancer")
            ],
        }

    def _page(self, kind, query):
        marker = query.pop("marker", "")
        found = [
            item
            for key, item in sorted(self.objects.items())
            if item["kind"] == kind
            and key > marker
            and key not in self.unlisted
            and query.items() <= item.items()
        ]
        page = [dict(item) for item in found[:PAGE]]
        if self._pending and self._pending["id"] in (item["id"] for item in page):
            self._finish(self._pending)
        # As behind a badly set up proxy, the link names another host.
        links = (
            [{"rel": "next", "href": f"http://127.0.0.1:1/{kind}?marker={page[-1]['id']}"}]
            if found[PAGE:]
            else []
        )
        return 200, {kind: page, f"{kind}_links": links}

    def _create(self, kind, given):
        made = given | {"id": str(uuid.uuid4()), "kind": kind, "project_id": "p"}
        if kind in _OCTAVIA:
            needed, changeable, initial = _OCTAVIA[kind]
            if not needed <= given.keys() <= needed | changeable | initial | _BASE:
                return 400, {"faultstring": f"Invalid input: {sorted(given)}"}
            if refusal := self._begin(made, "PENDING_CREATE"):
                return refusal
            for parent in ("loadbalancer", "listener", "pool"):
                if identifier := made.pop(f"{parent}_id", None):
                    made[f"{parent}s"] = [{"id": identifier}]
            if kind == "healthmonitors":
                self.objects[given["pool_id"]]["healthmonitor_id"] = made["id"]
            if kind == "loadbalancers":
                made |= {"vip_port_id": "port", "vip_address": "10.0.0.5"}
        self.objects[made["id"]] = made
        return 201, {kind[:-1]: made}

    def _change(self, kind, found, changes):
        if kind in _OCTAVIA:
            if changes and not changes.keys() <= _OCTAVIA[kind][1] | _BASE:
                return 400, {"faultstring": f"Invalid input: {sorted(changes)}"}
            if refusal := self._begin(found, "PENDING_UPDATE" if changes else "PENDING_DELETE"):
                return refusal
        elif not changes:
            del self.objects[found["id"]]
        found |= changes or {}
        return (200, {kind[:-1]: found}) if changes else (204, None)

    def _begin(self, item, status):
        """One change at a time. It ends once somebody has seen it pending."""
        if self._pending:
            return 409, {"faultstring": "Load Balancer is immutable and cannot be updated."}
        item["provisioning_status"], self._pending = status, item
        return None

    def _finish(self, item):
        if item["provisioning_status"] == "PENDING_DELETE":
            del self.objects[item["id"]]
        item["provisioning_status"] = "ERROR" if item.get("name") == "doomed" else "ACTIVE"
        self._pending = None

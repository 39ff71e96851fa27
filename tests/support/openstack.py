"""The real OpenStack of tools/openstack-testbed, reached without any of the product's code."""

import os
import subprocess
import uuid
from functools import cache
from pathlib import Path

import pytest
import requests
from support.projects import actions

CHECKOUT = Path(__file__).resolve().parents[2]
FOLDER = os.environ.get("OS_TESTBED")
needs_testbed = pytest.mark.skipif(not FOLDER, reason="OS_TESTBED does not name a running test bed")

_KINDS = {
    "compute": ("servers/detail", "os-keypairs", "os-server-groups"),
    "network": ("networks", "subnets", "routers", "ports", "floatingips", "security-groups"),
    "volumev3": ("volumes",),
}


class Account:
    def __init__(self, environment):
        self.environment = environment
        self._http = requests.Session()
        self._http.trust_env = False
        who = {"name": environment["OS_USERNAME"], "domain": {"id": "default"}}
        identity = {
            "methods": ["password"],
            "password": {"user": who | {"password": environment["OS_PASSWORD"]}},
        }
        login = {"auth": {"identity": identity, "scope": {"project": who}}}
        answer = self._http.post(environment["OS_AUTH_URL"] + "/auth/tokens", json=login)
        token = answer.json()["token"]
        self.user_id, self.project_id = token["user"]["id"], token["project"]["id"]
        self.urls = {entry["type"]: entry["endpoints"][0]["url"] for entry in token["catalog"]}
        self.urls["network"] += "/v2.0"
        self._http.headers["X-Auth-Token"] = answer.headers["X-Subject-Token"]
        self._http.headers["X-OpenStack-Nova-API-Version"] = "2.26"

    def call(self, method, service, path, body=None):
        answer = self._http.request(method, f"{self.urls[service]}/{path}", json=body)
        assert answer.ok, answer.text
        return next(iter(answer.json().values())) if answer.content else None

    def get(self, service, path):
        return self.call("GET", service, path)

    def everything(self):
        """The ids of the project's objects by kind, without the group that neutron makes by itself."""
        found = {}
        for service, kinds in _KINDS.items():
            for kind in kinds:
                for item in self.get(service, kind):
                    # Nova lists a server for a moment after it has said that it is deleted.
                    if item.get("name") not in ("default", "public") and item.get("status") != "DELETED":
                        ids = found.setdefault(kind.removesuffix("/detail"), set())
                        ids.add(item.get("id") or item["keypair"]["name"])
        return found


@cache
def administrator():
    exports = subprocess.check_output(
        [CHECKOUT / "tools/openstack-testbed", "env", FOLDER, "admin"], text=True
    )
    return Account(dict(line.removeprefix("export ").split("=", 1) for line in exports.splitlines()))


def new_member():
    """A user with an empty project of the same name, so that tests can share the test bed."""
    admin, name, password = administrator(), uuid.uuid4().hex[:12], uuid.uuid4().hex
    project = admin.call("POST", "identity", "projects", {"project": {"name": name, "domain_id": "default"}})
    user = {"user": {"name": name, "password": password, "domain_id": "default"}}
    user = admin.call("POST", "identity", "users", user)
    (role,) = admin.get("identity", "roles?name=member")
    admin.call("PUT", "identity", f"projects/{project['id']}/users/{user['id']}/roles/{role['id']}")
    return Account(
        admin.environment | {"OS_USERNAME": name, "OS_PROJECT_NAME": name, "OS_PASSWORD": password}
    )


def attributes(folder):
    """By address, without the prefix that all the types have."""
    return {
        str(slot).replace("openstack_", ""): stored.attributes
        for slot, stored in folder.state.objects.items()
    }


def planned(plan):
    return {address.replace("openstack_", ""): action for address, action in actions(plan).items()}

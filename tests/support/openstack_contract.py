"""What a real OpenStack does, as tests at the HTTP level. The lab's simulator must do the same.

A test file subclasses `Contract` and supplies the fixture `environment`: the OS_* variables of a member of a
project. Every object has a name of its own and is removed, so the cloud may be in use by others.
"""

import time
import uuid
from contextlib import ExitStack, contextmanager

import pytest
import requests

PUBLIC_KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIBERERERERERERERERERERERERERERERERERERERERER"
ABSENT = "11111111-2222-4333-8444-555555555555"
_PATIENCE_SECONDS = 240


def unique():
    return f"contract-{uuid.uuid4().hex[:10]}"


def password_login(environment, **changes):
    settings, domain = environment | changes, {"name": "Default"}
    user = {"name": settings["OS_USERNAME"], "domain": domain, "password": settings["OS_PASSWORD"]}
    return {
        "identity": {"methods": ["password"], "password": {"user": user}},
        "scope": {"project": {"name": settings["OS_PROJECT_NAME"], "domain": domain}},
    }


def eventually(probe):
    deadline, pause = time.monotonic() + _PATIENCE_SECONDS, 0.005
    while not (result := probe()):
        assert time.monotonic() < deadline, "the cloud did not get there"
        time.sleep(pause := min(pause * 2, 0.5))
    return result


class Service:
    """Calling it sends a request, asserts the status, and returns the document, or else the text."""

    def __init__(self, session, url, name):
        self.session, self.url, self.name = session, url, name

    def send(self, method, path, body=None, version=None, headers=None):
        versioned = {"OpenStack-API-Version": f"{self.name} {version}"} if version else {}
        url = path if path.startswith("http") else self.url + path
        return self.session.request(method, url, json=body, headers=versioned | (headers or {}), timeout=120)

    def __call__(self, method, path, body=None, status=200, **options):
        answer = self.send(method, path, body, **options)
        assert answer.status_code == status, f"{method} {path}: {answer.status_code} {answer.text}"
        return answer.json() if answer.text.startswith("{") else answer.text

    def get(self, path, **options):
        """The one member of the answer that is not a list of links."""
        (value,) = (v for key, v in self("GET", path, **options).items() if not key.endswith("_links"))
        return value

    def refusal(self, method, path, body=None, **options):
        """The status, with neutron's type or with the name of nova's or cinder's fault."""
        answer = self.send(method, path, body, **options)
        assert answer.status_code >= 400, f"{method} {path}: {answer.status_code} {answer.text}"
        ((name, problem),) = answer.json().items()
        assert problem["message"]
        return answer.status_code, problem.get("type", name)

    def until(self, path, status):
        def probe():
            item = self.get(path)
            assert item["status"] == status or item["status"].lower() != "error", item
            return item if item["status"] == status and not item.get("OS-EXT-STS:task_state") else None

        return eventually(probe)

    def remove(self, path):
        assert self.send("DELETE", path).status_code in (202, 204, 404), path
        eventually(lambda: self.send("GET", path).status_code == 404)


class Client:
    """A login, and makers of objects, which `close` removes in reverse order."""

    def __init__(self, environment):
        self._undo = ExitStack()
        session = self._undo.enter_context(requests.Session())
        session.trust_env = False
        self.keystone = Service(session, environment["OS_AUTH_URL"], "identity")
        answer = self.keystone.send("POST", "/auth/tokens", {"auth": password_login(environment)})
        self.token = answer.json()["token"]
        session.headers["X-Auth-Token"] = answer.headers["X-Subject-Token"]
        self.urls = {service["type"]: service["endpoints"][0]["url"] for service in self.token["catalog"]}
        self.nova = Service(session, self.urls["compute"], "compute")
        self.neutron = Service(session, f"{self.urls['network']}/v2.0", "network")
        self.glance = Service(session, self.urls["image"], "image")
        self.cinder = Service(session, self.urls["volumev3"], "volume")

    def close(self):
        self._undo.close()

    @contextmanager
    def scope(self):
        """What is made inside is removed at its end."""
        outer, self._undo = self._undo, ExitStack()
        try:
            with self._undo:
                yield self
        finally:
            self._undo = outer

    def make(self, kind, **fields):
        path = f"/{kind.replace('_', '-')}s"
        item = self.neutron("POST", path, {kind: fields}, 201)[kind]
        self._undo.callback(self.neutron.remove, f"{path}/{item['id']}")
        return item

    def refuse(self, kind, **fields):
        return self.neutron.refusal("POST", f"/{kind.replace('_', '-')}s", {kind: fields})

    def public(self):
        return self.neutron.get("/networks?name=public")[0]["id"]

    def image(self, name="debian-12"):
        return self.glance("GET", f"/v2/images?name={name}")["images"][0]["id"]

    def subnet(self, cidr="10.30.30.0/24", **fields):
        network = self.make("network", name=unique())
        return self.make("subnet", network_id=network["id"], cidr=cidr, ip_version=4, **fields)

    def route(self, subnet):
        """A router between the subnet and the public network."""
        router = self.make("router", name=unique(), external_gateway_info={"network_id": self.public()})
        path, body = f"/routers/{router['id']}", {"subnet_id": subnet["id"]}
        interface = self.neutron("PUT", f"{path}/add_router_interface", body)
        self._undo.callback(self.neutron.send, "PUT", f"{path}/remove_router_interface", body)
        return router, interface

    def key_pair(self, public_key=PUBLIC_KEY):
        pair = self.nova("POST", "/os-keypairs", {"keypair": {"name": unique(), "public_key": public_key}})
        self._undo.callback(self.nova.remove, f"/os-keypairs/{pair['keypair']['name']}")
        return pair["keypair"]

    def server_group(self, policy):
        group = self.nova(
            "POST", "/os-server-groups", {"server_group": {"name": unique(), "policies": [policy]}}
        )
        self._undo.callback(self.nova.remove, f"/os-server-groups/{group['server_group']['id']}")
        return group["server_group"]

    def volume(self, size=1, **fields):
        volume = self.cinder("POST", "/volumes", {"volume": {"size": size, **fields}}, 202)["volume"]
        assert volume["status"] == "creating"
        path = f"/volumes/{volume['id']}"
        self._undo.callback(self._remove_volume, path)
        return self.cinder.until(path, "available")

    def _remove_volume(self, path):
        eventually(lambda: self.cinder.send("DELETE", path).status_code != 400)
        eventually(lambda: self.cinder.send("GET", path).status_code == 404)

    def server_request(self, subnet, **fields):
        networks = [{"uuid": subnet["network_id"]}]
        return {
            "server": {
                "name": unique(),
                "flavorRef": "1",
                "imageRef": self.image(),
                "networks": networks,
                **fields,
            }
        }

    def boot(self, subnet, hints=None, version=None, **fields):
        """The path of a new server, which may still be building."""
        request = self.server_request(subnet, **fields) | ({"os:scheduler_hints": hints} if hints else {})
        path = f"/servers/{self.nova('POST', '/servers', request, 202, version=version)['server']['id']}"
        self._undo.callback(self.nova.remove, path)
        return path

    def server(self, subnet, **fields):
        return self.nova.until(self.boot(subnet, **fields), "ACTIVE")

    def attach(self, server, volume):
        path = f"/servers/{server['id']}/os-volume_attachments"
        answer = self.nova("POST", path, {"volumeAttachment": {"volumeId": volume["id"]}})
        self.cinder.until(f"/volumes/{volume['id']}", "in-use")
        return answer["volumeAttachment"]

    def detach(self, server, volume):
        self.nova("DELETE", f"/servers/{server['id']}/os-volume_attachments/{volume['id']}", status=202)
        self.cinder.until(f"/volumes/{volume['id']}", "available")


def addresses(server, kind):
    return [ip["addr"] for ips in server["addresses"].values() for ip in ips if ip["OS-EXT-IPS:type"] == kind]


def next_link(document, name):
    return next((link["href"] for link in document.get(f"{name}_links", []) if link["rel"] == "next"), None)


class Contract:
    @pytest.fixture(scope="class")
    @classmethod
    def client(cls, environment):
        client = Client(environment)
        yield client
        client.close()

    @pytest.fixture(scope="class")
    @classmethod
    def subnet(cls, client):
        """A routed subnet that the tests share, since making one is slow."""
        subnet = client.subnet()
        client.route(subnet)
        return subnet

    @pytest.fixture
    def cloud(self, client):
        with client.scope():
            yield client

    def test_discovery(self, cloud):
        nova = cloud.nova.get("/")
        assert (nova["id"], nova["min_version"], nova["version"]) == ("v2.1", "2.1", "2.93")
        assert cloud.keystone.get("")["status"] == "stable"
        assert cloud.neutron.get(f"{cloud.urls['network']}/")[0]["id"] == "v2.0"
        assert cloud.glance("GET", "/", status=300)["versions"][0]["status"] == "CURRENT"
        cinder = cloud.cinder("GET", cloud.urls["volumev3"].partition("v3/")[0], status=300)
        assert cinder["versions"][0]["version"] == "3.70"

    def test_logins(self, cloud, environment):
        def log_in(auth):
            return cloud.keystone.send("POST", "/auth/tokens", {"auth": auth})

        assert {role["name"] for role in cloud.token["roles"]} == {"member", "reader"}
        assert log_in(password_login(environment, OS_PASSWORD="wrong")).status_code == 401
        assert log_in(password_login(environment, OS_PROJECT_NAME="admin")).status_code == 401
        no_domain = password_login(environment)
        del no_domain["scope"]["project"]["domain"]
        assert log_in(no_domain).status_code == 400
        assert "catalog" not in log_in({"identity": no_domain["identity"]}).json()["token"]
        text = cloud.keystone.session.headers["X-Auth-Token"]
        shown = cloud.keystone.get("/auth/tokens", headers={"X-Subject-Token": text})
        assert shown["project"] == cloud.token["project"]
        for service, path in (
            (cloud.nova, "/servers"),
            (cloud.neutron, "/ports"),
            (cloud.cinder, "/volumes"),
        ):
            assert service.refusal("GET", path, headers={"X-Auth-Token": "stale"}) == (401, "error")

    def test_application_credentials(self, cloud):
        path = f"/users/{cloud.token['user']['id']}/application_credentials"
        request = {"application_credential": {"name": unique()}}
        made = cloud.keystone("POST", path, request, 201)["application_credential"]
        proof = {"id": made["id"], "secret": made["secret"]}
        auth = {"identity": {"methods": ["application_credential"], "application_credential": proof}}
        try:
            assert cloud.keystone.refusal("POST", path, request) == (409, "error")
            assert "secret" not in cloud.keystone.get(f"{path}/{made['id']}")
            answer = cloud.keystone.send("POST", "/auth/tokens", {"auth": auth})
            assert answer.json()["token"]["project"] == cloud.token["project"]
            restricted = {"X-Auth-Token": answer.headers["X-Subject-Token"]}
            another = {"application_credential": {"name": unique()}}
            assert cloud.keystone.refusal("POST", path, another, headers=restricted) == (403, "error")
            scoped = {**auth, "scope": {"project": {"id": cloud.token["project"]["id"]}}}
            assert cloud.keystone.refusal("POST", "/auth/tokens", {"auth": scoped}) == (401, "error")
        finally:
            cloud.keystone.remove(f"{path}/{made['id']}")
        assert cloud.keystone.refusal("POST", "/auth/tokens", {"auth": auth}) == (404, "error")

    def test_microversions(self, cloud):
        assert cloud.nova.send("GET", "/flavors").headers["OpenStack-API-Version"] == "compute 2.1"
        assert cloud.nova.refusal("GET", "/flavors", version="2.99") == (406, "computeFault")
        assert cloud.nova.refusal("GET", "/flavors", version="two") == (400, "badRequest")
        assert cloud.nova.refusal("GET", "/os-security-groups", version="2.36") == (404, "itemNotFound")
        assert [cloud.nova.get("/flavors/1", version=v)["swap"] for v in ("2.74", "2.75", "latest")] == [
            "",
            0,
            0,
        ]
        for service, path, lenient, strict in (
            (cloud.nova, "/servers?colour=red", "2.74", "2.75"),
            (cloud.nova, "/servers?status=red", "2.37", "2.38"),
            (cloud.cinder, "/volumes?colour=red", "3.30", "3.31"),
        ):
            service("GET", path, version=lenient)
            assert service.refusal("GET", path, version=strict) == (400, "badRequest")
        assert "extra_specs" not in cloud.nova.get("/flavors/1", version="2.60")
        assert "extra_specs" in cloud.nova.get("/flavors/1", version="2.61")

    def test_flavors_images_and_zones(self, cloud):
        flavors = {
            f["name"]: (f["id"], f["vcpus"], f["ram"], f["disk"]) for f in cloud.nova.get("/flavors/detail")
        }
        assert (flavors["m1.tiny"], flavors["m1.xlarge"]) == (("1", 1, 512, 1), ("5", 8, 16384, 160))
        assert "m1.tiny" not in [flavor["name"] for flavor in cloud.nova.get("/flavors?minRam=513")]
        flavor = {"flavor": {"name": unique(), "ram": 1, "vcpus": 1, "disk": 1}}
        assert cloud.nova.refusal("POST", "/flavors", flavor) == (403, "forbidden")
        ids = {name: cloud.image(name) for name in ("ubuntu-22.04", "rocky-9", "debian-12")}
        names, following = [], f"/v2/images?id=in:{','.join(ids.values())}&limit=2&sort=name:asc"
        while following:
            page = cloud.glance("GET", following)
            names, following = names + [image["name"] for image in page["images"]], page.get("next")
        assert names == sorted(ids)
        assert "<html>" in cloud.glance("GET", f"/v2/images/{ABSENT}", status=404)
        for service in (cloud.nova, cloud.cinder):
            assert [zone["zoneName"] for zone in service.get("/os-availability-zone")] == ["nova"]

    def test_neutron_checks_requests(self, cloud):
        assert cloud.refuse("network", colour="red") == (400, "HTTPBadRequest")
        assert cloud.refuse("network", admin_state_up="perhaps") == (400, "InvalidInput")
        assert cloud.refuse("network", shared=True) == (403, "PolicyNotAuthorized")
        assert cloud.refuse("router", external_gateway_info={"network_id": "----"}) == (400, "HTTPBadRequest")
        snat = {"network_id": cloud.public(), "enable_snat": True}
        assert cloud.refuse("router", external_gateway_info=snat) == (403, "PolicyNotAuthorized")
        assert cloud.refuse("port", network_id=ABSENT) == (404, "NetworkNotFound")
        assert cloud.neutron.refusal("GET", "/ports?colour=red") == (400, "HTTPBadRequest")
        assert cloud.neutron.refusal("GET", f"/floatingips/{ABSENT}") == (404, "FloatingIPNotFound")
        assert cloud.neutron.refusal("GET", "/security-groups?stateful=true") == (400, "HTTPBadRequest")
        assert cloud.neutron.get(f"/subnets?network_id={cloud.public()}&shared=false") == []

    def test_neutron_lists_updates_and_tags(self, cloud):
        name = unique()
        ids = sorted(cloud.make("network", name=name)["id"] for _ in range(3))
        seen, following = [], f"/networks?name={name}&limit=2&fields=id"
        while following:
            page = cloud.neutron("GET", following)
            seen, following = seen + page["networks"], next_link(page, "networks")
        assert seen == [{"id": network_id} for network_id in ids]
        assert len(cloud.neutron.get(f"/networks?id={ids[0]}&id={ids[2]}&id={ABSENT}")) == 2
        assert cloud.neutron.send("GET", "/networks?" + f"id={ABSENT}&" * 400).status_code == 414
        path = f"/networks/{ids[1]}"
        assert cloud.neutron.refusal("PUT", path, {"network": {"status": "DOWN"}}) == (400, "HTTPBadRequest")
        changed = cloud.neutron("PUT", path, {"network": {"description": "узел"}})["network"]
        assert (changed["description"], changed["revision_number"]) == ("узел", 2)
        cloud.neutron("PUT", f"{path}/tags", {"tags": ["b", "a"]})
        assert [item["id"] for item in cloud.neutron.get(f"/networks?name={name}&tags=a,b")] == [ids[1]]
        assert len(cloud.neutron.get(f"/networks?name={name}&not-tags-any=a,c")) == 2

    def test_subnets_and_ports(self, cloud):
        subnet = cloud.subnet("10.1.0.0/29")
        on = {"network_id": subnet["network_id"]}
        assert subnet["gateway_ip"] == "10.1.0.1"
        assert subnet["allocation_pools"] == [{"start": "10.1.0.2", "end": "10.1.0.6"}]
        assert cloud.refuse("subnet", **on, cidr="10.1.0.0/24", ip_version=4) == (400, "InvalidInput")
        pool = {
            "cidr": "10.2.0.0/24",
            "ip_version": 4,
            "allocation_pools": [{"start": "10.2.0.1", "end": "10.2.0.9"}],
        }
        assert cloud.refuse("subnet", **on, **pool) == (409, "GatewayConflictWithAllocationPools")
        port = cloud.make("port", **on, fixed_ips=[{"ip_address": "10.1.0.5"}])
        assert (port["status"], port["fixed_ips"]) == (
            "DOWN",
            [{"subnet_id": subnet["id"], "ip_address": "10.1.0.5"}],
        )
        assert cloud.neutron.get(f"/security-groups/{port['security_groups'][0]}")["name"] == "default"
        assert cloud.refuse("port", **on, fixed_ips=port["fixed_ips"]) == (409, "IpAddressAlreadyAllocated")
        assert cloud.refuse("port", **on, fixed_ips=[{"ip_address": "10.9.0.5"}]) == (
            400,
            "InvalidIpForNetwork",
        )
        assert cloud.refuse("port", **on, fixed_ips=[{"subnet_id": subnet["id"]}] * 5) == (
            409,
            "IpAddressGenerationFailure",
        )
        path = f"/ports/{port['id']}"
        insecure = {"port": {"port_security_enabled": False}}
        assert cloud.neutron.refusal("PUT", path, insecure) == (409, "PortSecurityPortHasSecurityGroup")
        grouped = {"port": {**insecure["port"], "security_groups": port["security_groups"]}}
        assert cloud.neutron.refusal("PUT", path, grouped) == (
            400,
            "PortSecurityAndIPRequiredForSecurityGroups",
        )
        pairs = cloud.neutron(
            "PUT", path, {"port": {"allowed_address_pairs": [{"ip_address": "10.8.0.0/16"}]}}
        )
        assert pairs["port"]["allowed_address_pairs"] == [
            {"ip_address": "10.8.0.0/16", "mac_address": port["mac_address"]}
        ]
        found = cloud.neutron.get(f"/ports?network_id={on['network_id']}&fixed_ips=ip_address%3D10.1.0.5")
        assert [item["id"] for item in found] == [port["id"]]
        assert cloud.neutron.refusal("DELETE", f"/subnets/{subnet['id']}") == (409, "SubnetInUse")
        assert cloud.neutron.refusal("DELETE", f"/networks/{on['network_id']}") == (409, "NetworkInUse")

    def test_security_groups(self, cloud):
        group = cloud.make("security_group", name=unique())
        rules = sorted((rule["direction"], rule["ethertype"]) for rule in group["security_group_rules"])
        assert rules == [("egress", "IPv4"), ("egress", "IPv6")]
        assert cloud.refuse("security_group", name="default") == (409, "SecurityGroupDefaultAlreadyExists")
        base = {"security_group_id": group["id"], "direction": "ingress"}
        ssh = {"protocol": "tcp", "port_range_min": 22, "port_range_max": 22}
        rule = cloud.make("security_group_rule", **base, **ssh)
        again = {"security_group_rule": {**base, **ssh, "remote_ip_prefix": "0.0.0.0/0"}}
        assert (
            rule["id"]
            in cloud.neutron("POST", "/security-group-rules", again, 409)["NeutronError"]["message"]
        )
        for fields, kind in (
            ({"protocol": "icmp", "port_range_min": -1}, "SecurityGroupInvalidPortValue"),
            ({**ssh, "port_range_min": 0}, "SecurityGroupInvalidPortValue"),
            ({**ssh, "protocol": None}, "SecurityGroupProtocolRequiredWithPorts"),
            ({**ssh, "port_range_max": 21}, "SecurityGroupInvalidPortRange"),
            ({"remote_ip_prefix": "::/0"}, "SecurityGroupRuleParameterConflict"),
        ):
            assert cloud.refuse("security_group_rule", **base, **fields) == (400, kind)
        whole = cloud.make(
            "security_group_rule", **base, protocol="UDP", port_range_min=1, port_range_max=65535
        )
        assert (whole["protocol"], whole["port_range_min"], whole["port_range_max"]) == ("udp", None, None)
        ping = {
            "parent_group_id": group["id"],
            "ip_protocol": "icmp",
            "from_port": -1,
            "to_port": -1,
            "cidr": "10.0.0.0/8",
        }
        cloud.nova("POST", "/os-security-group-rules", {"security_group_rule": ping})
        shown = cloud.nova.get(f"/os-security-groups/{group['id']}")["rules"]
        assert sorted(
            (r["ip_protocol"], r["from_port"], r["to_port"], r["ip_range"]["cidr"]) for r in shown
        ) == [
            ("icmp", -1, -1, "10.0.0.0/8"),
            ("tcp", 22, 22, "0.0.0.0/0"),
            ("udp", 1, 65535, "0.0.0.0/0"),
        ]

    def test_routers_and_floating_ips(self, cloud):
        subnet = cloud.subnet("10.3.0.0/24")
        port = cloud.make("port", network_id=subnet["network_id"])
        wanted = {"floating_network_id": cloud.public(), "port_id": port["id"]}
        assert cloud.refuse("floatingip", **wanted) == (404, "ExternalGatewayForFloatingIPNotFound")
        router, interface = cloud.route(subnet)
        path, body = f"/routers/{router['id']}", {"subnet_id": subnet["id"]}
        assert cloud.neutron.get(f"/ports/{interface['port_id']}")["fixed_ips"][0]["ip_address"] == "10.3.0.1"
        assert cloud.neutron.refusal("PUT", f"{path}/add_router_interface", body) == (400, "BadRequest")
        floating = cloud.make("floatingip", **wanted)
        assert floating["floating_ip_address"].startswith("203.0.113.")
        assert (floating["status"], floating["router_id"]) == ("DOWN", router["id"])
        assert cloud.refuse("floatingip", **wanted) == (409, "FloatingIPPortAlreadyAssociated")
        assert cloud.neutron.refusal("POST", "/floatingips", {"floatingips": [wanted]})[0] == 400
        for request, kind in (
            (("PUT", f"{path}/remove_router_interface", body), "RouterInterfaceInUseByFloatingIP"),
            (
                ("PUT", path, {"router": {"external_gateway_info": {}}}),
                "RouterExternalGatewayInUseByFloatingIp",
            ),
            (("DELETE", path), "RouterInUse"),
            (("DELETE", f"/ports/{interface['port_id']}"), "ServicePortInUse"),
        ):
            assert cloud.neutron.refusal(*request) == (409, kind)
        own = f"/floatingips/{floating['id']}"
        assert (
            cloud.neutron("PUT", own, {"floatingip": {"description": "x"}})["floatingip"]["port_id"]
            == port["id"]
        )
        cloud.neutron.remove(f"/ports/{port['id']}")
        assert cloud.neutron.get(own)["fixed_ip_address"] is None
        cloud.neutron("PUT", f"{path}/remove_router_interface", {"port_id": interface["port_id"]})
        assert cloud.neutron.refusal("PUT", f"{path}/remove_router_interface", body)[0] == 404

    def test_key_pairs(self, cloud):
        pair = cloud.key_pair()
        assert pair["fingerprint"] == "94:76:ac:2c:a5:3f:05:76:18:bf:9c:b0:12:de:ae:7d"
        again = {"keypair": {"name": pair["name"], "public_key": PUBLIC_KEY}}
        assert cloud.nova.refusal("POST", "/os-keypairs", again) == (409, "conflictingRequest")
        broken = {"keypair": {"name": unique(), "public_key": "ssh-rsa AAAA"}}
        assert cloud.nova.refusal("POST", "/os-keypairs", broken) == (400, "badRequest")
        generated = {"keypair": {"name": unique()}}
        assert cloud.nova.refusal("POST", "/os-keypairs", generated, version="2.92") == (400, "badRequest")
        assert pair["name"] in [entry["keypair"]["name"] for entry in cloud.nova.get("/os-keypairs")]
        assert cloud.nova.get(f"/os-keypairs/{pair['name']}", version="2.2")["type"] == "ssh"

    def test_servers_that_are_refused(self, subnet, cloud):
        bare = cloud.make("network", name=unique())
        for fields in (
            {"colour": "red"},
            {"tags": ["too-early"]},
            {"flavorRef": "9999"},
            {"imageRef": ABSENT},
            {"imageRef": ""},
            {"key_name": unique()},
            {"security_groups": [{"name": unique()}]},
            {"networks": [{"uuid": bare["id"]}]},
            {"networks": [{"uuid": ABSENT}]},
            {"networks": [{"uuid": subnet["network_id"], "fixed_ip": subnet["gateway_ip"]}]},
            {"availability_zone": "elsewhere"},
            {"metadata": {"number": 1}},
            {"user_data": "abcde"},
        ):
            request = cloud.server_request(subnet, **fields)
            assert cloud.nova.refusal("POST", "/servers", request) == (400, "badRequest"), fields
        twin = unique()
        for _ in range(2):
            cloud.make("security_group", name=twin)
        for fields in ({"security_groups": [{"name": twin}]}, {"networks": []}):
            request = cloud.server_request(subnet, **fields)
            assert cloud.nova.refusal("POST", "/servers", request) == (409, "conflictingRequest"), fields

    def test_life_of_a_server(self, subnet, cloud):
        group, pair = cloud.make("security_group", name=unique()), cloud.key_pair()
        floating = cloud.make("floatingip", floating_network_id=cloud.public())
        fields = {
            "key_name": pair["name"],
            "security_groups": [{"name": group["name"]}],
            "metadata": {"a": "1"},
        }
        server = cloud.server(subnet, **fields)
        path, action = f"/servers/{server['id']}", f"/servers/{server['id']}/action"
        assert {name: server[name] for name in fields} == fields
        (port,) = cloud.neutron.get(f"/ports?device_id={server['id']}")
        assert addresses(server, "fixed") == [port["fixed_ips"][0]["ip_address"]]
        assert (server["flavor"]["id"], "tags" in server) == ("1", False)
        flavor = cloud.nova.get(path, version="2.47")["flavor"]
        assert (flavor["original_name"], "id" in flavor) == ("m1.tiny", False)
        assert cloud.neutron.refusal("DELETE", f"/security-groups/{group['id']}") == (
            409,
            "SecurityGroupInUse",
        )

        associate = {"addFloatingIp": {"address": floating["floating_ip_address"]}}
        assert cloud.nova.refusal("POST", action, associate, version="2.44") == (404, "itemNotFound")
        cloud.nova("POST", action, associate, 202)
        assert eventually(lambda: addresses(cloud.nova.get(path), "floating")) == [
            floating["floating_ip_address"]
        ]
        assert cloud.nova("POST", f"{path}/metadata", {"metadata": {"b": "2"}})["metadata"] == {
            "a": "1",
            "b": "2",
        }
        assert cloud.nova("PUT", f"{path}/tags", {"tags": ["x"]}, version="2.26") == {"tags": ["x"]}
        listed = cloud.nova("GET", f"/servers/detail?name={server['name'][3:-1]}&uuid={ABSENT}&limit=1")
        assert [item["id"] for item in listed["servers"]] == [server["id"]]
        assert cloud.nova.get(next_link(listed, "servers")) == []

        assert cloud.nova.refusal("POST", action, {"os-start": None}) == (409, "conflictingRequest")
        assert cloud.nova.refusal("POST", action, {"resize": {"flavorRef": "1"}}) == (400, "badRequest")
        for body, status, outcome in (
            ({"resize": {"flavorRef": "2"}}, 202, "VERIFY_RESIZE"),
            ({"confirmResize": None}, 204, "ACTIVE"),
            ({"rebuild": {"imageRef": cloud.image("rocky-9")}}, 202, "ACTIVE"),
            ({"os-stop": None}, 202, "SHUTOFF"),
        ):
            cloud.nova("POST", action, body, status)
            server = cloud.nova.until(path, outcome)
        assert (server["flavor"]["id"], server["image"]["id"]) == ("2", cloud.image("rocky-9"))

        cloud.nova.remove(path)
        assert cloud.neutron.refusal("GET", f"/ports/{port['id']}") == (404, "PortNotFound")
        assert cloud.neutron.get(f"/floatingips/{floating['id']}")["port_id"] is None
        (gone,) = cloud.nova.get(f"/servers/detail?name={server['name']}&changes-since={server['created']}")
        assert gone["status"] == "DELETED"

    def test_a_server_with_no_host_is_in_error(self, subnet, cloud):
        group = cloud.server_group("anti-affinity")
        options = {"hints": {"group": group["id"]}, "version": "2.37", "networks": "none"}
        assert len({cloud.server(subnet, **options)["hostId"] for _ in range(3)}) == 3
        failed = cloud.nova.until(cloud.boot(subnet, **options), "ERROR")
        assert failed["fault"]["message"].startswith("No valid host was found")
        assert cloud.nova.get(f"/os-server-groups/{group['id']}", version="2.64")["policy"] == "anti-affinity"

    def test_volumes(self, subnet, cloud):
        name = unique()
        first, second = cloud.volume(name=name), cloud.volume(name=name, metadata={"a": "1"})
        port = cloud.make("port", network_id=subnet["network_id"])
        root = {"source_type": "image", "destination_type": "volume", "uuid": cloud.image(), "boot_index": 0}
        mapping = [{**root, "volume_size": 1, "delete_on_termination": True}]
        server = cloud.server(
            subnet, imageRef="", block_device_mapping_v2=mapping, networks=[{"port": port["id"]}]
        )
        assert server["image"] == ""
        (boot,) = server["os-extended-volumes:volumes_attached"]
        busy = cloud.server_request(subnet, networks=[{"port": port["id"]}])
        assert cloud.nova.refusal("POST", "/servers", busy) == (409, "conflictingRequest")

        assert [cloud.attach(server, volume)["device"][-2:] for volume in (second, first)] == ["db", "dc"]
        attachments, path = f"/servers/{server['id']}/os-volume_attachments", f"/volumes/{first['id']}"
        assert [item["server_id"] for item in cloud.cinder.get(path)["attachments"]] == [server["id"]]
        assert "id" not in cloud.nova.get(f"{attachments}/{first['id']}", version="2.89")
        again = {"volumeAttachment": {"volumeId": first["id"]}}
        assert cloud.nova.refusal("POST", attachments, again) == (400, "badRequest")
        assert cloud.nova.refusal("DELETE", f"{attachments}/{boot['id']}") == (400, "badRequest")
        assert cloud.cinder.refusal("DELETE", path) == (400, "badRequest")
        grow = {"os-extend": {"new_size": 2}}
        assert cloud.cinder.refusal("POST", f"{path}/action", grow) == (400, "badRequest")
        cloud.detach(server, first)
        cloud.cinder("POST", f"{path}/action", grow, 202)
        assert cloud.cinder.until(path, "available")["size"] == 2
        assert cloud.cinder.refusal("POST", f"{path}/action", {"os-extend": {"new_size": 1}}) == (
            400,
            "badRequest",
        )

        page = cloud.cinder("GET", f"/volumes/detail?name={name}&limit=1")
        rest = cloud.cinder.get(next_link(page, "volumes"))
        assert {volume["id"] for volume in page["volumes"] + rest} == {first["id"], second["id"]}
        labelled = cloud.cinder.get(f"/volumes?name={name}&metadata={{'a':'1'}}")
        assert [volume["id"] for volume in labelled] == [second["id"]]

        cloud.nova.remove(f"/servers/{server['id']}")
        cloud.cinder.until(f"/volumes/{second['id']}", "available")
        eventually(lambda: cloud.cinder.send("GET", f"/volumes/{boot['id']}").status_code == 404)
        assert cloud.neutron.get(f"/ports/{port['id']}")["device_id"] == ""

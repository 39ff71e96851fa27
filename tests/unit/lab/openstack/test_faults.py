"""What the real services cannot be made to do on demand: faults, quotas, slowness and small pages."""

import pytest
import requests
from support.openstack_contract import Client, next_link

NETWORK = {"network": {"name": "n"}}


def test_a_rate_limit_says_when_to_retry(sim, cloud):
    fault = sim.faults.rate_limit(7, method="POST", path="/networks$", times=2)
    answers = [cloud.neutron.send("POST", "/networks", NETWORK) for _ in range(3)]
    assert [(a.status_code, a.headers.get("Retry-After")) for a in answers] == [
        (429, "7"),
        (429, "7"),
        (201, None),
    ]
    assert (fault.hits, sim.census()) == (2, {"network": 1})


@pytest.mark.parametrize(("after", "left"), [(False, {}), (True, {"network": 1})])
def test_an_outage_before_or_after_acting(sim, cloud, after, left):
    sim.faults.status(503, method="POST", after=after)
    assert "<html>" in cloud.neutron("POST", "/networks", NETWORK, 503)
    assert sim.census() == left


@pytest.mark.parametrize(("after", "statuses"), [(False, []), (True, ["ACTIVE"])])
def test_a_dropped_connection_before_or_after_acting(sim, cloud, after, statuses):
    subnet = cloud.subnet()
    sim.faults.drop(method="POST", path="/servers$", after=after)
    with pytest.raises(requests.ConnectionError):
        cloud.boot(subnet)
    assert [server.status for server in sim.servers] == statuses
    assert (sim.requests[-1].path, sim.requests[-1].status) == ("/compute/v2.1/servers", None)


def test_tokens_expire(sim, cloud):
    sim.faults.before(sim.expire_tokens, path="/ports", skip=1)
    assert [cloud.neutron.send("GET", "/ports").status_code for _ in range(3)] == [200, 401, 401]
    assert Client(sim.environment).neutron.get("/ports") == []
    sim.cloud.token_seconds = 0
    assert Client(sim.environment).nova.refusal("GET", "/servers") == (401, "error")


def test_each_service_has_its_own_quota_error(sim, cloud):
    request = cloud.server_request(cloud.subnet())
    for resource in ("instances", "network", "volumes"):
        sim.faults.quota(resource)
    assert cloud.nova.refusal("POST", "/servers", request) == (403, "forbidden")
    assert cloud.refuse("network") == (409, "OverQuota")
    assert cloud.cinder.refusal("POST", "/volumes", {"volume": {"size": 1}}) == (413, "overLimit")
    assert sim.census() == {"network": 1, "subnet": 1}
    cloud.nova("POST", "/servers", request, 202)


def test_a_limit_counts_what_is_in_use(sim, cloud):
    sim.cloud.quotas.update(cores=3, port=3)
    subnet = cloud.subnet()
    first = cloud.server(subnet, flavorRef="3")
    request = cloud.server_request(subnet, flavorRef="3")
    message = cloud.nova("POST", "/servers", request, 403)["forbidden"]["message"]
    assert message == "Quota exceeded for cores: Requested 2, but already used 2 of 3 cores"
    bulk = {"ports": [{"network_id": subnet["network_id"]}] * 3}
    assert cloud.neutron.refusal("POST", "/ports", bulk) == (409, "OverQuota")
    assert sim.census()["port"] == 1
    cloud.nova.remove(f"/servers/{first['id']}")
    cloud.nova("POST", "/servers", request, 202)


def test_a_server_in_error_has_its_reason_and_can_be_deleted(sim, cloud):
    subnet = cloud.subnet()
    sim.faults.server_error("db", "The host caught fire.")
    cloud.server(subnet, name="web")
    path = cloud.boot(subnet, name="db")
    failed = cloud.nova.until(path, "ERROR")
    assert (failed["fault"]["message"], failed["addresses"]) == ("The host caught fire.", {})
    cloud.nova.remove(path)
    assert [server.name for server in sim.servers] == ["web"]


def test_a_server_that_is_building(sim, cloud):
    volume = cloud.volume()
    sim.faults.slow_task("db", 600, operation="boot")
    path = cloud.boot(cloud.subnet(), name="db")
    assert cloud.nova.get(path)["status"] == "BUILD"
    assert cloud.nova.refusal("POST", f"{path}/action", {"os-stop": None}) == (404, "itemNotFound")
    attachment = {"volumeAttachment": {"volumeId": volume["id"]}}
    assert cloud.nova.refusal("POST", f"{path}/os-volume_attachments", attachment)[0] == 409
    cloud.nova.remove(path)
    assert sim.census() == {"network": 1, "subnet": 1, "volume": 1}


def test_a_failed_attachment_disappears(sim, cloud):
    server, data, logs = cloud.server(cloud.subnet()), cloud.volume(name="data"), cloud.volume(name="logs")
    sim.faults.fail_task("data", operation="attach")
    path = f"/servers/{server['id']}/os-volume_attachments"
    cloud.nova("POST", path, {"volumeAttachment": {"volumeId": data["id"]}})
    assert (cloud.nova.get(path), cloud.cinder.get(f"/volumes/{data['id']}")["status"]) == ([], "available")
    assert [cloud.attach(server, volume)["device"] for volume in (logs, data)] == ["/dev/vdb", "/dev/vdc"]
    assert sim.volume_order(server["name"]) == ["logs", "data"]


def test_an_object_can_be_missing_from_a_list(sim, cloud):
    server = cloud.server(cloud.subnet(), name="db")
    sim.faults.unlist("db")
    assert cloud.nova.get("/servers/detail") == []
    assert cloud.nova.get(f"/servers/{server['id']}")["name"] == "db"
    assert len(cloud.nova.get("/servers/detail")) == 1


def test_paging_goes_on_after_a_deleted_server(sim, cloud):
    subnet = cloud.subnet()
    for name in "abc":
        cloud.server(subnet, name=name)
    sim.cloud.max_page_size = 2
    page = cloud.nova("GET", "/servers?limit=1000")
    assert [server["name"] for server in page["servers"]] == ["c", "b"]
    cloud.nova.remove(f"/servers/{sim.server('b').id}")
    assert [server["name"] for server in cloud.nova.get(next_link(page, "servers"))] == ["a"]


def test_glance_pages_at_25(sim, cloud):
    for number in range(30):
        sim.add_image(f"image-{number}")
    page = cloud.glance("GET", "/v2/images")
    assert (len(page["images"]), len(cloud.glance("GET", page["next"])["images"])) == (25, 8)


def test_the_administrator_makes_flavors_and_keeps_objects_of_its_own(sim, cloud):
    admin = Client(sim.admin_environment)
    flavor = admin.nova("POST", "/flavors", {"flavor": {"name": "f", "ram": 64, "vcpus": 1, "disk": 1}})
    path = f"/flavors/{flavor['flavor']['id']}"
    admin.nova("POST", f"{path}/os-extra_specs", {"extra_specs": {"hw:cpu_policy": "shared"}})
    assert cloud.nova.get(path, version="2.61")["extra_specs"] == {"hw:cpu_policy": "shared"}
    hidden = admin.make("network")
    assert cloud.neutron.refusal("GET", f"/networks/{hidden['id']}") == (404, "NetworkNotFound")
    assert cloud.neutron.refusal("DELETE", f"/networks/{cloud.public()}") == (403, "PolicyNotAuthorized")

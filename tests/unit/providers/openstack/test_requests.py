import pytest
from ansible_collections.groundwork.infra.plugins.plugin_utils.engine.walk.workers import Call
from ansible_collections.groundwork.infra.plugins.plugin_utils.lang.diagnostics import GroundworkError
from support.projects import actions

NETWORKS = 'resource "openstack_networking_network_v2" "it" { count = 5 }\n'
ONE = NETWORKS.replace("5", "1")


def reads(cloud):
    return [request.partition("/v2.0")[2] for request in cloud.requests if request.startswith("GET /east")]


@pytest.mark.parametrize("parallelism", [None, 1])
def test_a_refresh_reads_every_page_once(cloud, folder, parallelism):
    folder.settings["parallelism"] = parallelism
    folder.write(NETWORKS).apply()
    cloud.requests.clear()
    assert actions(folder.plan()) == {}
    assert [path.partition("&")[0] for path in reads(cloud)] == ["/networks?project_id=p"] * 3


def test_an_object_is_forgotten_only_when_the_cloud_says_that_it_is_gone(cloud, folder):
    folder.write(NETWORKS).apply()
    hidden, gone = [stored.attributes["id"] for _, stored in sorted(folder.state.objects.items(), key=str)][
        :2
    ]
    cloud.unlisted.add(hidden)
    del cloud.objects[gone]
    assert actions(folder.plan()) == {"openstack_networking_network_v2.it[1]": "create"}
    cloud.scripted[gone] = [(500, None)] * 6
    with pytest.raises(GroundworkError, match="answered 500"):
        folder.plan()


def test_pages_that_never_end_are_an_error(cloud, folder):
    folder.write(ONE).apply()
    page = {"networks": [{"id": "a"}], "networks_links": [{"rel": "next", "href": "/networks?marker=a"}]}
    cloud.scripted["networks"] = [(200, page)] * 2
    with pytest.raises(GroundworkError, match="go in a circle"):
        folder.plan()


def test_retry_after_is_heeded(cloud, folder, monkeypatch):
    slept = []
    monkeypatch.setattr(Call, "sleep", lambda _, seconds: slept.append(seconds))
    cloud.scripted["networks"] = [(429, None, {"Retry-After": 7})]
    folder.write(ONE).apply()
    assert (slept, len(cloud.objects)) == ([7], 1)


@pytest.mark.parametrize("status", [500, 502, 504])
def test_a_create_that_may_be_under_way_is_never_repeated(cloud, folder, status):
    cloud.scripted["networks"] = [(status, None)]
    with pytest.raises(GroundworkError, match="The next plan looks again"):
        folder.write(ONE).apply()
    assert sum(request.startswith("POST /east") for request in cloud.requests) == 1
    assert folder.state.intents


def test_a_delete_waits_for_its_object_to_be_free_until_the_timeout(cloud, folder):
    folder.write(ONE.replace("count = 1", '\ntimeouts { delete = "50ms" }\n')).apply()
    (identifier,) = cloud.objects
    refusal = {"NeutronError": {"type": "NetworkInUse", "message": "There are ports still in use."}}
    cloud.scripted[identifier] = [(409, refusal)] * 1000
    with pytest.raises(GroundworkError, match="ports still in use"):
        folder.destroy()
    assert len(folder.addresses) == 1
    cloud.scripted.clear()
    folder.edit("50ms", "1m").apply()
    cloud.scripted[identifier] = [(409, refusal)] * 3
    folder.destroy()
    assert not cloud.objects

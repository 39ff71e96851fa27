"""OpenStack's own client finds its way around the simulator."""

import pytest


@pytest.mark.filterwarnings("ignore::Warning:openstack")
def test_openstacksdk_boots_a_server_with_a_volume(sim):
    import openstack

    sim.cloud.max_page_size = 2
    auth = {name[3:].lower(): value for name, value in sim.environment.items()}
    with openstack.connect(load_yaml_config=False, load_envvars=False, **auth) as sdk:
        sdk.session.session.trust_env = False
        assert len(list(sdk.compute.flavors())) == 5
        assert len(list(sdk.image.images())) == 3
        network = sdk.network.create_network(name="n")
        sdk.network.create_subnet(network_id=network.id, cidr="10.0.0.0/24", ip_version=4)
        image_id = sdk.image.find_image("rocky-9").id
        server = sdk.compute.create_server(
            name="db", flavor_id="2", image_id=image_id, networks=[{"uuid": network.id}]
        )
        assert sdk.compute.wait_for_server(server).flavor.original_name == "m1.small"
        volume = sdk.block_storage.create_volume(size=1, name="data")
        sdk.compute.create_volume_attachment(server, volume)
        sim.expire_tokens()
        assert sdk.block_storage.get_volume(volume).status == "in-use"
        sdk.compute.delete_server(server)
        sdk.block_storage.delete_volume(volume)
        sdk.network.delete_network(network)
    assert sim.census() == {}

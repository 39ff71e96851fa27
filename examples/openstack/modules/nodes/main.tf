terraform {
  required_providers {
    openstack = {
      source = "terraform-provider-openstack/openstack"
    }
  }
}

resource "openstack_networking_port_v2" "this" {
  count = var.instances

  name               = "${var.name}-${count.index + 1}"
  network_id         = var.network.network_id
  security_group_ids = [var.network.security_group_id]

  fixed_ip {
    subnet_id = var.network.subnet_id
  }
}

resource "openstack_compute_instance_v2" "this" {
  count = var.instances

  name        = "${var.name}-${count.index + 1}"
  image_name  = var.image
  flavor_name = var.flavor
  key_pair    = var.key_pair

  network {
    port = openstack_networking_port_v2.this[count.index].id
  }
}

resource "openstack_networking_floatingip_v2" "this" {
  count = var.instances

  pool    = var.network.floating_pool
  port_id = openstack_networking_port_v2.this[count.index].id
}

# The volume is a resource of its own, so its data outlives a machine that is replaced.
resource "openstack_blockstorage_volume_v3" "data" {
  count = var.instances

  name                 = "${var.name}-${count.index + 1}-data"
  size                 = var.volume_gb
  enable_online_resize = true
}

resource "openstack_compute_volume_attach_v2" "data" {
  count = var.instances

  instance_id = openstack_compute_instance_v2.this[count.index].id
  volume_id   = openstack_blockstorage_volume_v3.data[count.index].id
}

output "addresses" {
  value = zipmap(openstack_compute_instance_v2.this[*].name, openstack_networking_floatingip_v2.this[*].address)
}

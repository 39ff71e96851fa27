terraform {
  required_providers {
    openstack = {
      source = "terraform-provider-openstack/openstack"
    }
  }
}

data "openstack_networking_network_v2" "external" {
  name = var.external_network
}

resource "openstack_networking_network_v2" "this" {
  name = var.name
}

resource "openstack_networking_subnet_v2" "this" {
  name            = var.name
  network_id      = openstack_networking_network_v2.this.id
  cidr            = var.cidr
  dns_nameservers = var.dns_servers
}

resource "openstack_networking_router_v2" "this" {
  name                = var.name
  external_network_id = data.openstack_networking_network_v2.external.id
}

resource "openstack_networking_router_interface_v2" "this" {
  router_id = openstack_networking_router_v2.this.id
  subnet_id = openstack_networking_subnet_v2.this.id
}

resource "openstack_networking_secgroup_v2" "this" {
  name        = var.name
  description = "The machines of ${var.name}"
}

# NFS, the registry and the pod network are open to the machines themselves, and to nobody else.
resource "openstack_networking_secgroup_rule_v2" "members" {
  security_group_id = openstack_networking_secgroup_v2.this.id
  direction         = "ingress"
  ethertype         = "IPv4"
  remote_group_id   = openstack_networking_secgroup_v2.this.id
}

resource "openstack_networking_secgroup_rule_v2" "admin" {
  for_each = { ssh = 22, kubernetes = 6443 }

  security_group_id = openstack_networking_secgroup_v2.this.id
  direction         = "ingress"
  ethertype         = "IPv4"
  protocol          = "tcp"
  port_range_min    = each.value
  port_range_max    = each.value
  remote_ip_prefix  = var.admin_cidr
}

output "access" {
  description = "What a machine needs to join the network."
  value = {
    network_id = openstack_networking_network_v2.this.id
    # Through the router's interface, since a floating address cannot lead to a subnet that has none.
    subnet_id         = openstack_networking_router_interface_v2.this.subnet_id
    security_group_id = openstack_networking_secgroup_v2.this.id
    floating_pool     = var.external_network
  }
}

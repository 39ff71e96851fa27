# One of each resource type that the test bed has and a member may make. `second` changes all that can change in place.

variable "second" {
  default = false
}

locals {
  word = var.second ? "two" : "one"
  key  = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIL0RvZDRP5TWcISM0XxFS3qtMXRxDphSFuJRDAWWwlDZ types"
}

data "openstack_networking_network_v2" "public" {
  name     = "public"
  external = true
}

data "openstack_images_image_v2" "debian" {
  name        = "debian-12"
  most_recent = true
}

resource "openstack_compute_keypair_v2" "it" {
  name       = "types"
  public_key = local.key
}

resource "openstack_compute_servergroup_v2" "it" {
  name     = "types"
  policies = ["soft-anti-affinity"]
}

resource "openstack_identity_application_credential_v3" "it" {
  name        = "types"
  description = "For the cloud controller"
  expires_at  = "2099-01-31T12:00:00Z"

  access_rules {
    service = "compute"
    method  = "GET"
    path    = "/v2.1/servers"
  }
}

resource "openstack_networking_network_v2" "it" {
  name        = "types-${local.word}"
  description = var.second ? null : "망 & <net>"
  mtu         = var.second ? 1400 : null
  tags        = [local.word]
}

resource "openstack_networking_subnet_v2" "it" {
  name            = "types-${local.word}"
  network_id      = openstack_networking_network_v2.it.id
  cidr            = "10.40.0.0/24"
  dns_nameservers = var.second ? [] : ["192.0.2.54", "192.0.2.53"]

  allocation_pool {
    start = "10.40.0.100"
    end   = var.second ? "10.40.0.220" : "10.40.0.200"
  }
}

resource "openstack_networking_router_v2" "it" {
  name                = "types-${local.word}"
  external_network_id = data.openstack_networking_network_v2.public.id
}

resource "openstack_networking_router_interface_v2" "it" {
  router_id     = openstack_networking_router_v2.it.id
  subnet_id     = openstack_networking_subnet_v2.it.id
  force_destroy = var.second
}

resource "openstack_networking_secgroup_v2" "it" {
  name                 = "types"
  description          = local.word
  delete_default_rules = true
}

resource "openstack_networking_secgroup_rule_v2" "it" {
  security_group_id = openstack_networking_secgroup_v2.it.id
  direction         = "ingress"
  ethertype         = "IPv4"
  protocol          = "tcp"
  port_range_min    = "22"
  port_range_max    = 22
  remote_ip_prefix  = "0.0.0.0/0"
}

resource "openstack_compute_secgroup_v2" "it" {
  name        = "types-nova"
  description = local.word

  rule {
    ip_protocol = "tcp"
    from_port   = var.second ? 443 : 80
    to_port     = 443
    cidr        = "192.0.2.0/24"
  }

  rule {
    ip_protocol = "udp"
    from_port   = 1
    to_port     = 65535
    self        = true
  }
}

resource "openstack_networking_port_v2" "it" {
  name               = "types-${local.word}"
  network_id         = openstack_networking_network_v2.it.id
  security_group_ids = [var.second ? openstack_compute_secgroup_v2.it.id : openstack_networking_secgroup_v2.it.id]

  fixed_ip {
    subnet_id  = openstack_networking_subnet_v2.it.id
    ip_address = "10.40.0.10"
  }

  allowed_address_pairs {
    ip_address = var.second ? "10.42.0.0/16" : "10.41.0.0/16"
  }

  extra_dhcp_option {
    name  = var.second ? "mtu" : "ntp-server"
    value = var.second ? "1400" : "192.0.2.123"
  }
}

resource "openstack_networking_port_v2" "spare" {
  network_id         = openstack_networking_subnet_v2.it.network_id
  no_security_groups = true
}

resource "openstack_networking_floatingip_v2" "it" {
  count       = 2
  pool        = "public"
  description = local.word
}

resource "openstack_networking_floatingip_associate_v2" "it" {
  floating_ip = openstack_networking_floatingip_v2.it[0].address
  port_id     = var.second ? openstack_networking_port_v2.spare.id : openstack_networking_port_v2.it.id
  depends_on  = [openstack_networking_router_interface_v2.it]
}

resource "openstack_compute_floatingip_associate_v2" "it" {
  floating_ip = openstack_networking_floatingip_v2.it[1].address
  instance_id = openstack_compute_instance_v2.image.id
  depends_on  = [openstack_networking_router_interface_v2.it]
}

resource "openstack_compute_instance_v2" "image" {
  name            = "image-${local.word}"
  image_name      = var.second ? "rocky-9" : "debian-12"
  flavor_name     = var.second ? "m1.medium" : "m1.small"
  key_pair        = openstack_compute_keypair_v2.it.name
  security_groups = [var.second ? openstack_compute_secgroup_v2.it.name : openstack_networking_secgroup_v2.it.name]
  user_data       = "#cloud-config\n"
  metadata        = { (local.word) = "", ssh_user = local.word }
  tags            = [local.word]

  network {
    uuid = openstack_networking_subnet_v2.it.network_id
  }

  scheduler_hints {
    group = openstack_compute_servergroup_v2.it.id
  }

  timeouts {
    create = "2m"
  }
}

resource "openstack_compute_instance_v2" "volume" {
  name        = "volume"
  flavor_id   = "2"
  power_state = var.second ? "shutoff" : "active"

  block_device {
    uuid                  = data.openstack_images_image_v2.debian.id
    source_type           = "image"
    destination_type      = "volume"
    volume_size           = 1
    boot_index            = 0
    delete_on_termination = true
  }

  network {
    port = openstack_networking_port_v2.it.id
  }
}

resource "openstack_blockstorage_volume_v3" "it" {
  name                 = "types-${local.word}"
  size                 = var.second ? 3 : 2
  metadata             = { (local.word) = "1" }
  enable_online_resize = true
}

resource "openstack_blockstorage_volume_v2" "it" {
  description = local.word
  size        = 1
}

resource "openstack_compute_volume_attach_v2" "a" {
  instance_id = openstack_compute_instance_v2.image.id
  volume_id   = openstack_blockstorage_volume_v3.it.id
}

resource "openstack_compute_volume_attach_v2" "b" {
  instance_id = openstack_compute_instance_v2.image.id
  volume_id   = openstack_blockstorage_volume_v2.it.id
}

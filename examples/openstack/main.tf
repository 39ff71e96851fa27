terraform {
  required_providers {
    openstack = {
      source  = "terraform-provider-openstack/openstack"
      version = "~> 3.0"
    }
  }
}

# The address and credentials come from the OS_* variables, or from clouds.yaml.
provider "openstack" {}

module "network" {
  source = "./modules/network"

  name             = var.name
  cidr             = var.cidr
  dns_servers      = var.dns_servers
  external_network = var.external_network
  admin_cidr       = var.admin_cidr
}

resource "openstack_compute_keypair_v2" "admin" {
  count = var.ssh_public_key == null ? 0 : 1

  name       = "${var.name}-admin"
  public_key = trimspace(var.ssh_public_key)
}

locals {
  key_pair = one(openstack_compute_keypair_v2.admin[*].name)
}

module "control_plane" {
  source = "./modules/nodes"

  name      = "${var.name}-control"
  instances = 1
  volume_gb = var.volume_gb.control_plane
  flavor    = var.flavor
  image     = var.image
  key_pair  = local.key_pair
  network   = module.network.access
}

module "workers" {
  source = "./modules/nodes"

  name      = "${var.name}-worker"
  instances = var.workers
  volume_gb = var.volume_gb.workers
  flavor    = var.flavor
  image     = var.image
  key_pair  = local.key_pair
  network   = module.network.access
}

module "registry" {
  source = "./modules/nodes"

  name      = "${var.name}-registry"
  instances = 1
  volume_gb = var.volume_gb.registry
  flavor    = var.flavor
  image     = var.image
  key_pair  = local.key_pair
  network   = module.network.access
}

module "nfs" {
  source = "./modules/nodes"

  name      = "${var.name}-nfs"
  instances = 1
  volume_gb = var.volume_gb.nfs
  flavor    = var.flavor
  image     = var.image
  key_pair  = local.key_pair
  network   = module.network.access
}

output "addresses" {
  description = "The floating address of each machine, by name."
  value = merge(
    module.control_plane.addresses,
    module.workers.addresses,
    module.registry.addresses,
    module.nfs.addresses,
  )
}

terraform {
  required_providers {
    vcd = {
      source  = "vmware/vcd"
      version = "~> 3.14"
    }
  }
}

# The address, credentials, organisation and VDC come from VCD_URL, VCD_USER, VCD_PASSWORD, VCD_ORG and VCD_VDC.
provider "vcd" {}

data "vcd_catalog" "images" {
  name = var.catalog
}

data "vcd_catalog_vapp_template" "image" {
  catalog_id = data.vcd_catalog.images.id
  name       = var.template
}

module "control_plane" {
  source = "./modules/machine"
  count  = var.control_planes

  name            = "${var.name}-control-${count.index + 1}"
  size            = var.control_plane_size
  disks           = var.disks
  template_id     = data.vcd_catalog_vapp_template.image.id
  network         = var.network
  storage_profile = var.storage_profile
  ssh_public_key  = var.ssh_public_key
}

module "worker" {
  source = "./modules/machine"
  count  = var.workers

  name            = "${var.name}-worker-${count.index + 1}"
  size            = var.worker_size
  disks           = var.disks
  template_id     = data.vcd_catalog_vapp_template.image.id
  network         = var.network
  storage_profile = var.storage_profile
  ssh_public_key  = var.ssh_public_key
}

output "addresses" {
  description = "The address of each machine, by name."
  value       = { for machine in concat(module.control_plane, module.worker) : machine.name => machine.address }
}

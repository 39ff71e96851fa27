terraform {
  required_providers {
    vcd = {
      source = "vmware/vcd"
    }
  }
}

resource "vcd_vm" "this" {
  name             = var.name
  computer_name    = var.name
  vapp_template_id = var.template_id
  cpus             = var.size.cpus
  memory           = var.size.memory_mb

  network {
    type               = "org"
    name               = var.network
    ip_allocation_mode = "POOL"
    is_primary         = true
  }

  # Guest customisation gives the system its host name and address.
  customization {
    enabled    = true
    initscript = var.ssh_public_key == null ? null : <<-SCRIPT
      #!/bin/sh
      [ "$1" = postcustomization ] || exit 0
      umask 077
      mkdir -p /root/.ssh
      echo '${trimspace(var.ssh_public_key)}' >>/root/.ssh/authorized_keys
    SCRIPT
  }
}

# No sleep and no depends_on: a machine's disks are attached in (bus, unit) order, however they are declared.
resource "vcd_vm_internal_disk" "this" {
  for_each = var.disks

  vapp_name       = vcd_vm.this.vapp_name
  vm_name         = vcd_vm.this.name
  bus_type        = "paravirtual"
  bus_number      = 0
  unit_number     = each.value.unit
  size_in_mb      = each.value.size_mb
  storage_profile = var.storage_profile
}

output "name" {
  value = vcd_vm.this.name
}

output "address" {
  value = vcd_vm.this.network[0].ip
}

variable "name" {
  type = string
}

variable "size" {
  type = object({ cpus = number, memory_mb = number })
}

variable "disks" {
  type = map(object({ unit = number, size_mb = number }))
}

variable "template_id" {
  type = string
}

variable "network" {
  type = string
}

variable "storage_profile" {
  type = string
}

variable "ssh_public_key" {
  type = string
}

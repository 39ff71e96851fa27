# The defaults of the first four suit the lab. Set them for a real Cloud Director.

variable "catalog" {
  description = "The catalog that holds the template."
  type        = string
  default     = "lab"
}

variable "template" {
  description = "A Linux template with VMware Tools, sshd, Python and one paravirtual disk."
  type        = string
  default     = "debian"
}

variable "network" {
  description = "An organisation network with a pool of static addresses."
  type        = string
  default     = "lab"
}

variable "storage_profile" {
  description = "The storage profile of the added disks."
  type        = string
  default     = "VC7-SSD"
}

variable "ssh_public_key" {
  description = "A key to authorise for root. Leave it unset when the template has one."
  type        = string
  default     = null

  validation {
    condition     = var.ssh_public_key == null || can(regex("^[\\w@.-]+ [A-Za-z0-9+/=]+( [^'\\n]*)?\\n?$", var.ssh_public_key))
    error_message = "Give one line from a .pub file."
  }
}

variable "name" {
  description = "The start of every machine's name."
  type        = string
  default     = "demo"
}

variable "control_planes" {
  type    = number
  default = 1
}

variable "workers" {
  type    = number
  default = 2
}

variable "control_plane_size" {
  type    = object({ cpus = number, memory_mb = number })
  default = { cpus = 2, memory_mb = 4096 }
}

variable "worker_size" {
  type    = object({ cpus = number, memory_mb = number })
  default = { cpus = 2, memory_mb = 4096 }
}

variable "disks" {
  description = "The disks added to each machine. settings.yml says what each unit is used for."
  type        = map(object({ unit = number, size_mb = number }))
  default = {
    swap = { unit = 1, size_mb = 1024 }
    app  = { unit = 2, size_mb = 4096 }
    db   = { unit = 3, size_mb = 8192 }
  }
}

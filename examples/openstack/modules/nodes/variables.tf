variable "name" {
  type = string
}

variable "instances" {
  type = number
}

variable "volume_gb" {
  type = number
}

variable "flavor" {
  type = string
}

variable "image" {
  type = string
}

variable "key_pair" {
  type = string
}

variable "network" {
  type = object({ network_id = string, subnet_id = string, security_group_id = string, floating_pool = string })
}

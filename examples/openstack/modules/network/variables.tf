variable "name" {
  type = string
}

variable "cidr" {
  type = string
}

variable "dns_servers" {
  type = list(string)
}

variable "external_network" {
  type = string
}

variable "admin_cidr" {
  type = string
}

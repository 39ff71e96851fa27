# The defaults of the first five suit the lab. Set them for a real cloud.

variable "external_network" {
  description = "The network that floating addresses come from."
  type        = string
  default     = "public"
}

variable "image" {
  description = "A Debian or Ubuntu cloud image. settings.yml names its user."
  type        = string
  default     = "debian-12"
}

variable "flavor" {
  description = "A flavor with at least 2 CPUs and 2 GB of memory."
  type        = string
  default     = "m1.medium"
}

variable "admin_cidr" {
  description = "The network from which SSH and the Kubernetes API may be reached."
  type        = string
  default     = "203.0.113.0/24"
}

variable "ssh_public_key" {
  description = "A key to authorise for the image's user. Leave it unset only when the image has one."
  type        = string
  default     = null
}

variable "name" {
  description = "The start of every name."
  type        = string
  default     = "demo"
}

variable "cidr" {
  description = "The machines' own network."
  type        = string
  default     = "10.40.0.0/24"
}

variable "dns_servers" {
  description = "The machines' resolvers, if the cloud gives them none."
  type        = list(string)
  default     = []
}

variable "workers" {
  type    = number
  default = 2
}

variable "volume_gb" {
  description = "The size of each machine's data volume."
  type        = object({ control_plane = number, workers = number, registry = number, nfs = number })
  default     = { control_plane = 1, workers = 1, registry = 20, nfs = 20 }
}

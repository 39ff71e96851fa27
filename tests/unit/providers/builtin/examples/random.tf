resource "random_id" "a" {
  byte_length = 8
  prefix      = "web-"
  keepers     = { ami = "1" }
}

resource "random_bytes" "a" { length = 16 }
resource "random_pet" "a" { prefix = "Db" }
resource "random_uuid" "a" {}
resource "random_uuid4" "a" {}
resource "random_uuid7" "a" {}

resource "random_string" "a" {
  length  = 12
  numeric = false
}

resource "random_password" "a" {
  length           = 80
  min_upper        = 2
  override_special = "é!"
}

resource "random_integer" "seeded" {
  for_each = { small = 9, power = 1020, awkward = 1500000000, large = 9000000000000000 }
  min      = -3
  max      = each.value
  seed     = "씨 ${each.key}"
}

resource "random_shuffle" "seeded" {
  input        = ["a", "b", "c", "d", "e"]
  result_count = 700
  seed         = "seven"
}

output "same" {
  value = [random_integer.seeded, random_shuffle.seeded]
}

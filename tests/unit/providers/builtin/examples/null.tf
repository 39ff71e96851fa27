resource "null_resource" "bare" {}

resource "null_resource" "triggered" {
  triggers = { a = "1", b = null }
}

data "null_data_source" "a" {
  inputs = { number = 1 }
}

output "same" {
  value = [data.null_data_source.a.outputs, data.null_data_source.a.has_computed_default]
}

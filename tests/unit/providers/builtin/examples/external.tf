data "external" "echo" {
  program = ["cat", "", null]
  query   = { text = "<두> \"x\"", number = 1.50, absent = null }
}

data "external" "bytes" {
  program = ["sh", "-c", "printf '{\"sum\": \"%s\", \"none\": null}' \"$(cksum)\""]
  query   = { b = "<&>", a = "é" }
}

output "same" {
  value = [data.external.echo, data.external.bytes]
}

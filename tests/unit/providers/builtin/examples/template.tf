data "template_file" "a" {
  template = "$${upper(name)}:$${port + 1}%%{for part in split(\",\", list)} <$${part}>%%{endfor}"
  vars     = { name = "db", port = 5432, list = "a,b" }
}

data "template_cloudinit_config" "a" {
  part {
    content  = data.template_file.a.rendered
    filename = "a.txt"
  }
}

output "same" {
  value = [data.template_file.a.id, data.template_file.a.rendered, data.template_cloudinit_config.a.rendered]
}

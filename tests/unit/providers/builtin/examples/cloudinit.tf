data "cloudinit_config" "a" {
  for_each      = { plain = [false, false], encoded = [false, true], packed = [null, null] }
  gzip          = each.value[0]
  base64_encode = each.value[1]
  boundary      = each.key == "plain" ? "//" : null

  part {
    content      = "#cloud-config\n${yamlencode({ packages = [for n in range(200) : "패키지-${n * n}"] })}"
    content_type = "text/cloud-config"
    filename     = "init.cfg"
    merge_type   = "list(append)+dict(recurse_array)"
  }

  part {
    content = ""
  }
}

resource "cloudinit_config" "a" {
  part {
    content = "#!/bin/sh\necho stored\n"
  }
}

output "same" {
  value = [data.cloudinit_config.a, cloudinit_config.a]
}

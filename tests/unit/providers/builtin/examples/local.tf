resource "local_file" "text" {
  filename        = "out/deep/a b.txt"
  content         = "héllo\r\n"
  file_permission = "0640"
}

resource "local_file" "binary" {
  filename       = "out/binary"
  content_base64 = "AP8="
}

resource "local_sensitive_file" "copy" {
  filename = "secret/copy"
  source   = local_file.text.filename
}

data "local_file" "a" {
  filename = local_sensitive_file.copy.filename
}

data "local_sensitive_file" "a" {
  filename = local_file.text.filename
}

data "local_command" "a" {
  command                  = "sh"
  arguments                = ["-c", "cat; stat -c ' %a' . copy ../out/deep/*; exit 3", null]
  stdin                    = "in"
  working_directory        = "secret"
  allow_non_zero_exit_code = true
  depends_on               = [local_sensitive_file.copy]
}

output "same" {
  value     = [local_file.text, local_file.binary, local_sensitive_file.copy, data.local_file.a, data.local_command.a]
  sensitive = true
}

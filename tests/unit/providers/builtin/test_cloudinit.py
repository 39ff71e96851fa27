import gzip
from base64 import b64decode
from email import message_from_bytes


def test_the_default_is_a_gzipped_mime_message(folder):
    folder.write("""
        data "cloudinit_config" "a" {
          part {
            content      = "#cloud-config\\n"
            content_type = "text/cloud-config"
            filename     = "a b.cfg"
          }
          part { content = "echo" }
        }
        output "a" { value = data.cloudinit_config.a.rendered }""").apply()
    parts = message_from_bytes(gzip.decompress(b64decode(folder.outputs["a"]))).get_payload()
    assert [(part.get_content_type(), part.get_filename(), part.get_payload()) for part in parts] == [
        ("text/cloud-config", "a b.cfg", "#cloud-config\n"),
        ("text/plain", None, "echo"),
    ]

resource "tls_private_key" "a" {
  for_each    = { rsa = ["RSA", null], p224 = ["ECDSA", null], p521 = ["ECDSA", "P521"], ed = ["ED25519", null] }
  algorithm   = each.value[0]
  ecdsa_curve = each.value[1]
}

resource "tls_self_signed_cert" "authority" {
  for_each              = tls_private_key.a
  private_key_pem       = each.value.private_key_pem
  validity_period_hours = 876000
  early_renewal_hours   = 1
  is_ca_certificate     = true
  set_authority_key_id  = true
  max_path_length       = lookup({ rsa = 2, p224 = 1, p521 = -1 }, each.key, null)
  allowed_uses          = ["cert_signing", "crl_signing", "key_agreement", "decipher_only"]

  subject {
    common_name    = "#Root, ${each.key} "
    country        = "Россия"
    email_address  = "root@example.com"
    organization   = "A & B"
    postal_code    = "123"
    serial_number  = "7"
    street_address = ["Road 1", "Flat 22"]
  }
}

resource "tls_self_signed_cert" "nameless" {
  private_key_pem       = tls_private_key.a["ed"].private_key_pem
  validity_period_hours = 2
  allowed_uses          = []
  dns_names             = ["a.example"]
}

resource "tls_cert_request" "a" {
  private_key_pem = tls_private_key.a["rsa"].private_key_pem_pkcs8
  dns_names       = ["*.a.example", "b.example"]
  ip_addresses    = ["127.0.0.1", "::1"]
  uris            = ["spiffe://example/node"]

  subject {
    common_name   = "system:node:a"
    email_address = "node@example.com"
    organization  = "system:nodes"
  }
}

resource "tls_locally_signed_cert" "a" {
  for_each              = tls_private_key.a
  cert_request_pem      = tls_cert_request.a.cert_request_pem
  ca_private_key_pem    = each.value.private_key_pem
  ca_cert_pem           = tls_self_signed_cert.authority[each.key].cert_pem
  validity_period_hours = 24
  set_subject_key_id    = true
  allowed_uses          = ["server_auth", "key_encipherment", "digital_signature", "client_auth"]
}

data "tls_public_key" "pem" {
  for_each        = tls_private_key.a
  private_key_pem = each.value.private_key_pem
}

data "tls_public_key" "openssh" {
  private_key_openssh = tls_private_key.a["ed"].private_key_openssh
}

data "tls_certificate" "a" {
  for_each = merge(
    { for name, _ in tls_private_key.a : "authority ${name}" => tls_self_signed_cert.authority[name] },
    { for name, _ in tls_private_key.a : "signed ${name}" => tls_locally_signed_cert.a[name] },
  )
  content = each.value.cert_pem
}

output "same" {
  value = {
    for name, found in data.tls_certificate.a : name => {
      for fact in ["subject", "issuer", "is_ca", "max_path_length", "signature_algorithm", "public_key_algorithm"] :
      fact => found.certificates[0][fact]
    }
  }
}

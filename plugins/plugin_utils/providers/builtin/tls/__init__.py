"""hashicorp/tls."""

from __future__ import annotations

from ....lang.types import BOOL
from ....lang.values import Object
from ...interface import Provider, Surroundings
from ...native import blocks, body, optional, to_record
from .certificates import CertRequest, LocallySignedCert, SelfSignedCert
from .inspection import CertificateFacts
from .keys import PrivateKeyResource, PublicKeyFacts


class TlsProvider(Provider):
    version = "4.3.0"
    schema = body(
        proxy=blocks(
            body(
                url=optional(),
                username=optional(),
                password=optional(sensitive=True),
                from_env=optional(BOOL),
            ),
            max_items=1,
        )
    )

    def __init__(self, surroundings: Surroundings) -> None:
        super().__init__(surroundings)
        self._certificate = CertificateFacts(surroundings)
        self.resources = {
            "tls_cert_request": CertRequest(),
            "tls_locally_signed_cert": LocallySignedCert(),
            "tls_private_key": PrivateKeyResource(),
            "tls_self_signed_cert": SelfSignedCert(),
        }
        self.data_sources = {"tls_certificate": self._certificate, "tls_public_key": PublicKeyFacts()}

    def configure(self, config: Object) -> None:
        for proxy in to_record(config, unknowns=False)["proxy"] or ():
            self._certificate.use_proxy(proxy)

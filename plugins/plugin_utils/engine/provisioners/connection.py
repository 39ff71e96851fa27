"""The `connection` block."""

from __future__ import annotations

from ...lang.types import BOOL, NUMBER
from ...providers.native import between, body, optional, required

_PORT = optional(NUMBER, check=between(0, 65535))

CONNECTION = body(
    type=optional(),
    host=required(),
    port=_PORT,
    user=optional(),
    password=optional(),
    timeout=optional(),
    script_path=optional(),
    target_platform=optional(),
    private_key=optional(),
    certificate=optional(),
    host_key=optional(),
    agent=optional(BOOL),
    agent_identity=optional(),
    bastion_host=optional(),
    bastion_port=_PORT,
    bastion_user=optional(),
    bastion_password=optional(),
    bastion_private_key=optional(),
    bastion_certificate=optional(),
    bastion_host_key=optional(),
    proxy_scheme=optional(),
    proxy_host=optional(),
    proxy_port=_PORT,
    proxy_user_name=optional(),
    proxy_user_password=optional(),
    # WinRM's. Terraform lets them pass unread when the type is ssh.
    https=optional(BOOL),
    insecure=optional(BOOL),
    use_ntlm=optional(BOOL),
    cacert=optional(),
)

"""The s3 backend's settings."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from ....lang.diagnostics import error
from ..settings import Setting, Settings, invalid, resolve, shown_url

_ROLE = {
    "role_arn": Setting(required=True),
    **dict.fromkeys(("duration", "external_id", "policy", "session_name", "source_identity"), Setting()),
    **dict.fromkeys(("policy_arns", "transitive_tag_keys"), Setting(list)),
    "tags": Setting(dict),
}
_SETTINGS = {
    "bucket": Setting(required=True),
    "key": Setting(required=True),
    "region": Setting(str, ("AWS_REGION", "AWS_DEFAULT_REGION"), required=True),
    "workspace_key_prefix": Setting(default="env:"),
    "use_lockfile": Setting(bool, default=True),
    # IAM and DynamoDB are never called, wherever they are.
    "endpoints": Setting(dict.fromkeys(("s3", "sts", "iam", "dynamodb"), Setting()), default={}),
    "endpoint": Setting(str, ("AWS_ENDPOINT_URL_S3", "AWS_S3_ENDPOINT", "AWS_ENDPOINT_URL")),
    "sts_endpoint": Setting(str, ("AWS_ENDPOINT_URL_STS", "AWS_STS_ENDPOINT", "AWS_ENDPOINT_URL")),
    **dict.fromkeys(("use_path_style", "force_path_style", "insecure", "encrypt"), Setting(bool)),
    "use_fips_endpoint": Setting(bool, ("AWS_USE_FIPS_ENDPOINT",), False),
    "use_dualstack_endpoint": Setting(bool, ("AWS_USE_DUALSTACK_ENDPOINT",), False),
    "custom_ca_bundle": Setting(str, ("AWS_CA_BUNDLE", "SSL_CERT_FILE")),
    **dict.fromkeys(("http_proxy", "https_proxy", "no_proxy"), Setting()),
    "max_retries": Setting(int, default=5),
    "retry_mode": Setting(str, ("AWS_RETRY_MODE",), "standard"),
    **dict.fromkeys(("access_key", "secret_key", "token", "profile", "shared_credentials_file"), Setting()),
    "shared_credentials_files": Setting(list, ("AWS_SHARED_CREDENTIALS_FILE",)),
    "shared_config_files": Setting(list, ("AWS_CONFIG_FILE", "AWS_SHARED_CONFIG_FILE")),
    "assume_role": Setting(_ROLE),
    "skip_metadata_api_check": Setting(bool, ("AWS_EC2_METADATA_DISABLED",)),
    **dict.fromkeys(("acl", "kms_key_id"), Setting()),
    "sse_customer_key": Setting(str, ("AWS_SSE_CUSTOMER_KEY",)),
    # What these turn off is never done.
    **dict.fromkeys(("skip_credentials_validation", "skip_region_validation"), Setting(bool)),
    **dict.fromkeys(("skip_requesting_account_id", "skip_s3_checksum"), Setting(bool)),
}
_SECONDS = {"h": 3600, "m": 60, "s": 1}


def read_settings(given: Settings, environment: Mapping[str, str]) -> Settings:
    """Checked, and with the older spellings folded into one."""
    if given.get("dynamodb_table"):
        raise error(
            "Unsupported argument",
            "Locks in DynamoDB are not supported, so Terraform would not be kept out. Replace "
            '"dynamodb_table" with use_lockfile = true, for everyone who uses this state.',
        )
    settings = resolve("s3", _SETTINGS, given, environment)
    for name in ("key", "workspace_key_prefix"):
        if settings[name].startswith("/") or settings[name].endswith("/") or "//" in settings[name]:
            raise invalid(name, 'must not begin or end with "/", or hold "//"')
    for service, name in (("s3", "endpoint"), ("sts", "sts_endpoint")):
        address = settings["endpoints"][service] or settings[name]
        settings[name] = address and (address if "://" in address else f"https://{address}")
        if address and shown_url(name, settings[name]) != settings[name]:
            raise invalid(name, "must hold no user, password or query")
    if settings["use_path_style"] is None:
        settings["use_path_style"] = settings["force_path_style"]
    if settings["shared_credentials_file"]:
        settings["shared_credentials_files"] = [settings["shared_credentials_file"]]
    for name in ("shared_credentials_files", "shared_config_files"):
        if len(settings[name] or ()) > 1:
            raise invalid(name, "can name only one file")
    if bool(settings["access_key"]) != bool(settings["secret_key"]):
        raise invalid("access_key", 'and "secret_key" must be given together')
    if settings["retry_mode"] not in ("standard", "adaptive"):
        raise invalid("retry_mode", "must be standard or adaptive")
    _check_encryption(settings)
    if (role := settings["assume_role"]) and role["duration"]:
        role["duration"] = _seconds(role["duration"])
    return settings


def _check_encryption(settings: dict[str, Any]) -> None:
    keys = [name for name in ("kms_key_id", "sse_customer_key") if settings[name]]
    if len(keys) == 2:
        raise invalid("kms_key_id", 'and "sse_customer_key" cannot both be given')
    if keys and not settings["encrypt"]:
        raise invalid(keys[0], "has no effect without encrypt = true")
    if settings["sse_customer_key"] and not re.fullmatch("[A-Za-z0-9+/]{43}=", settings["sse_customer_key"]):
        raise invalid("sse_customer_key", "must be 256 bits in base64")


def _seconds(duration: str) -> int:
    if not re.fullmatch(r"(\d+[hms])+", duration):
        raise invalid("assume_role.duration", "must be a duration such as 1h or 15m")
    return sum(int(amount) * _SECONDS[unit] for amount, unit in re.findall(r"(\d+)([hms])", duration))

"""An S3 client that takes everything from the settings and the task's environment, not the process's."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import boto3.session
import botocore.session
import urllib3
from botocore import credentials as sources
from botocore.config import Config
from botocore.configprovider import BOTOCORE_DEFAUT_SESSION_VARIABLES
from botocore.exceptions import NoCredentialsError
from botocore.utils import InstanceMetadataFetcher
from urllib3.util import parse_url

from ....proxies import proxy_from
from ..settings import Settings

_WITHOUT_VARIABLES = {
    name: (key, None, *rest) for name, (key, _, *rest) in BOTOCORE_DEFAUT_SESSION_VARIABLES.items()
}
_ADDRESSING = {True: "path", False: "virtual", None: "auto"}
CONNECTIONS = 16


def make_client(settings: Settings, folder: Path, environment: Mapping[str, str]) -> Any:
    return _Session(settings, folder, environment).client("s3")


class _Session:
    def __init__(self, settings: Settings, folder: Path, environment: Mapping[str, str]) -> None:
        self._settings = settings
        self._folder = folder
        self._environment = environment
        self._profile = settings["profile"] or environment.get("AWS_PROFILE")
        self._core = core = botocore.session.Session(_WITHOUT_VARIABLES, profile=self._profile or None)
        for name in ("credentials", "config"):
            given = settings[f"shared_{name}_files"] or [f"~/.aws/{name}"]
            core.set_config_variable(f"{name}_file", self._path(given[0]))
        self._session = boto3.session.Session(botocore_session=core, region_name=settings["region"])
        resolver = sources.CredentialResolver(self._sources())
        if settings["assume_role"]:
            assumed = self._assume(settings["assume_role"], resolver.load_credentials())
            resolver = sources.CredentialResolver([_Fixed(assumed)])
        core.register_component("credential_provider", resolver)

    def _path(self, name: str) -> str:
        if not name.startswith("~/"):
            return str(self._folder / name)
        home = self._environment.get("HOME")
        return str(Path(home, name[2:])) if home else os.devnull

    def client(self, service: str, config: Any = None, **credentials: Any) -> Any:
        settings = self._settings
        endpoint = settings["endpoint" if service == "s3" else "sts_endpoint"]
        url = parse_url(endpoint or f"https://{service}.{settings['region']}.amazonaws.com")
        proxies = {
            name.upper(): settings[name]
            for name in ("http_proxy", "https_proxy", "no_proxy")
            if settings[name]
        }
        proxy = proxy_from({**self._environment, **proxies}, url)
        own = Config(
            connect_timeout=10,
            read_timeout=30,
            max_pool_connections=CONNECTIONS,
            retries={"mode": settings["retry_mode"], "max_attempts": settings["max_retries"]},
            proxies={url.scheme: proxy} if proxy else {},
            s3={"addressing_style": _ADDRESSING[settings["use_path_style"]]},
            use_fips_endpoint=settings["use_fips_endpoint"],
            use_dualstack_endpoint=settings["use_dualstack_endpoint"],
            ignore_configured_endpoint_urls=True,
            # Ceph and older MinIO refuse the newer checksums. Every write carries Content-MD5.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        if settings["insecure"]:
            urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)
        bundle = settings["custom_ca_bundle"] and self._path(settings["custom_ca_bundle"])
        return self._session.client(
            service,
            endpoint_url=endpoint or None,
            verify=False if settings["insecure"] else bundle or True,
            config=own.merge(config) if config else own,
            **credentials,
        )

    def _sources(self) -> list[Any]:
        """In the order of AWS's own tools."""
        settings, environment, core = self._settings, self._environment, self._core
        if settings["access_key"]:
            return [
                _Fixed(sources.Credentials(settings["access_key"], settings["secret_key"], settings["token"]))
            ]
        variables, machine = sources.EnvProvider(environment), [sources.ContainerProvider(environment)]
        if not settings["skip_metadata_api_check"]:
            fetcher = InstanceMetadataFetcher(env=dict(environment))
            machine.append(sources.InstanceMetadataProvider(fetcher))
        profile, files = self._profile or "default", sources.ProfileProviderBuilder(core)
        role = sources.AssumeRoleProvider(
            lambda: core.full_config,
            self.client,
            {},
            profile,
            # Nobody is there to type a code.
            prompter=lambda prompt: "",
            credential_sourcer=sources.CanonicalNameCredentialSourcer([variables, *machine]),
            profile_provider_builder=files,
        )
        first = [] if settings["profile"] else [variables, self._web_identity()]
        return [*first, role, *files.providers(profile, disable_env_vars=True), *machine]

    def _web_identity(self) -> Any:
        """How a pod on EKS gets its role."""
        names = ("web_identity_token_file", "role_arn", "role_session_name")
        given = {name: self._environment.get(f"AWS_{name.upper()}") for name in names}
        return sources.AssumeRoleWithWebIdentityProvider(
            lambda: {"profiles": {"": given}}, self.client, "", disable_env_vars=True
        )

    def _assume(self, role: Settings, source: Any) -> Any:
        if source is None:
            raise NoCredentialsError
        arguments = {
            "RoleSessionName": role["session_name"] or "groundwork",
            "DurationSeconds": role["duration"],
            "ExternalId": role["external_id"],
            "Policy": role["policy"],
            "PolicyArns": [{"arn": arn} for arn in role["policy_arns"] or ()],
            "SourceIdentity": role["source_identity"],
            "Tags": [{"Key": key, "Value": value} for key, value in (role["tags"] or {}).items()],
            "TransitiveTagKeys": role["transitive_tag_keys"],
        }
        given = {name: value for name, value in arguments.items() if value}
        fetcher = sources.AssumeRoleCredentialFetcher(self.client, source, role["role_arn"], given)
        return sources.DeferredRefreshableCredentials(fetcher.fetch_credentials, "assume-role")


class _Fixed(sources.CredentialProvider):  # type: ignore[misc]
    METHOD = "settings"

    def __init__(self, credentials: Any) -> None:
        super().__init__()
        self._credentials = credentials

    def load(self) -> Any:
        return self._credentials

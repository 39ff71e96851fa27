"""Works out whom to log in as, from the provider block, the task's variables and clouds.yaml.

openstacksdk is told which files to read and to leave the process's environment alone.
"""

from __future__ import annotations

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ....lang.diagnostics import error
from ...interface import Surroundings
from ...native import Record, is_known
from ..settings import from_variables, invalid

_SDK_NAMES = {"user_name": "username", "tenant_id": "project_id", "tenant_name": "project_name"}
_USER = ("username", "user_id", "user_domain_id", "user_domain_name")
_SCOPE = ("project_id", "project_name", "project_domain_id", "project_domain_name", "system_scope")
_DOMAIN = ("domain_id", "domain_name")
_CREDENTIAL = ("application_credential_id", "application_credential_name", "application_credential_secret")
# By the secret that selects it, in order of preference: keystoneauth's class, and what that takes.
_METHODS = {
    "application_credential_secret": ("V3ApplicationCredential", (*_CREDENTIAL, *_USER)),
    "password": ("Password", ("password", *_USER, *_SCOPE, *_DOMAIN)),
    "token": ("Token", ("token", *_SCOPE, *_DOMAIN)),
}


@dataclass(frozen=True, repr=False)
class Login:
    # The provider's arguments over the variables', without those that neither sets.
    arguments: Record
    # The cloud's settings as clouds.yaml spells them, with the credentials under "auth".
    settings: Record
    # keystoneauth's way of logging in with those.
    plugin: Any


def resolve(block: Record, surroundings: Surroundings) -> Login:
    if unknown := [name for name, value in block.items() if not is_known(value)]:
        raise invalid(f'"{unknown[0]}" is not known until apply, and the cloud must be asked now.')
    given = {name: value for name, value in block.items() if value not in (None, "")}
    arguments = from_variables(surroundings.environment) | given
    if find_spec("openstack") is None:
        advice = 'Install the extra "openstack": pip install "groundwork-infra[openstack]".'
        raise error("The OpenStack provider needs openstacksdk", advice)
    if "cloud" in arguments or "auth_url" not in arguments:
        return _from_file(given, arguments, surroundings)
    # openstacksdk's own part is slow to import, and is needed only for clouds.yaml.
    from keystoneauth1 import identity

    method, auth = _credentials(given, arguments)
    settings = {"auth": auth, "region_name": arguments.get("region"), "interface": "public"}
    return Login(arguments, settings, getattr(identity, method)(**auth))


def _from_file(given: Record, arguments: Record, surroundings: Surroundings) -> Login:
    from keystoneauth1.exceptions import ClientException
    from openstack.config import OpenStackConfig
    from openstack.exceptions import ConfigException

    try:
        files = OpenStackConfig(
            config_files=_find(surroundings, "clouds", "OS_CLIENT_CONFIG_FILE"),
            secure_files=_find(surroundings, "secure", "OS_CLIENT_SECURE_FILE"),
            vendor_files=_find(surroundings, "clouds-public", "OS_CLIENT_VENDOR_FILE"),
            load_envvars=False,
        )
        name = _cloud_name(arguments.get("cloud"), files.config_filename, files.get_cloud_names())
        additions = _additions(files.cloud_config["clouds"][name].get("auth") or {}, given, arguments)
        cloud = files.get_one(name, region_name=arguments.get("region", ""), auth=additions)
    except (ConfigException, ClientException) as problem:
        raise invalid(str(problem)) from None
    except (AttributeError, LookupError, TypeError, ValueError):
        # Their text may quote a secret.
        raise invalid("The settings of the cloud are incomplete or malformed.") from None
    return Login(arguments, cloud.config, cloud.get_auth())


def _find(surroundings: Surroundings, stem: str, variable: str) -> list[str]:
    environment = surroundings.environment
    if named := environment.get(variable):
        if not (surroundings.folder / named).is_file():
            raise invalid(f"{variable} names {named}, which is missing.")
        return [_checked(surroundings.folder / named)]
    home = environment.get("HOME")
    configuration = environment.get("XDG_CONFIG_HOME") or (home and f"{home}/.config")
    folders = [surroundings.folder, *([Path(configuration, "openstack")] if configuration else [])]
    paths = (
        folder / f"{stem}.{suffix}"
        for folder in (*folders, Path("/etc/openstack"))
        for suffix in ("yaml", "yml", "json")
    )
    return next(([_checked(path)] for path in paths if path.is_file()), [])


def _checked(path: Path) -> str:
    """openstacksdk skips a file that it cannot read, and logs the line at fault, which may be a password."""
    import yaml

    try:
        yaml.safe_load(path.read_bytes())
    except OSError as problem:
        raise invalid(f"{problem.strerror}: {path}.") from None
    except yaml.YAMLError as problem:
        mark = getattr(problem, "problem_mark", None)
        raise invalid(f"{path} is not valid YAML{f', at line {mark.line + 1}' if mark else ''}.") from None
    return str(path)


def _cloud_name(wanted: str | None, file: str | None, names: list[str]) -> str:
    if not file:
        if wanted:
            raise invalid(f'The cloud "{wanted}" is asked for, and there is no clouds.yaml.')
        raise invalid('Set "auth_url" or "cloud", or the variable OS_AUTH_URL or OS_CLOUD.')
    if wanted in names or (wanted is None and len(names) == 1):
        return wanted or names[0]
    problem = f'There is no cloud "{wanted}"' if wanted else 'Choose one with "cloud" or OS_CLOUD'
    raise invalid(f"{file} has the clouds {', '.join(sorted(names))}. {problem}.")


def _renamed(arguments: Record) -> Record:
    values = {_SDK_NAMES.get(name, name): value for name, value in arguments.items()}
    if values.pop("system_scope", False):
        values["system_scope"] = "all"
    return values


def _additions(stored: Record, given: Record, arguments: Record) -> Record:
    """The block overrules the file. Variables may be another cloud's, so they give only a missing secret."""
    known = {"auth_url", *(name for _, names in _METHODS.values() for name in names)}
    additions = {name: value for name, value in _renamed(given).items() if name in known}
    if not _METHODS.keys() & (stored.keys() | additions.keys()):
        secret = "application_credential_secret" if stored.keys() & set(_CREDENTIAL) else "password"
        if secret in arguments:
            additions[secret] = arguments[secret]
    return additions


def _credentials(given: Record, arguments: Record) -> tuple[str, Record]:
    values = _renamed(arguments)
    secret = next((name for source in (given, arguments) for name in _METHODS if name in source), None)
    if secret is None:
        raise invalid('Set "password", "token" or "application_credential_secret", or its OS_ variable.')
    # A project that the block names must not lose to an id left in the shell.
    if "tenant_name" in given and "tenant_id" not in given:
        values.pop("project_id", None)
    domain = {part: values[f"domain_{part}"] for part in ("id", "name") if f"domain_{part}" in values}
    for owner, name in (("user", "username"), ("project", "project_name")):
        if name in values and not values.keys() & {f"{owner}_domain_id", f"{owner}_domain_name"}:
            fallback = domain or {"id": values.get("default_domain", "default")}
            values |= {f"{owner}_domain_{part}": value for part, value in fallback.items()}
    method, names = _METHODS[secret]
    who = {"password": {"username", "user_id"}, "token": {"token"}}.get(
        secret, {_CREDENTIAL[0], "username", "user_id"}
    )
    if not values.keys() & who:
        raise invalid(f'"{secret}" is set, and nothing says whose it is.')
    scoped = values.keys() & {"project_id", "project_name", "system_scope"}
    auth = {name: values[name] for name in names if name in values and not (scoped and name in _DOMAIN)}
    return method, {"auth_url": values["auth_url"], **auth}

"""Identity: tokens, the catalog and application credentials."""

import secrets
import uuid
from datetime import timedelta

from ..messages import Response, Routes
from . import checks
from .call import UNAUTHORIZED, Call, checked
from .cloud import Cloud
from .errors import ApiError, reply
from .model import REGION, Account, Item, Token, fine_stamp, now, parse_time

routes = Routes()

_DOMAIN = {"id": "default", "name": "Default"}
_CATALOG = {
    "keystone": ("identity", "/identity/v3"),
    "nova": ("compute", "/compute/v2.1"),
    "neutron": ("network", "/network"),
    "glance": ("image", "/image"),
    "cinder": ("volumev3", "/volume/v3/{project}"),
}
_CREDENTIAL = "application_credential"
_CREDENTIAL_FIELDS = {
    "name": checks.text(1),
    "description": checks.nullable(checks.text(0, 65535)),
    "secret": checks.nullable(checks.string),
    "expires_at": checks.nullable(lambda value: parse_time(checks.string(value))),
    "unrestricted": checks.boolean,
    "roles": checks.list_of(checks.record({"id": checks.string, "name": checks.string})),
    "access_rules": checks.list_of(
        checks.record(dict.fromkeys(("id", "path", "method", "service"), checks.string))
    ),
}


def valid_token(cloud: Cloud, text: str) -> Token | None:
    token = cloud.tokens.get(text)
    if token and token.credential and token.credential["id"] not in cloud.items[_CREDENTIAL]:
        return None
    return token if token and token.expires > now() else None


@routes.on("POST", "/auth/tokens")
def log_in(call: Call) -> Response:
    cloud = call.cloud
    auth = call.body("auth", {"identity": checks.mapping, "scope": checks.anything}, ["identity"])
    methods = checked("methods", checks.list_of(checks.string), auth["identity"].get("methods"))
    if len(methods) != 1 or methods[0] not in ("password", "token", _CREDENTIAL):
        raise ApiError(401, "Attempted to authenticate with an unsupported method.")
    method, scope, credential = methods[0], auth.get("scope", "unscoped"), None
    proof = _member(auth["identity"], method)
    if method == "password":
        account = _user(cloud, _member(proof, "user"))
        _require_secret(proof["user"].get("password"), cloud.password)
    elif method == "token":
        if (earlier := valid_token(cloud, str(proof.get("id")))) is None:
            raise ApiError(404, "Could not recognize Fernet token")
        account, credential = earlier.account, earlier.credential
    else:
        if scope != "unscoped":
            raise ApiError(401, "Application credentials cannot request a scope.")
        account, credential = _credential_holder(cloud, proof)
    if scope != "unscoped":
        project = checked("scope", checks.mapping, scope).get("project")
        if project is None or not _is_named(_member(scope, "project"), account.project_id, account.name):
            raise ApiError(401, UNAUTHORIZED)
    expires = now() + timedelta(seconds=cloud.token_seconds)
    token = Token(account, scope != "unscoped" or credential is not None, method, credential, now(), expires)
    cloud.tokens[text := f"gAAAAA{secrets.token_urlsafe(48)}"] = token
    return _show_token(cloud, 201, text)


@routes.on("GET", "/auth/tokens")
def validate(call: Call) -> Response:
    return _show_token(call.cloud, 200, _subject(call))


@routes.on("DELETE", "/auth/tokens")
def revoke(call: Call) -> Response:
    del call.cloud.tokens[_subject(call)]
    return reply(204)


@routes.on("GET", "/auth/catalog")
def catalog(call: Call) -> Response:
    return reply(200, {"catalog": _catalog(call.cloud, call.account)})


@routes.on("POST", "/users/{}/application_credentials")
def create_credential(call: Call, user_id: str) -> Response:
    _require_manager(call, user_id)
    fields = call.body(_CREDENTIAL, _CREDENTIAL_FIELDS, ["name"])
    if call.cloud.where(_CREDENTIAL, user_id=user_id, name=fields["name"]):
        duplicate = f"Duplicate entry found with name {fields['name']}."
        raise ApiError(409, f"Conflict occurred attempting to store application_credential - {duplicate}")
    expires = fields.get("expires_at")
    if expires and expires <= now():
        raise ApiError(400, "The 'expires_at' must not be before now.")
    held = _roles(call.account)
    roles = [
        next((role for role in held if asked.items() <= role.items()), None)
        for asked in fields.get("roles", [])
    ]
    if None in roles:
        raise ApiError(404, "Could not find role among those that the user has on the project.")
    credential = {
        "description": None,
        "unrestricted": None,
        **fields,
        "id": uuid.uuid4().hex,
        "user_id": user_id,
        "project_id": call.account.project_id,
        "expires_at": expires and fine_stamp(expires),
        "roles": roles or held,
        "secret": fields.get("secret") or secrets.token_urlsafe(64),
    }
    for rule in fields.get("access_rules", []):
        rule.setdefault("id", uuid.uuid4().hex)
        call.cloud.add("access_rule", rule)
    return reply(201, {_CREDENTIAL: call.cloud.add(_CREDENTIAL, credential)})


@routes.on("GET", "/users/{}/application_credentials")
def list_credentials(call: Call, user_id: str) -> Response:
    _require_self(call, user_id)
    named = {"name": call.query["name"]} if "name" in call.query else {}
    found = [_without_secret(item) for item in call.cloud.where(_CREDENTIAL, user_id=user_id, **named)]
    return reply(200, {"application_credentials": found, "links": {"next": None, "previous": None}})


@routes.on("GET", "/users/{}/application_credentials/{}")
def show_credential(call: Call, user_id: str, credential_id: str) -> Response:
    return reply(200, {_CREDENTIAL: _without_secret(_credential(call, user_id, credential_id))})


@routes.on("DELETE", "/users/{}/application_credentials/{}")
def delete_credential(call: Call, user_id: str, credential_id: str) -> Response:
    _require_manager(call, user_id)
    del call.cloud.items[_CREDENTIAL][_credential(call, user_id, credential_id)["id"]]
    return reply(204)


@routes.on("DELETE", "/users/{}/access_rules/{}")
def delete_access_rule(call: Call, user_id: str, rule_id: str) -> Response:
    _require_self(call, user_id)
    if (rule := call.cloud.items["access_rule"].get(rule_id)) is None:
        raise ApiError(404, f"Could not find Access Rule: {rule_id}.")
    if any(rule in credential.get("access_rules", []) for credential in call.cloud.where(_CREDENTIAL)):
        raise ApiError(403, "May not delete access rule in use")
    del call.cloud.items["access_rule"][rule_id]
    return reply(204)


def _member(document: Item, name: str) -> Item:
    if not isinstance(member := document.get(name), dict):
        raise ApiError(400, f"Expecting to find {name} in the request.")
    return member


def _is_named(reference: Item, known_id: str, name: str) -> bool:
    """A user or a project is given by its ID, or by its name and domain."""
    if "id" in reference:
        return bool(reference["id"] == known_id)
    domain = _member(reference, "domain")
    in_domain = domain["id"] == "default" if "id" in domain else str(domain.get("name")).lower() == "default"
    return in_domain and reference.get("name") == name


def _user(cloud: Cloud, reference: Item) -> Account:
    for account in (cloud.demo, cloud.admin):
        if _is_named(reference, account.user_id, account.name):
            return account
    raise ApiError(401, UNAUTHORIZED)


def _require_secret(given: object, known: str) -> None:
    if not secrets.compare_digest(ascii(given), ascii(known)):
        raise ApiError(401, UNAUTHORIZED)


def _credential_holder(cloud: Cloud, proof: Item) -> tuple[Account, Item]:
    if "id" in proof:
        found = cloud.where(_CREDENTIAL, id=proof["id"])
    else:
        user_id = _user(cloud, _member(proof, "user")).user_id
        found = cloud.where(_CREDENTIAL, user_id=user_id, name=proof.get("name"))
    if not found:
        raise ApiError(404, f"Could not find Application Credential: {proof.get('id') or proof.get('name')}.")
    credential = found[0]
    _require_secret(proof.get("secret"), credential["secret"])
    if credential["expires_at"] and parse_time(credential["expires_at"]) <= now():
        raise ApiError(401, UNAUTHORIZED)
    return _user(cloud, {"id": credential["user_id"]}), credential


def _subject(call: Call) -> str:
    account, text = call.account, call.request.headers.get("x-subject-token", "")
    token = valid_token(call.cloud, text)
    if token is None or not account.owns(token.account.project_id):
        raise ApiError(404, "Could not recognize Fernet token")
    return text


def _show_token(cloud: Cloud, status: int, text: str) -> Response:
    token = cloud.tokens[text]
    account = token.account
    view: Item = {
        "methods": [token.method],
        "user": {"id": account.user_id, "name": account.name, "domain": _DOMAIN, "password_expires_at": None},
        "audit_ids": [_id_of(text)[:22]],
        "issued_at": f"{fine_stamp(token.issued)}Z",
        "expires_at": f"{fine_stamp(token.expires)}Z",
    }
    if token.scoped:
        view["project"] = {"id": account.project_id, "name": account.name, "domain": _DOMAIN}
        view["is_domain"] = False
        view["roles"] = token.credential["roles"] if token.credential else _roles(account)
        view["catalog"] = _catalog(cloud, account)
    response = reply(status, {"token": view})
    response.headers["X-Subject-Token"] = text
    return response


def _id_of(name: str) -> str:
    return uuid.uuid5(uuid.NAMESPACE_OID, name).hex


def _roles(account: Account) -> list[Item]:
    names = ["reader", "member", *(["admin"] if account.is_admin else [])]
    return [{"id": _id_of(name), "name": name} for name in names]


def _catalog(cloud: Cloud, account: Account) -> list[Item]:
    return [
        {
            "id": _id_of(name),
            "name": name,
            "type": kind,
            "endpoints": [
                {
                    "id": _id_of(name + interface),
                    "interface": interface,
                    "region": REGION,
                    "region_id": REGION,
                    "url": cloud.origin + path.format(project=account.project_id),
                }
                for interface in ("public", "internal")
            ],
        }
        for name, (kind, path) in _CATALOG.items()
    ]


def _require_self(call: Call, user_id: str) -> None:
    if user_id != call.account.user_id:
        raise ApiError(403, "You are not authorized to perform the requested action.")


def _require_manager(call: Call, user_id: str) -> None:
    _require_self(call, user_id)
    if call.token and call.token.credential and not call.token.credential["unrestricted"]:
        raise ApiError(
            403,
            "Using method 'application_credential' is not allowed for managing additional "
            "application credentials.",
        )


def _credential(call: Call, user_id: str, credential_id: str) -> Item:
    _require_self(call, user_id)
    if found := call.cloud.where(_CREDENTIAL, user_id=user_id, id=credential_id):
        return found[0]
    raise ApiError(404, f"Could not find Application Credential: {credential_id}.")


def _without_secret(credential: Item) -> Item:
    return {name: value for name, value in credential.items() if name != "secret"}

"""Key pairs, which belong to a user and are known by name."""

import base64
import hashlib

from ...messages import Response, Routes
from .. import checks
from ..call import Call
from ..errors import ApiError, reply
from ..model import Item, fine_stamp, new_id
from .common import require_quota

routes = Routes()

_IMPORT_ONLY = 92


def find(call: Call, name: str) -> Item | None:
    return next(iter(call.cloud.where("keypair", user_id=_user(call), name=name)), None)


@routes.on("POST", "/os-keypairs")
def create(call: Call) -> Response:
    modern = call.version >= _IMPORT_ONLY
    allowed = {
        "name": checks.text(1, 255, "[a-zA-Z0-9 _@.-]+" if modern else "[a-zA-Z0-9 _-]+"),
        "public_key": checks.text(0, 65535),
        **call.since(2, {"type": checks.one_of("ssh")}),
        **call.since(10, {"user_id": checks.string}),
    }
    fields = call.body("keypair", allowed, ["name", "public_key"] if modern else ["name"])
    user_id = _user(call, fields.get("user_id"))
    require_quota(call.cloud, "key_pairs", len(call.cloud.where("keypair", user_id=user_id)))
    generated = {} if "public_key" in fields else _generate()
    public_key = (fields | generated)["public_key"]
    pair = {"name": fields["name"], "public_key": public_key, "fingerprint": _fingerprint(public_key)}
    if call.cloud.where("keypair", user_id=user_id, name=fields["name"]):
        raise ApiError(409, f"Key pair '{fields['name']}' already exists.")
    stored = call.cloud.add(
        "keypair", {**pair, "id": new_id(), "user_id": user_id, "created_at": fine_stamp()}
    )
    return reply(
        201 if call.version >= 2 else 200,
        {"keypair": {**_view(call, stored), "user_id": user_id, **generated}},
    )


@routes.on("GET", "/os-keypairs")
def list_pairs(call: Call) -> Response:
    pairs = sorted(call.cloud.where("keypair", user_id=_user(call)), key=lambda pair: pair["name"])
    page, following = call.page(pairs, key="name") if call.version >= 35 else (pairs, None)
    entries = [{"keypair": _view(call, pair)} for pair in page]
    return reply(200, {"keypairs": entries, **call.next_links("keypairs", following)})


@routes.on("GET", "/os-keypairs/{}")
def show(call: Call, name: str) -> Response:
    pair = _existing(call, name)
    history = {"created_at": pair["created_at"], "updated_at": None, "deleted": False, "deleted_at": None}
    number = list(call.cloud.items["keypair"]).index(pair["id"]) + 1
    return reply(200, {"keypair": {**_view(call, pair), "id": number, "user_id": pair["user_id"], **history}})


@routes.on("DELETE", "/os-keypairs/{}")
def delete(call: Call, name: str) -> Response:
    del call.cloud.items["keypair"][_existing(call, name)["id"]]
    return reply(204 if call.version >= 2 else 202)


def _user(call: Call, given: str | None = None) -> str:
    user_id = given or call.since(10, call.query).get("user_id") or call.account.user_id
    if user_id != call.account.user_id:
        call.require_admin("os_compute_api:os-keypairs")
    return user_id


def _existing(call: Call, name: str) -> Item:
    if pair := find(call, name):
        return pair
    raise ApiError(404, f"Keypair {name} not found for user {_user(call)}")


def _view(call: Call, pair: Item) -> Item:
    return {name: pair[name] for name in ("name", "public_key", "fingerprint")} | call.since(
        2, {"type": "ssh"}
    )


def _fingerprint(public_key: str) -> str:
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.serialization import load_ssh_public_key

    try:
        load_ssh_public_key(public_key.encode())
        return hashlib.md5(base64.b64decode(public_key.split()[1]), usedforsecurity=False).digest().hex(":")
    except (ValueError, UnsupportedAlgorithm):
        raise ApiError(400, "Keypair data is invalid: failed to generate fingerprint") from None


def _generate() -> Item:
    from cryptography.hazmat.primitives import serialization as forms
    from cryptography.hazmat.primitives.asymmetric import rsa

    key = rsa.generate_private_key(65537, 2048)
    public = key.public_key().public_bytes(forms.Encoding.OpenSSH, forms.PublicFormat.OpenSSH)
    private = key.private_bytes(
        forms.Encoding.PEM, forms.PrivateFormat.TraditionalOpenSSL, forms.NoEncryption()
    )
    return {"public_key": f"{public.decode()} Generated-by-Nova", "private_key": private.decode()}

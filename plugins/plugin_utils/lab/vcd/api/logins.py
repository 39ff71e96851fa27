"""Versions, logging in and logging out."""

from base64 import b64decode
from urllib.parse import parse_qsl

from ...messages import Response, Routes
from ..errors import ApiError, unauthorized
from ..namespaces import media_type
from ..sessions import SYSTEM, Account, Session
from ..views.markup import document, leaves, link, link_to, tag
from .call import Call, json_response, parse_version

public = Routes()
routes = Routes()

_API_TOKENS_SINCE = (36, 1)


@public.on("GET", "/api/versions")
def list_versions(call: Call) -> Response:
    login = f"{call.cloud.origin}/cloudapi/1.0.0/sessions"
    newest = max(map(parse_version, call.versions))
    entries = (
        tag(
            "VersionInfo",
            leaves(Version=version, LoginUrl=login, ProviderLoginUrl=f"{login}/provider"),
            deprecated=parse_version(version)[0] < newest[0] - 1,
        )
        for version in call.versions
    )
    body = document(tag("SupportedVersions", *entries), "http://www.vmware.com/vcloud/versions")
    return Response(200, body, {"Content-Type": "text/xml"})


@public.on("POST", "/cloudapi/1.0.0/sessions")
def log_in_tenant(call: Call) -> Response:
    return _log_in(call, call.sessions.tenant)


@public.on("POST", "/cloudapi/1.0.0/sessions/provider")
def log_in_provider(call: Call) -> Response:
    return _log_in(call, call.sessions.administrator)


def _log_in(call: Call, account: Account) -> Response:
    call.version  # noqa: B018 - refuses a request that names none
    scheme, _, encoded = call.request.headers.get("authorization", "").partition(" ")
    try:
        login, _, password = b64decode(encoded if scheme.lower() == "basic" else "").decode().partition(":")
    except ValueError:
        raise unauthorized() from None
    call.sessions.check_password(account, login, password)
    session = call.sessions.open(account)
    response = _describe(call, session)
    response.headers["X-VMWARE-VCLOUD-ACCESS-TOKEN"] = session.token
    response.headers["X-VMWARE-VCLOUD-TOKEN-TYPE"] = "Bearer"
    return response


@public.on("POST", "/oauth/tenant/{}/token")
@public.on("POST", "/oauth/provider/token")
def redeem_api_token(call: Call, org: str = SYSTEM) -> Response:
    if max(map(parse_version, call.versions)) < _API_TOKENS_SINCE:
        raise ApiError("Resource not found.", 404)
    if call.content_type != "application/x-www-form-urlencoded":
        raise ApiError("The Content-Type must be application/x-www-form-urlencoded.", 415)
    form = dict(parse_qsl(call.request.body.decode(errors="replace")))
    if form.get("grant_type") != "refresh_token":
        return json_response({"error": "unsupported_grant_type"}, 400)
    granted = call.sessions.redeem(form.get("refresh_token", ""), org)
    if granted is None:
        raise unauthorized()
    session, successor = granted
    return json_response(
        {
            "access_token": session.token,
            "token_type": "Bearer",
            "expires_in": 86400,
            "refresh_token": successor,
        }
    )


@routes.on("GET", "/cloudapi/1.0.0/sessions/current")
def read_json_session(call: Call) -> Response:
    return _describe(call, call.session)


def _describe(call: Call, session: Session) -> Response:
    account = session.account
    return json_response(
        {
            "id": f"urn:vcloud:session:{session.id}",
            "user": {"name": account.user},
            "org": {"name": account.org, "id": None if account.is_system else call.cloud.org.urn},
            "sessionIdleTimeoutMinutes": int(call.sessions.idle_seconds // 60),
        }
    )


@routes.on("GET", "/api/session")
def read_session(call: Call) -> Response:
    api, account = f"{call.cloud.origin}/api", call.session.account
    body = tag(
        "Session",
        link("down", f"{api}/org/", "orgList"),
        link("remove", f"{api}/session"),
        link_to(call.cloud, "down", call.cloud.org),
        link("down", f"{api}/query", "query.queryList"),
        tag("AuthorizedLocations"),
        user=account.user,
        org=account.org,
        href=f"{api}/session",
        type=media_type("session"),
    )
    return call.xml(body, "session")


@routes.on("DELETE", "/api/session")
@routes.on("DELETE", "/cloudapi/1.0.0/sessions/current")
def log_out(call: Call) -> Response:
    call.sessions.close(call.session)
    return Response(204)

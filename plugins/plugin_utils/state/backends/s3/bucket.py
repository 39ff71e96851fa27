"""The few requests that the backend makes, with their failures in words that are safe to show."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from email.utils import parsedate_to_datetime
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError

from ..interface import BackendFailure
from ..settings import Settings, scrub
from .client import make_client

_SECRET_SETTINGS = ("access_key", "secret_key", "token", "sse_customer_key")
_SECRET_VARIABLES = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
# The last is the answer to a condition on an object that is gone.
_CONDITION_FAILED = ("PreconditionFailed", "ConditionalRequestConflict", "NoSuchKey")


class Stored(NamedTuple):
    content: bytes
    tag: str
    # Seconds since it was written, by the server's clock alone.
    age: float


class Changed(BackendFailure):
    """A conditional request found another object than it expected."""


class _Refused(BackendFailure):
    code = ""


class Bucket:
    def __init__(self, settings: Settings, folder: Path, environment: Mapping[str, str]) -> None:
        self._settings = settings
        self._folder = folder
        self._environment = environment
        self._name: str = settings["bucket"]
        self._conditional: bool = settings["use_lockfile"]
        self._reading: dict[str, object] = {"Bucket": self._name}
        if settings["sse_customer_key"]:
            key = base64.b64decode(settings["sse_customer_key"])
            self._reading |= {"SSECustomerAlgorithm": "AES256", "SSECustomerKey": key}
        self._writing = self._reading | {"ContentType": "application/json"}
        if settings["kms_key_id"]:
            self._writing |= {"ServerSideEncryption": "aws:kms", "SSEKMSKeyId": settings["kms_key_id"]}
        elif settings["encrypt"] and not settings["sse_customer_key"]:
            self._writing |= {"ServerSideEncryption": "AES256"}
        if settings["acl"]:
            self._writing |= {"ACL": settings["acl"]}

    def describe(self, key: str) -> str:
        endpoint = self._settings["endpoint"]
        return f"s3://{self._name}/{key}" + (f" at {endpoint.rstrip('/')}" if endpoint else "")

    @cached_property
    def _client(self) -> Any:
        return make_client(self._settings, self._folder, self._environment)

    def get(self, key: str) -> Stored | None:
        try:
            with self._asking(key):
                answer = self._client.get_object(Key=key, **self._reading)
                content = answer["Body"].read()
        except _Refused as refusal:
            # A missing bucket is a mistake, and must not pass for an empty state.
            if refusal.code == "NoSuchKey":
                return None
            raise
        now = answer["ResponseMetadata"]["HTTPHeaders"].get("date", "").partition("GMT")[0]
        age = (parsedate_to_datetime(f"{now}GMT") - answer["LastModified"]).total_seconds() if now else 0
        return Stored(content, _tag(answer), age)

    def put(self, key: str, content: bytes, **condition: str) -> str:
        digest = base64.b64encode(hashlib.md5(content, usedforsecurity=False).digest()).decode()
        with self._asking(key, bool(condition)):
            return _tag(
                self._client.put_object(
                    Key=key, Body=content, ContentMD5=digest, **self._writing, **condition
                )
            )

    def replace(self, key: str, content: bytes, tag: str | None) -> str:
        """Write only over the version with this tag or, with None, where there is nothing."""
        if not self._conditional:
            return self.put(key, content)
        try:
            return self.put(key, content, **({"IfMatch": tag} if tag else {"IfNoneMatch": "*"}))
        except Changed:
            # A request that was sent twice finds its own work.
            if (found := self.get(key)) and found.content == content:
                return found.tag
            raise

    def delete(self, key: str, tag: str | None = None) -> None:
        condition = {"IfMatch": tag} if tag and self._conditional else {}
        try:
            with self._asking(key, bool(condition)):
                self._client.delete_object(Bucket=self._name, Key=key, **condition)
        except Changed:
            if self.get(key):
                raise

    def keys(self, prefix: str, *, unless_denied: bool = False) -> list[str]:
        try:
            with self._asking(f"{prefix}*"):
                pages = self._client.get_paginator("list_objects_v2").paginate(
                    Bucket=self._name, Prefix=prefix
                )
                return [item["Key"] for page in pages for item in page.get("Contents", ())]
        except _Refused as refusal:
            if unless_denied and refusal.code == "AccessDenied":
                return []
            raise

    @contextmanager
    def _asking(self, key: str, conditional: bool = False) -> Iterator[None]:
        place = self.describe(key)
        try:
            yield
        except ClientError as problem:
            answer = problem.response.get("Error", {})
            if conditional and answer.get("Code") in _CONDITION_FAILED:
                raise Changed(f"{place} was changed by another run") from None
            words = ": ".join(filter(None, (answer.get("Code"), answer.get("Message"))))
            refusal = _Refused(f"{place}: {self._scrubbed(words)}")
            refusal.code = answer.get("Code", "")
            raise refusal from None
        except NoCredentialsError:
            raise BackendFailure(
                f"There are no credentials for {place}. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, "
                "or the settings access_key and secret_key, or name a profile"
            ) from None
        except (BotoCoreError, ValueError) as problem:
            # A header that cannot be sent is quoted in full, and it may be the one with the key.
            words = "a credential holds a line break" if "Invalid header" in str(problem) else str(problem)
            raise BackendFailure(f"{place}: {self._scrubbed(words)}") from None

    def _scrubbed(self, text: str) -> str:
        return scrub(
            text, [*map(self._settings.get, _SECRET_SETTINGS), *map(self._environment.get, _SECRET_VARIABLES)]
        )


def _tag(answer: Mapping[str, Any]) -> str:
    """Without its quotes, which every server accepts and which some releases of Ceph need."""
    return str(answer["ETag"]).strip('"')

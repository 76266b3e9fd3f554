"""The metadata server as its guard calls it, and the marks that the guard keeps in it."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import grpc
from ml_metadata.proto import metadata_store_pb2 as pb
from ml_metadata.proto import metadata_store_service_pb2 as service

# A message of ml-metadata's protocol.
Message = Any
Value = TypeVar("Value")

SETTINGS = json.loads(os.environ["SETTINGS"])
SERVICE = "ml_metadata.MetadataStoreService"
# The limits of upstream's server.
LIMITS = [("grpc.max_receive_message_length", 100 << 20), ("grpc.max_send_message_length", 100 << 20)]
LARGEST_PAGE = 100
Code = grpc.StatusCode

# The custom property that names a node's profile. No caller can read or set it.
OWNER = "kubeflow_profile"
# The custom property that holds a node's time of last change, for as long as its only later change is to get an owner.
CHANGED = "kubeflow_profile_changed"
MARK = "kubeflow-profile:"

CHANNEL = grpc.insecure_channel(
    f"127.0.0.1:{SETTINGS['ports']['store']}",
    [*LIMITS, ("grpc.enable_http_proxy", 0), ("grpc.max_reconnect_backoff_ms", 1000)],
)


class Failure(Exception):
    """The status with which a call ends."""

    def __init__(self, code: Any, message: str) -> None:
        super().__init__(message)
        self.code = code


@dataclass(frozen=True)
class Kind:
    """A kind of node. The names of the server's methods and fields are made from it."""

    name: str

    @property
    def one(self) -> str:
        return self.name.lower()

    @property
    def many(self) -> str:
        return f"{self.one}s"


KINDS = ARTIFACT, EXECUTION, CONTEXT = Kind("Artifact"), Kind("Execution"), Kind("Context")
NODES = {kind.name: kind for kind in KINDS}
EDGES = ("Event", "Attribution", "Association", "ParentContext")
ENDS = {**{f"{kind.one}_id": kind for kind in KINDS}, "child_id": CONTEXT, "parent_id": CONTEXT}


class Memory(Generic[Value]):
    """Holds what never changes in one database. It forgets all the same, since a backup may take that one's place."""

    def __init__(self, seconds: int = 60) -> None:
        self._seconds = seconds
        self._values: dict[Hashable, Value] = {}
        self._expiry = 0.0

    @property
    def values(self) -> dict[Hashable, Value]:
        if time.monotonic() > self._expiry:
            self._values, self._expiry = {}, time.monotonic() + self._seconds
        return self._values


def request_of(method: str, **fields: object) -> Message:
    return getattr(service, f"{method}Request")(**fields)


def response_of(method: str, **fields: object) -> Message:
    return getattr(service, f"{method}Response")(**fields)


def send(method: str, request: Message) -> Message:
    try:
        answer = CHANNEL.unary_unary(f"/{SERVICE}/{method}")(request.SerializeToString())
    except grpc.RpcError as error:
        raise Failure(error.code(), error.details()) from None
    return response_of(method).FromString(answer)


def call(method: str, **fields: object) -> Message:
    return send(method, request_of(method, **fields))


def call_unless(code: Any, method: str, **fields: object) -> Message | None:
    try:
        return call(method, **fields)
    except Failure as failure:
        if failure.code != code:
            raise
        return None


def by_ids(kind: Kind, ids: list[int]) -> list[Message]:
    return list(getattr(call(f"Get{kind.name}sByID", **{f"{kind.one}_ids": ids}), kind.many)) if ids else []


def by_name(kind: Kind, type_name: str, version: str, name: str) -> Message | None:
    fields = {"type_name": type_name, "type_version": version or None, f"{kind.one}_name": name}
    response = call(f"Get{kind.name}ByTypeAndName", **fields)
    return getattr(response, kind.one) if response.HasField(kind.one) else None


def matching(kind: Kind, query: str) -> Iterator[Message]:
    """Every node that a filter selects, the oldest first."""
    order = {"field": "ID", "is_asc": True}
    options = pb.ListOperationOptions(filter_query=query, max_result_size=LARGEST_PAGE, order_by_field=order)
    while True:
        page = call(f"Get{kind.name}s", options=options)
        yield from getattr(page, kind.many)
        if not page.next_page_token:
            return
        options.next_page_token = page.next_page_token


def ends_of(edge: Message) -> list[tuple[Kind, int]]:
    return [(ENDS[field.name], value) for field, value in edge.ListFields() if field.name in ENDS]


def text_of(node: Message, key: str) -> str:
    # Indexing a map of messages would add the key.
    return str(node.custom_properties[key].string_value) if key in node.custom_properties else ""


def marked(profile: str, text: str) -> str:
    """Makes a key that must be unique in the whole database, such as an external id, one profile's own."""
    return f"{MARK}{profile}:{text}"


def unmarked(text: str) -> tuple[str | None, str]:
    if not text.startswith(MARK):
        return None, text
    profile, _, rest = text[len(MARK) :].partition(":")
    return profile, rest


def mark_external_id(message: Message, profile: str) -> None:
    if message.external_id:
        message.external_id = marked(profile, message.external_id)


def unmark_external_id(message: Message) -> None:
    if message.external_id:
        message.external_id = unmarked(message.external_id)[1]

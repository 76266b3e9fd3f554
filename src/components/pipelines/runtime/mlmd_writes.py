"""The methods that write. A node belongs to the profile of the pod that made it, whatever the request says."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import mlmd
import mlmd_adoption
import mlmd_types
from mlmd import CHANGED, CONTEXT, EDGES, KINDS, NODES, OWNER, Code, Failure, Kind, Message
from mlmd_callers import Caller
from mlmd_owners import drop_marks, seen_among, seen_ends
from mlmd_reads import Method, earlier_namesake

# These hold nodes or events one level down.
PAIRS = ("ArtifactAndEvent", "EventEdge")


def parts_of(message: Message, *contents: str) -> Iterator[Message]:
    for field, value in message.ListFields():
        content = field.message_type.name if field.message_type else None
        if content in contents or content in PAIRS:
            for part in [value] if hasattr(value, "ListFields") else value:
                yield from [part] if content in contents else parts_of(part, *contents)


def has_option(request: Message, name: str) -> bool:
    return bool(getattr(getattr(request, "options", None), name, False))


def missing(kind: Kind, caller: Caller, node_id: int) -> Failure:
    return Failure(Code.NOT_FOUND, f"The profile {caller.home} has no {kind.one} {node_id}.")


def prepare_new(kind: Kind, caller: Caller, node: Message, request: Message) -> None:
    type_id = mlmd_types.own_id(kind, caller.home, node.type_id)
    plain = mlmd_types.stored_row(kind, node.type_id)
    node.type_id = type_id
    namesake = earlier_namesake(kind, caller, plain.name, plain.version, node.name) if node.name else None
    if namesake and kind == CONTEXT and has_option(request, "reuse_context_if_already_exist"):
        take_place_of(node, namesake)
    elif namesake:
        raise Failure(Code.ALREADY_EXISTS, f"The profile {caller.home} has a {plain.name} called {node.name}.")


def take_place_of(node: Message, stored: Message) -> None:
    node.CopyFrom(stored)
    mlmd.unmark_external_id(node)


def prepare_change(kind: Kind, caller: Caller, node: Message, type_id: int, request: Message) -> None:
    if node.HasField("type_id") and node.type_id != mlmd_types.public_id(kind, type_id):
        if node.type_id != type_id:
            raise Failure(Code.INVALID_ARGUMENT, f"The type of {kind.one} {node.id} cannot be changed.")
    node.type_id = type_id
    if has_option(request, "abort_if_latest_updated_time_changed"):
        [stored] = mlmd.by_ids(kind, [node.id])
        if mlmd.text_of(stored, CHANGED) == str(node.last_update_time_since_epoch):
            node.last_update_time_since_epoch = stored.last_update_time_since_epoch


def is_pipeline(context: Message) -> bool:
    row = mlmd_types.row_at(CONTEXT, context.type_id)
    return bool(context.name and row and row.name == mlmd_adoption.PIPELINE and not row.version)


def prepare(kind: Kind, method: str, caller: Caller, request: Message) -> None:
    nodes = list(parts_of(request, kind.name))
    known = seen_among(kind, caller, (node.id for node in nodes if node.HasField("id")))
    for node in nodes:
        if not node.HasField("id"):
            prepare_new(kind, caller, node, request)
        elif node.id in known:
            prepare_change(kind, caller, node, known[node.id].type_id, request)
        elif method == "PutExecution" and kind == CONTEXT and is_pipeline(node):
            # A task that began before there was a guard holds the context that all teams shared. Only the name counts.
            take_place_of(
                node, mlmd_adoption.own_pipeline(caller.home, type(node)(name=node.name, type_id=node.type_id))
            )
        else:
            raise missing(kind, caller, node.id)
        drop_marks(node)
        node.ClearField("type")
        node.custom_properties[OWNER].string_value = caller.home
        mlmd.mark_external_id(node, caller.home)


def put(method: str, caller: Caller, request: Message) -> Message:
    edges = list(parts_of(request, *EDGES))
    seen = seen_ends(caller, edges)
    for kind, node_id in (end for edge in edges for end in mlmd.ends_of(edge) if end not in seen):
        raise missing(kind, caller, node_id)
    for kind in NODES.values():
        prepare(kind, method, caller, request)
    paths = request.update_mask.paths if hasattr(request, "update_mask") else []
    if paths and "custom_properties" not in paths:
        paths.append(f"custom_properties.{CHANGED}")
    return mlmd.send(method, request)


def put_type(kind: Kind, method: str, caller: Caller, request: Message) -> Message:
    row = getattr(request, f"{kind.one}_type")
    return mlmd.response_of(method, type_id=mlmd_types.put(kind, caller.home, row, request))


def put_types(method: str, caller: Caller, request: Message) -> Message:
    response = mlmd.response_of(method)
    for kind in KINDS:
        for row in getattr(request, f"{kind.one}_types"):
            getattr(response, f"{kind.one}_type_ids").append(mlmd_types.put(kind, caller.home, row, request))
    return response


WRITES: dict[str, Method] = {
    **{f"Put{kind.name}s": put for kind in KINDS},
    **{f"Put{kind.name}Type": partial(put_type, kind) for kind in KINDS},
    "PutTypes": put_types,
    "PutExecution": put,
    "PutEvents": put,
    "PutLineageSubgraph": put,
    "PutAttributionsAndAssociations": put,
    "PutParentContexts": put,
}

"""The methods that read. Each is called with its own name, its caller and its request."""

from __future__ import annotations

from functools import partial
from typing import Callable

import mlmd
import mlmd_filters
import mlmd_types
from mlmd import ARTIFACT, CONTEXT, EXECUTION, KINDS, Code, Failure, Kind, Message
from mlmd_callers import Caller
from mlmd_owners import is_seen, screen, seen_among

Method = Callable[[str, Caller, Message], Message]


def screened(method: str, caller: Caller, request: Message) -> Message:
    return screen(caller, mlmd.send(method, request))


def page(kind: Kind, method: str, caller: Caller, request: Message, *conditions: str) -> Message:
    query = mlmd_filters.own(kind, caller, request.options.filter_query, *conditions)
    if not request.HasField("options"):
        return screen(caller, mlmd.response_of(method, **{kind.many: mlmd.matching(kind, query)}))
    request.options.filter_query = query
    found = mlmd.call(f"Get{kind.name}s", options=request.options)
    fields = {kind.many: getattr(found, kind.many), "next_page_token": found.next_page_token or None}
    return screen(caller, mlmd.response_of(method, **fields))


def by_type(kind: Kind, method: str, caller: Caller, request: Message) -> Message:
    # An unknown type takes the same course as one that only another profile has.
    type_id = mlmd_types.id_named(kind, request.type_name, request.type_version) or 0
    ids = ", ".join(map(str, mlmd_types.family(kind, caller, type_id)))
    return page(kind, method, caller, request, f"type_id IN ({ids})")


def earlier_namesake(kind: Kind, caller: Caller, type_name: str, version: str, name: str) -> Message | None:
    """A node that was written with no guard keeps its plain type."""
    node = mlmd.by_name(kind, type_name, version, name)
    return node if node and is_seen(kind, caller, node) else None


def by_name(kind: Kind, method: str, caller: Caller, request: Message) -> Message:
    type_name, version, name = request.type_name, request.type_version, getattr(request, f"{kind.one}_name")
    if len(caller.candidates) == 1:
        found = mlmd.by_name(kind, type_name, mlmd.marked(min(caller.candidates), version), name)
    else:
        query = f"type = {mlmd_filters.quoted(type_name)} AND name = {mlmd_filters.quoted(name)}"
        found = next((node for node in mlmd.matching(kind, query) if is_copy(kind, caller, node, version)), None)
    found = found or earlier_namesake(kind, caller, type_name, version, name)
    return screen(caller, mlmd.response_of(method, **{kind.one: found}))


def is_copy(kind: Kind, caller: Caller, node: Message, version: str) -> bool:
    profile, own_version = mlmd.unmarked(mlmd_types.stored_row(kind, node.type_id).version)
    return own_version == version and caller.sees(profile)


def by_external_ids(kind: Kind, method: str, caller: Caller, request: Message) -> Message:
    given = list(request.external_ids)
    ids = [*given, *(mlmd.marked(profile, each) for profile in caller.candidates for each in given)]
    found = screen(caller, mlmd.call_unless(Code.NOT_FOUND, method, external_ids=ids) or mlmd.response_of(method))
    if given and not getattr(found, kind.many):
        raise Failure(Code.NOT_FOUND, f"Your profiles have no {kind.one} with any of those external ids.")
    return found


def events_of(kind: Kind, method: str, caller: Caller, request: Message) -> Message:
    field = f"{kind.one}_ids"
    ids = list(seen_among(kind, caller, getattr(request, field)))
    return screen(caller, mlmd.call(method, **{field: ids})) if ids else mlmd.response_of(method)


def neighbours_of(kind: Kind, method: str, caller: Caller, request: Message) -> Message:
    if not seen_among(kind, caller, [getattr(request, f"{kind.one}_id")]):
        return mlmd.response_of(method)
    return screened(method, caller, request)


def members_of_context(kind: Kind, method: str, caller: Caller, request: Message) -> Message:
    """A context holds only its own profile's nodes. Some may still wait for their owner, so no filter asks for one."""
    if request.options.filter_query:
        request.options.filter_query = mlmd_filters.as_stored(kind, caller, request.options.filter_query)
    return neighbours_of(CONTEXT, method, caller, request)


def lineage(method: str, caller: Caller, request: Message) -> Message:
    options = request.lineage_subgraph_query_options
    for field, nodes in options.ListFields():
        if field.message_type:
            kind = ARTIFACT if field.name.endswith(ARTIFACT.many) else EXECUTION
            nodes.filter_query = nodes.filter_query and mlmd_filters.own(kind, caller, nodes.filter_query)
    return screened(method, caller, request)


def type_named(kind: Kind, method: str, caller: Caller, request: Message) -> Message:
    row = mlmd_types.named(kind, caller, request.type_name, request.type_version)
    return mlmd.response_of(method, **{f"{kind.one}_type": row})


def types_by(key: str | None, field: str, kind: Kind, method: str, caller: Caller, request: Message) -> Message:
    rows = [row for row in mlmd_types.visible(kind, caller) if not key or getattr(row, key) in getattr(request, field)]
    return mlmd.response_of(method, **{f"{kind.one}_types": rows})


OF_EACH_KIND: dict[str, Callable[[Kind, str, Caller, Message], Message]] = {
    "Get{}s": page,
    "Get{}sByType": by_type,
    "Get{}ByTypeAndName": by_name,
    "Get{}sByExternalIds": by_external_ids,
    "Get{}Type": type_named,
    "Get{}Types": partial(types_by, None, ""),
    "Get{}TypesByID": partial(types_by, "id", "type_ids"),
    "Get{}TypesByExternalIds": partial(types_by, "external_id", "external_ids"),
}

READS: dict[str, Method] = {
    **{name.format(kind.name): partial(read, kind) for name, read in OF_EACH_KIND.items() for kind in KINDS},
    **{f"Get{kind.name}sByID": screened for kind in KINDS},
    "GetArtifactsByURI": screened,
    "GetEventsByArtifactIDs": partial(events_of, ARTIFACT),
    "GetEventsByExecutionIDs": partial(events_of, EXECUTION),
    "GetContextsByArtifact": partial(neighbours_of, ARTIFACT),
    "GetContextsByExecution": partial(neighbours_of, EXECUTION),
    "GetParentContextsByContext": partial(neighbours_of, CONTEXT),
    "GetChildrenContextsByContext": partial(neighbours_of, CONTEXT),
    "GetArtifactsByContext": partial(members_of_context, ARTIFACT),
    "GetExecutionsByContext": partial(members_of_context, EXECUTION),
    "GetLineageSubgraph": lineage,
}

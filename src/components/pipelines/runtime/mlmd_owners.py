"""Whose each node is, and what of an answer a caller is shown."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import mlmd
import mlmd_adoption
import mlmd_types
from mlmd import CHANGED, EDGES, KINDS, NODES, OWNER, Kind, Memory, Message
from mlmd_callers import Caller


class Known(NamedTuple):
    """What no write changes of a node."""

    owner: str
    type_id: int


KNOWN: Memory[Known] = Memory()


def learn(kind: Kind, node: Message) -> Known | None:
    owner = mlmd_adoption.owner_of(kind, node)
    if not owner:
        return None
    known = KNOWN.values[kind, node.id] = Known(owner, node.type_id)
    return known


def is_seen(kind: Kind, caller: Caller, node: Message) -> bool:
    known = learn(kind, node)
    return known is not None and caller.sees(known.owner)


def seen_among(kind: Kind, caller: Caller, ids: Iterable[int]) -> dict[int, Known]:
    """Another profile's node and one that does not exist are left out alike."""
    memory = KNOWN.values
    known = {each: memory.get((kind, each)) for each in ids}
    for node in mlmd.by_ids(kind, [each for each in known if not known[each]]):
        known[node.id] = learn(kind, node)
    return {each: found for each, found in known.items() if found and caller.sees(found.owner)}


def seen_ends(caller: Caller, edges: Iterable[Message]) -> set[tuple[Kind, int]]:
    ends = {end for edge in edges for end in mlmd.ends_of(edge)}
    return {(kind, each) for kind in KINDS for each in seen_among(kind, caller, (at for of, at in ends if of == kind))}


def show(kind: Kind, node: Message) -> None:
    if changed := mlmd.text_of(node, CHANGED):
        node.last_update_time_since_epoch = int(changed)
    drop_marks(node)
    node.type_id = mlmd_types.public_id(kind, node.type_id)
    mlmd.unmark_external_id(node)


def drop_marks(node: Message) -> None:
    for key in (OWNER, CHANGED):
        if key in node.custom_properties:
            del node.custom_properties[key]


def keep(messages: Message, verdicts: list[bool]) -> None:
    for at in reversed(range(len(verdicts))):
        if not verdicts[at]:
            del messages[at]


def screen(caller: Caller, answer: Message) -> Message:
    """Every answer that holds nodes or edges passes here, whatever its query has left out already."""
    present = {
        field.name: (field.message_type.name, value) for field, value in answer.ListFields() if field.message_type
    }
    for name, (content, value) in present.items():
        kind = NODES.get(content)
        if content == "LineageGraph":
            screen(caller, value)
        elif content in EDGES:
            seen = seen_ends(caller, value)
            keep(value, [seen.issuperset(mlmd.ends_of(edge)) for edge in value])
        elif kind and name == kind.many:
            screen_nodes(kind, caller, value)
        elif kind and is_seen(kind, caller, value):
            show(kind, value)
        else:
            answer.ClearField(name)
    for kind in KINDS:
        if f"{kind.one}_types" in present:
            known = seen_among(kind, caller, (node.id for node in getattr(answer, kind.many)))
            ids = {mlmd_types.public_id(kind, each.type_id) for each in known.values()}
            getattr(answer, f"{kind.one}_types").extend(
                row for row in mlmd_types.visible(kind, caller) if row.id in ids
            )
    return answer


def screen_nodes(kind: Kind, caller: Caller, nodes: Message) -> None:
    # A lineage graph may give a node as its id alone.
    bare = seen_among(kind, caller, (node.id for node in nodes if not node.type_id))
    keep(nodes, [is_seen(kind, caller, node) if node.type_id else node.id in bare for node in nodes])
    for node in nodes:
        if node.type_id:
            show(kind, node)

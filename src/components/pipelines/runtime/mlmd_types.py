"""
Each profile has its own copy of a type, stored as a version of it. So no team can see or change another's types, and
two teams' nodes of one name do not collide. Callers know every copy by the id of the plain type.
"""

from __future__ import annotations

import re
import threading
import unicodedata

import mlmd
from mlmd import Code, Failure, Kind, Memory, Message
from mlmd_callers import Caller

# What the server makes for itself, and the types of Pipelines' own programs.
BUILT_IN, OF_PIPELINES = "mlmd.", "system."
ROWS: Memory[Message] = Memory()
IDS: Memory[int] = Memory()
# The database lets two types of one name be made at the same moment.
MAKING = threading.Lock()


def row_at(kind: Kind, type_id: int) -> Message | None:
    """Only its name and version are sure to be current."""
    rows = ROWS.values
    if (kind, type_id) not in rows:
        for row in getattr(mlmd.call(f"Get{kind.name}TypesByID", type_ids=[type_id]), f"{kind.one}_types"):
            rows[kind, type_id] = row
    return rows.get((kind, type_id))


def stored_row(kind: Kind, type_id: int) -> Message:
    if row := row_at(kind, type_id):
        return row
    raise no_type(kind, type_id)


def no_type(kind: Kind, which: object) -> Failure:
    return Failure(Code.NOT_FOUND, f"Your profiles have no {kind.one} type {which}.")


def id_named(kind: Kind, name: str, version: str) -> int | None:
    ids = IDS.values
    if (kind, name, version) not in ids:
        fields = {"type_name": name, "type_version": version or None}
        if found := mlmd.call_unless(Code.NOT_FOUND, f"Get{kind.name}Type", **fields):
            ids[kind, name, version] = getattr(found, f"{kind.one}_type").id
    return ids.get((kind, name, version))


def ensure(kind: Kind, row: Message) -> int:
    if type_id := id_named(kind, row.name, row.version):
        return type_id
    with MAKING:
        if not id_named(kind, row.name, row.version):
            mlmd.call(f"Put{kind.name}Type", **{f"{kind.one}_type": row})
    # If another replica has made it too, all go by the one that a look-up finds.
    if type_id := id_named(kind, row.name, row.version):
        return type_id
    raise Failure(Code.INVALID_ARGUMENT, f"The database cannot hold the name of the type {row.name}.")


def plain_id(kind: Kind, row: Message) -> int:
    return ensure(kind, type(row)(name=row.name, version=mlmd.unmarked(row.version)[1] or None))


def public_id(kind: Kind, type_id: int) -> int:
    return plain_id(kind, stored_row(kind, type_id))


def copy_for(profile: str, row: Message) -> Message:
    copy = type(row).FromString(row.SerializeToString())
    copy.ClearField("id")
    copy.version = mlmd.marked(profile, row.version)
    mlmd.mark_external_id(copy, profile)
    return copy


def inherit(kind: Kind, profile: str, type_id: int) -> int:
    """Gives a profile its copy of a plain type."""
    row = stored_row(kind, type_id)
    return type_id if mlmd.unmarked(row.version)[0] else ensure(kind, copy_for(profile, row))


def own_id(kind: Kind, profile: str, type_id: int) -> int:
    """The type under which a profile's new node is stored."""
    row = row_at(kind, type_id)
    if row and not mlmd.unmarked(row.version)[0]:
        if own := id_named(kind, row.name, mlmd.marked(profile, row.version)):
            return own
        # A task that began before there was a guard holds the ids of plain types.
        if row.name.startswith((BUILT_IN, OF_PIPELINES)):
            return inherit(kind, profile, type_id)
    raise no_type(kind, type_id)


def is_mark(name: str) -> bool:
    """The database compares names without their case or accents."""
    plain = re.sub(r"[^!-~]", "", unicodedata.normalize("NFKD", name).casefold())
    return plain in (mlmd.OWNER, mlmd.CHANGED)


def put(kind: Kind, profile: str, row: Message, request: Message) -> int:
    """`request` has the options."""
    # The database compares loosely, so any other version might be taken for a profile's mark.
    if not re.fullmatch(r"[\w .+/-]*", row.version, re.ASCII):
        raise Failure(Code.INVALID_ARGUMENT, "A type's version may hold only letters, digits, spaces and _.+/-")
    if not row.name:
        raise Failure(Code.INVALID_ARGUMENT, "A type needs a name.")
    # The server's update of a declared property also overwrites the custom property of that name.
    for name in filter(is_mark, row.properties):
        raise Failure(Code.INVALID_ARGUMENT, f"The platform keeps the property {name} for itself. Choose another name.")
    copy = copy_for(profile, row)
    options = {field.name: value for field, value in request.ListFields() if isinstance(value, bool)}
    ensure(kind, copy)
    mlmd.call(f"Put{kind.name}Type", **{f"{kind.one}_type": copy}, **options)
    return plain_id(kind, row)


def shown(kind: Kind, row: Message) -> Message:
    row.id = plain_id(kind, row)
    row.version = mlmd.unmarked(row.version)[1]
    if not row.version:
        row.ClearField("version")
    mlmd.unmark_external_id(row)
    return row


def all_rows(kind: Kind) -> list[Message]:
    rows = list(getattr(mlmd.call(f"Get{kind.name}Types"), f"{kind.one}_types"))
    IDS.values.update({(kind, row.name, row.version): row.id for row in reversed(rows)})
    return rows


def visible(kind: Kind, caller: Caller) -> list[Message]:
    """A user who has several copies of a type is shown the first."""
    chosen: dict[tuple[str, str], Message] = {}
    for row in sorted(all_rows(kind), key=lambda row: not row.version):
        profile, version = mlmd.unmarked(row.version)
        if (row.name, version) not in chosen and (caller.sees(profile) or is_built_in(row)):
            chosen[row.name, version] = row
    return sorted((shown(kind, row) for row in chosen.values()), key=lambda row: row.id)


def is_built_in(row: Message) -> bool:
    return bool(row.name.startswith(BUILT_IN) and not row.version)


def named(kind: Kind, caller: Caller, name: str, version: str) -> Message:
    if caller.user is None and caller.candidates:
        # Every task asks this, so it does not list the other profiles' types.
        fields = {"type_name": name, "type_version": mlmd.marked(caller.home, version)}
        if found := mlmd.call_unless(Code.NOT_FOUND, f"Get{kind.name}Type", **fields):
            return shown(kind, getattr(found, f"{kind.one}_type"))
    for row in visible(kind, caller):
        if (row.name, row.version) == (name, version):
            return row
    # A profile gets its copy of one of these with its first node, which may be waiting for its owner.
    if name.startswith(OF_PIPELINES) and not version and (type_id := id_named(kind, name, version)):
        return type(stored_row(kind, type_id))(id=type_id, name=name)
    raise no_type(kind, name)


def family(kind: Kind, caller: Caller, type_id: int) -> list[int]:
    """The types under which a caller's nodes of a plain type may be stored."""
    plain = row_at(kind, type_id)
    versions = {mlmd.marked(profile, plain.version) for profile in caller.candidates} if plain else set()
    return [
        type_id,
        *(row.id for row in all_rows(kind) if plain and row.name == plain.name and row.version in versions),
    ]

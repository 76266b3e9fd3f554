"""
Run by `verify` in a profile's pod, with the client that a notebook would use. It records a context, tries to read and
change another profile's, and ends with its own context's id and what it could do to the other.
"""

import json
import sys

from ml_metadata import MetadataStore, errors
from ml_metadata.proto import metadata_store_pb2 as pb

host, type_name, name, *others = sys.argv[1:]
store = MetadataStore(pb.MetadataStoreClientConfig(host=host, port=8080, client_timeout_sec=60))
type_id = store.put_context_type(pb.ContextType(name=type_name))
[own_id] = store.put_contexts([pb.Context(type_id=type_id, name=name)])


def changes(context: pb.Context) -> bool:
    try:
        return bool(store.put_contexts([context]))
    except errors.NotFoundError:
        return False


def reached(context_id: int, context_name: str) -> list[str]:
    context = pb.Context(id=context_id, type_id=type_id, name=context_name)
    tries = {
        "id": bool(store.get_contexts_by_id([context_id])),
        "name": bool(store.get_context_by_type_and_name(type_name, context_name)),
        "list": any(each.id == context_id for each in store.get_contexts_by_type(type_name)),
        "change": changes(context),
    }
    return [way for way, has_worked in tries.items() if has_worked]


report = {"id": own_id, "own": reached(own_id, name), "other": reached(int(others[0]), others[1]) if others else []}
with open("/dev/termination-log", "w") as file:
    json.dump(report, file)

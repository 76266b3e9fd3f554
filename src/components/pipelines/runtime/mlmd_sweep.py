"""
Adopts the nodes that nobody has asked for by id or name, so that lists hold them too.
As a command, it lists the nodes whose profile could not be found, or gives some to one.
"""

from __future__ import annotations

import argparse
import logging
import re
import time

import callers
import mlmd
import mlmd_adoption
import mlmd_types
from ml_metadata.proto import metadata_store_pb2 as pb
from mlmd import ARTIFACT, CONTEXT, EXECUTION, OWNER, Failure, Kind, Message

# The context that says how far the sweeps have come. Its owner is no profile.
PROGRESS = "kubeflow-profile-sweep"
PAUSE_SECONDS = mlmd.SETTINGS["sweepSeconds"]
# A node's time is set before its transaction ends, and by another pod's clock.
OVERLAP_MILLISECONDS = 60_000
# Nodes go to the profile of their contexts.
ORDER = CONTEXT, EXECUTION, ARTIFACT


def sweep() -> None:
    type_id = mlmd_types.ensure(CONTEXT, pb.ContextType(name=PROGRESS, version=mlmd.marked(mlmd_adoption.COPIED, "")))
    version = mlmd_types.stored_row(CONTEXT, type_id).version
    progress = mlmd.by_name(CONTEXT, PROGRESS, version, PROGRESS) or pb.Context(type_id=type_id, name=PROGRESS)
    since, began = int(mlmd.text_of(progress, "since") or 0), int(time.time() * 1000)
    seen, errors = 0, []
    for kind in ORDER:
        for node in mlmd.matching(kind, f"last_update_time_since_epoch >= {since} AND type_id != {type_id}"):
            seen += 1
            try:
                mlmd_adoption.owner_of(kind, node)
            except (Failure, OSError) as error:
                errors.append(f"{kind.one}/{node.id}: {error}")
    if errors:
        return logging.warning("%d nodes are left for the next sweep, such as %s", len(errors), errors[0])
    if seen:
        progress.custom_properties["since"].string_value = str(began - OVERLAP_MILLISECONDS)
        progress.custom_properties[OWNER].string_value = mlmd_adoption.COPIED
        mlmd.call("PutContexts", contexts=[progress])
    if seen and not since:
        logging.info("Looked for the profiles of %d nodes.", seen)


def keep_sweeping() -> None:
    """Each sweep reads only what has changed since the last, such as what the former pod wrote during an upgrade."""
    while True:
        try:
            sweep()
            time.sleep(PAUSE_SECONDS)
        except (Failure, OSError) as error:
            logging.warning("The sweep will start again: %s", error)
            time.sleep(min(PAUSE_SECONDS, 5))


def is_unowned(kind: Kind, node: Message) -> bool:
    return not mlmd_adoption.owner_of(kind, node) and not (kind == CONTEXT and mlmd_adoption.is_shared_pipeline(node))


def give(kind: Kind, node: Message, profile: str) -> None:
    mlmd_adoption.give(kind, node, profile)
    for member in (EXECUTION, ARTIFACT) if kind == CONTEXT else ():
        for each in getattr(mlmd.call(f"Get{member.name}sByContext", context_id=node.id), member.many):
            mlmd_adoption.owner_of(member, each)


def main() -> None:
    parser = argparse.ArgumentParser(description="Lists the metadata that has no profile, or gives some to a profile.")
    parser.add_argument("--give", metavar="PROFILE")
    parser.add_argument("nodes", nargs="*", metavar="KIND/ID", help="A context brings its executions and artifacts.")
    args = parser.parse_args()
    if bool(args.give) != bool(args.nodes):
        parser.error("--give needs nodes, and nodes need --give.")
    if args.give and not (
        re.fullmatch(callers.NAMESPACE, args.give) and callers.has_labels(args.give, mlmd.SETTINGS["profileLabels"])
    ):
        parser.error(f"There is no profile {args.give}.")
    every = ((kind, node) for kind in ORDER for node in mlmd.matching(kind, "") if is_unowned(kind, node))
    unowned = {f"{kind.one}/{node.id}": (kind, node) for kind, node in every}
    if unknown := [name for name in args.nodes if name not in unowned]:
        parser.error(f"These do not exist, or have a profile: {' '.join(unknown)}")
    for name in args.nodes:
        give(*unowned[name], args.give)
    for name, (kind, node) in unowned.items() if not args.give else ():
        print(name, mlmd_types.stored_row(kind, node.type_id).name, node.name or getattr(node, "uri", ""), sep="\t")


if __name__ == "__main__":
    main()

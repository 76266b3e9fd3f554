"""
Finds the profile of each node that was written with no guard. Nothing that it goes by can be changed through the guard,
which lets nobody write or link a node that has no owner.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

import callers
import mlmd
import mlmd_types
import mlmd_workflows
from mlmd import ARTIFACT, CHANGED, CONTEXT, EXECUTION, OWNER, Code, Failure, Kind, Message

PIPELINE = "system.Pipeline"
# The contexts of runs from the first SDK and from TFX, which have their Workflow's name.
OF_WORKFLOWS = ("KfpRun", "pipeline_run")
FOLDER = re.compile(rf"\w+://[^/]*/private(?:-artifacts)?/({callers.NAMESPACE})/")
# The owner of an artifact that several profiles used, each of which now has a copy.
COPIED = "*"

# How many such artifacts there have been. An answer that was read before the last may lack a copy.
copied = 0


def owner_of(kind: Kind, node: Message) -> str | None:
    """Adopts a node that has no owner yet. Gives None if nothing shows whose it is."""
    profile = mlmd.unmarked(mlmd_types.stored_row(kind, node.type_id).version)[0]
    if owner := mlmd.text_of(node, OWNER):
        # No write changes a node's type, so a profile's own type counts for more than a property.
        return profile or owner
    if kind == CONTEXT and is_shared_pipeline(node):
        return None
    # While an upgrade lasts, a server with no guard may drop the owner of a new node.
    profiles = {profile} if profile else profiles_of(kind, node)
    if len(profiles) == 1:
        return give(kind, node, profiles.pop())
    return copy_artifact(node, profiles) if profiles and kind == ARTIFACT else None


def is_shared_pipeline(context: Message) -> bool:
    """All teams' pipelines of one name had one context. It stays as it is, and each team gets a copy."""
    row = mlmd_types.stored_row(CONTEXT, context.type_id)
    return bool(row.name == PIPELINE and not row.version)


def contexts_of(kind: Kind, node: Message) -> list[Message]:
    method = "GetParentContextsByContext" if kind == CONTEXT else f"GetContextsBy{kind.name}"
    return list(mlmd.call(method, **{f"{kind.one}_id": node.id}).contexts)


def profiles_of(kind: Kind, node: Message) -> set[str]:
    if kind != CONTEXT:
        owners = {owner_of(CONTEXT, context) for context in contexts_of(kind, node)}
        return {owner for owner in owners if owner} or named_by(kind, [node])
    return named_by(kind, [node]) or of_workflow(node) or of_members(EXECUTION, node) or of_members(ARTIFACT, node)


def named_by(kind: Kind, nodes: Iterable[Message]) -> set[str]:
    if kind == ARTIFACT:
        return {folder[1] for node in nodes if (folder := FOLDER.match(node.uri))}
    return {name for node in nodes if re.fullmatch(callers.NAMESPACE, name := mlmd.text_of(node, "namespace"))}


def of_members(kind: Kind, context: Message) -> set[str]:
    members = getattr(mlmd.call(f"Get{kind.name}sByContext", context_id=context.id), kind.many)
    # What an owner has written since may name any profile.
    owners = {mlmd.text_of(node, OWNER) for node in members} - {"", COPIED}
    return owners | named_by(kind, (node for node in members if not mlmd.text_of(node, OWNER)))


def of_workflow(context: Message) -> set[str]:
    if mlmd_types.stored_row(CONTEXT, context.type_id).name not in OF_WORKFLOWS:
        return set()
    return mlmd_workflows.namespaces_of(context.name, context.create_time_since_epoch)


def own_pipeline(profile: str, shared: Message) -> Message:
    """A profile's context of that pipeline."""
    type_id = mlmd_types.inherit(CONTEXT, profile, shared.type_id)
    if found := mlmd.by_name(CONTEXT, PIPELINE, mlmd.marked(profile, ""), shared.name):
        return found
    copy = type(shared)(name=shared.name, type_id=type_id, custom_properties=shared.custom_properties)
    copy.custom_properties[OWNER].string_value = profile
    mlmd.call_unless(Code.ALREADY_EXISTS, "PutContexts", contexts=[copy])
    if found := mlmd.by_name(CONTEXT, PIPELINE, mlmd.marked(profile, ""), shared.name):
        return found
    raise Failure(Code.ABORTED, f"The context of the pipeline {shared.name} could not be made.")


def link(kind: Kind, node_id: int, context_id: int) -> None:
    if kind == CONTEXT:
        edges = [{"child_id": node_id, "parent_id": context_id}]
        mlmd.call_unless(Code.ALREADY_EXISTS, "PutParentContexts", parent_contexts=edges)
    else:
        field = "attributions" if kind == ARTIFACT else "associations"
        edges = [{f"{kind.one}_id": node_id, "context_id": context_id}]
        mlmd.call_unless(Code.ALREADY_EXISTS, "PutAttributionsAndAssociations", **{field: edges})


def give(kind: Kind, node: Message, profile: str) -> str:
    """The owner is written last, so that a guard which is stopped halfway leaves the node to be adopted again."""
    mlmd_types.inherit(kind, profile, node.type_id)
    for shared in filter(is_shared_pipeline, contexts_of(kind, node)):
        link(kind, node.id, own_pipeline(profile, shared).id)
    return write_owner(kind, node.id, profile)


def write_owner(kind: Kind, node_id: int, owner: str) -> str:
    """Changes only these fields, since the node's run may be writing the others. Another replica may be faster."""
    [node] = mlmd.by_ids(kind, [node_id])
    if earlier := mlmd.text_of(node, OWNER):
        return earlier
    paths = [f"custom_properties.{OWNER}", f"custom_properties.{CHANGED}"]
    node.custom_properties[OWNER].string_value = owner
    # The web app shows this time as the end of a task.
    node.custom_properties[CHANGED].string_value = str(node.last_update_time_since_epoch)
    if node.external_id and owner != COPIED:
        mlmd.mark_external_id(node, owner)
        paths.append("external_id")
    try:
        mlmd.call(f"Put{kind.name}s", **{kind.many: [node]}, update_mask={"paths": paths})
    except Failure:
        if not (owner := mlmd.text_of(mlmd.by_ids(kind, [node_id])[0], OWNER)):
            raise
    return owner


def copy_artifact(artifact: Message, profiles: set[str]) -> str:
    """An importer took another team's artifact if it had the same address, and its pipeline the same name."""
    global copied
    events = mlmd.call("GetEventsByArtifactIDs", artifact_ids=[artifact.id]).events
    executions = mlmd.by_ids(EXECUTION, sorted({event.execution_id for event in events}))
    owners = {execution.id: owner_of(EXECUTION, execution) for execution in executions}
    contexts = contexts_of(ARTIFACT, artifact)
    for profile in profiles:
        copy = type(artifact).FromString(artifact.SerializeToString())
        copy.ClearField("id")
        copy.type_id = mlmd_types.inherit(ARTIFACT, profile, artifact.type_id)
        copy.external_id = mlmd.marked(profile, artifact.external_id or f"copy-of-{artifact.id}")
        copy.custom_properties[OWNER].string_value = profile
        mlmd.call_unless(Code.ALREADY_EXISTS, "PutArtifacts", artifacts=[copy])
        [copy] = mlmd.call("GetArtifactsByExternalIds", external_ids=[copy.external_id]).artifacts
        for event in events:
            if owners[event.execution_id] == profile:
                event.artifact_id = copy.id
                mlmd.call_unless(Code.ALREADY_EXISTS, "PutEvents", events=[event])
        for context in contexts:
            if is_shared_pipeline(context):
                link(ARTIFACT, copy.id, own_pipeline(profile, context).id)
            elif owner_of(CONTEXT, context) == profile:
                link(ARTIFACT, copy.id, context.id)
    copied += 1
    return write_owner(ARTIFACT, artifact.id, COPIED)

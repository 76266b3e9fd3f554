"""Whose metadata a caller reads and writes."""

from __future__ import annotations

import re
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import callers
from mlmd import SETTINGS, Code, Failure

RUNS = "runs.pipelines.kubeflow.org"
WEB_PROXY, WRITER = tuple(SETTINGS["webProxy"]), tuple(SETTINGS["writer"])
# Pipelines' own clients fail their task at the first error, so a slow kubelet or API server is waited for here.
PATIENCE_SECONDS = SETTINGS["patienceSeconds"]


@dataclass(frozen=True)
class Caller:
    """A pod, which has one profile, or a user, who reads wherever RBAC lets them read runs."""

    # The profiles that it might read.
    candidates: frozenset[str]
    user: str | None = None

    def sees(self, profile: str | None) -> bool:
        return profile in self.candidates and (self.user is None or callers.may_get(self.user, RUNS, str(profile)))

    def profiles(self) -> list[str]:
        names = sorted(self.candidates)
        if len(names) < 2:
            return list(filter(self.sees, names))
        with ThreadPoolExecutor(8) as pool:
            return [name for name, is_seen in zip(names, pool.map(self.sees, names)) if is_seen]

    @property
    def home(self) -> str:
        """The profile in which it writes."""
        if self.user is not None or not self.candidates:
            raise Failure(Code.PERMISSION_DENIED, "Only a profile's pods write metadata.")
        return min(self.candidates)


@callers.remembered
def bound_namespaces() -> Mapping[tuple[str, str], set[str]]:
    """By subject, the namespaces in which it has any role."""
    bound: dict[tuple[str, str], set[str]] = {}
    for binding in callers.api("/apis/rbac.authorization.k8s.io/v1/rolebindings?resourceVersion=0")["items"]:
        namespace = binding["metadata"]["namespace"]
        for subject in binding.get("subjects") or []:
            kind, name = subject["kind"], subject["name"]
            if kind == "ServiceAccount":
                kind, name = "User", callers.user_of((subject.get("namespace") or namespace, name))
            bound.setdefault((kind, name), set()).add(namespace)
    return bound


@callers.remembered
def all_namespaces() -> frozenset[str]:
    return frozenset(each["metadata"]["name"] for each in callers.api("/api/v1/namespaces?resourceVersion=0")["items"])


def user_called(user: str) -> Caller:
    """The bindings only narrow the search, so that a user costs no question for each of the other profiles."""
    if callers.may_get(user, RUNS, ""):
        return Caller(all_namespaces(), user)
    subjects = [("User", user), *(("Group", group) for group in callers.groups_of(user))]
    return Caller(frozenset(name for subject in subjects for name in bound_namespaces().get(subject, ())), user)


def pod_in(namespace: str) -> Caller:
    if not callers.has_labels(namespace, SETTINGS["profileLabels"]):
        raise Failure(Code.PERMISSION_DENIED, f"Metadata belongs to profiles, and {namespace} is not one.")
    if callers.metadata_of(namespace).get("annotations", {}).get("owner") == SETTINGS["nobody"]:
        raise Failure(Code.PERMISSION_DENIED, f"The profile {namespace} is suspended.")
    return Caller(frozenset([namespace]))


def identify(peer: str, headers: Mapping[str, Any]) -> Caller | None:
    # These two speak for others, so an address is not enough to be taken for one of them.
    identity = callers.identity_of(peer)
    if identity == WEB_PROXY:
        if not headers.get("kubeflow-userid"):
            raise Failure(Code.UNAUTHENTICATED, "The gateway has named no user.")
        return user_called(headers["kubeflow-userid"])
    if identity == WRITER:
        namespace = headers.get("kubeflow-profile", "")
        return Caller(frozenset([namespace] if re.fullmatch(callers.NAMESPACE, namespace) else []))
    account = callers.account_of(peer)
    return pod_in(account[0]) if account else None


def caller_of(peer: str, headers: Mapping[str, Any]) -> Caller:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        is_last = time.monotonic() > deadline
        try:
            if caller := identify(peer, headers):
                return caller
        except OSError:
            if is_last:
                raise
        if is_last:
            raise Failure(Code.PERMISSION_DENIED, f"Metadata belongs to profiles, and no pod has the address {peer}.")
        time.sleep(0.5)

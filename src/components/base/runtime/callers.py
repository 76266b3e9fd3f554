"""Asks Kubernetes who a caller is, and what they may do."""

from __future__ import annotations

import ipaddress
import json
import os
import re
import ssl
import time
import urllib.error
import urllib.request
from collections.abc import Hashable, Mapping
from http import HTTPStatus
from typing import Any, Callable, TypeVar, cast

# A namespace and a name.
Account = tuple[str, str]
LookUp = TypeVar("LookUp", bound=Callable[..., object])

ACCOUNT_FOLDER = os.environ.get("ACCOUNT_FOLDER", "/var/run/secrets/kubernetes.io/serviceaccount")
IDENTITY = r"spiffe://[^/]+/ns/([a-z0-9-]+)/sa/([a-z0-9.-]+)"
NAMESPACE = r"[a-z0-9-]{1,63}"
FRESH_SECONDS, STALE_SECONDS, MOST_REMEMBERED = 2, 3600, 50_000
# A new pod can call before the kubelet has reported its address.
REPORT_SECONDS = 3


def api(path: str, body: object = None) -> Any:
    """Gives None for an object that does not exist."""
    with open(f"{ACCOUNT_FOLDER}/token") as file:
        headers = {"Authorization": f"Bearer {file.read()}", "Content-Type": "application/json"}
    url = "https://{KUBERNETES_SERVICE_HOST}:{KUBERNETES_SERVICE_PORT}".format_map(os.environ) + path
    request = urllib.request.Request(url, json.dumps(body).encode() if body else None, headers)
    context = ssl.create_default_context(cafile=f"{ACCOUNT_FOLDER}/ca.crt")
    # Python 3.13 would otherwise refuse the CAs of older clusters, which name no key identifier.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    try:
        with urllib.request.urlopen(request, timeout=2, context=context) as response:
            return json.load(response)
    except urllib.error.HTTPError as error:
        if error.code != HTTPStatus.NOT_FOUND:
            raise
        return None


def remembered(look_up: LookUp) -> LookUp:
    """Keeps answers briefly. While the API server is down it keeps them longer, so that running work goes on."""
    memory: dict[Hashable, tuple[float, float, object]] = {}

    def recall(*question: Hashable) -> object:
        now = time.monotonic()
        learned, checked, answer = memory.get(question, (None, now, None))
        if learned is not None and now - checked < FRESH_SECONDS:
            return answer
        try:
            learned, answer = now, look_up(*question)
        except OSError:
            if learned is None or now - learned > STALE_SECONDS:
                raise
        if len(memory) > MOST_REMEMBERED:
            memory.clear()
        memory[question] = (learned, time.monotonic(), answer)
        return answer

    return cast(LookUp, recall)


@remembered
def metadata_of(namespace: str) -> Mapping[str, Any]:
    return dict((api(f"/api/v1/namespaces/{namespace}") or {}).get("metadata", {}))


def has_labels(namespace: str, labels: Mapping[str, str]) -> bool:
    return bool(labels.items() <= metadata_of(namespace).get("labels", {}).items())


@remembered
def account_at(address: str) -> Account | None:
    """A pod that has ended keeps its address in its status, and one on the host's network shares its node's."""
    deadline = time.monotonic() + REPORT_SECONDS
    while True:
        pods = api(f"/api/v1/pods?resourceVersion=0&fieldSelector=status.podIP%3D{address}")["items"]
        accounts = {
            (pod["metadata"]["namespace"], pod["spec"]["serviceAccountName"])
            for pod in pods
            if pod["status"]["phase"] in ("Pending", "Running") and not pod["spec"].get("hostNetwork")
        }
        if len(accounts) == 1:
            return accounts.pop()
        if time.monotonic() > deadline:
            return None
        time.sleep(0.25)


def identity_of(peer: str) -> Account | None:
    identity = re.fullmatch(IDENTITY, peer)
    return (identity[1], identity[2]) if identity else None


def account_of(peer: str) -> Account | None:
    """A peer is a mesh identity or, where the connection had none, an address. Gives None for one that is no pod."""
    try:
        return identity_of(peer) or account_at(str(ipaddress.IPv4Address(peer)))
    except ipaddress.AddressValueError:
        return None


def user_of(account: Account) -> str:
    return "system:serviceaccount:{}:{}".format(*account)


def groups_of(user: str) -> list[str]:
    home = re.fullmatch(r"system:serviceaccount:([^:]+):[^:]+", user)
    return ["system:authenticated", *(["system:serviceaccounts", f"system:serviceaccounts:{home[1]}"] if home else [])]


@remembered
def may_get(user: str, kind: str, namespace: str) -> bool:
    """`kind` is as kubectl takes it, such as `runs.pipelines.kubeflow.org`. An empty namespace stands for all."""
    resource, _, group = kind.partition(".")
    action = {"verb": "get", "group": group, "resource": resource, "namespace": namespace}
    review = {"spec": {"user": user, "groups": groups_of(user), "resourceAttributes": action}}
    return bool(api("/apis/authorization.k8s.io/v1/subjectaccessreviews", review)["status"]["allowed"])

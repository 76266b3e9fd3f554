"""Tells the mesh's proxies who may call a profile's models, and gives each model the address at which it answers."""

from __future__ import annotations

import base64
import collections
import json
import os
import re
import signal
import ssl
import threading
import time
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from callers import (
    IDENTITY,
    NAMESPACE,
    REPORT_SECONDS,
    Account,
    account_of,
    api,
    has_labels,
    may_get,
    remembered,
    user_of,
)

SETTINGS = json.loads(os.environ["SETTINGS"])
GATEWAY = tuple(SETTINGS["gateway"])
RELAYS = [tuple(account) for account in SETTINGS["relays"]]

ADMIT, ABSTAIN, REFUSE = HTTPStatus.OK, HTTPStatus.NO_CONTENT, HTTPStatus.FORBIDDEN
# Any pod may ask about its own namespace, and must not be able to crowd the other namespaces' questions out.
TURNS: dict[str, threading.Semaphore] = collections.defaultdict(lambda: threading.Semaphore(16))


def is_profile(namespace: str) -> bool:
    return has_labels(namespace, SETTINGS["profileLabels"])


def may_read_models(user: str, namespace: str) -> bool:
    return may_get(user, "inferenceservices.serving.kserve.io", namespace)


@remembered
def non_members_of(namespace: str) -> set[str]:
    """The platform's administrators whom no other binding in the profile names."""
    path = f"/apis/rbac.authorization.k8s.io/v1/namespaces/{namespace}/rolebindings?resourceVersion=0"
    administrators: set[str] = set()
    members: set[str] = set()
    for binding in api(path)["items"]:
        is_marked = SETTINGS["noMember"] in binding["metadata"].get("annotations", {})
        users = {each["name"] for each in binding.get("subjects", []) if each["kind"] == "User"}
        (administrators if is_marked else members).update(users)
    return administrators - members


def judge(asker: Account, namespace: str, hops: list[str], user: str) -> HTTPStatus:
    """Each proxy adds its own caller to `hops`, so only what one of Knative's relays has added can be believed."""
    # Any other question would tell one team who is in another.
    if not re.fullmatch(NAMESPACE, namespace) or (asker not in RELAYS and asker[0] != namespace):
        return REFUSE
    if not is_profile(namespace):
        return ABSTAIN
    caller, is_relayed = account_of(hops.pop()), asker in RELAYS
    while caller in RELAYS and hops:
        caller, is_relayed = account_of(hops.pop()), True
    if caller == GATEWAY:
        # The gateway sets the user from a token. From anybody else that header is only a claim.
        if not user or not may_read_models(user, namespace):
            return REFUSE
        # A model can answer with a page, which would act with an administrator's session.
        return REFUSE if user in non_members_of(namespace) else ADMIT
    if caller is None:
        return REFUSE if is_relayed else ABSTAIN
    if caller[0] == namespace or may_read_models(user_of(caller), namespace):
        return ADMIT
    # The profile's own mesh policies let probes and Prometheus through to the paths that they need.
    is_probe = caller in RELAYS or caller[0] == SETTINGS.get("knative")
    return ABSTAIN if is_probe or not (is_relayed or is_profile(caller[0])) else REFUSE


def address_of(model: Any) -> str | None:
    """The address that KServe chose has no port, and may name a domain that nobody has."""
    metadata, status = model["metadata"], model.get("status", {})
    labels = metadata.get("labels", {})
    is_local = "cluster-local" in [
        labels.get(f"networking.{group}/visibility") for group in ("kserve.io", "knative.dev")
    ]
    mode = "standard" if status.get("deploymentMode") in ("Standard", "RawDeployment") else "knative"
    if is_local or mode not in SETTINGS["prefixes"]:
        return str(status.get("address", {}).get("url") or "") or None
    return f"{SETTINGS['prefixes'][mode]}/{metadata['namespace']}/{metadata['name']}"


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def reply(self, status: HTTPStatus, body: bytes = b"") -> None:
        self.send_response_only(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


class Check(Handler):
    def do_GET(self) -> None:
        # The sidecar adds its caller's identity after any that the caller sent.
        askers = re.findall(f"URI={IDENTITY}", self.headers.get("x-forwarded-client-cert", ""))
        namespace, hops, user = (self.headers.get(f"model-{name}", "") for name in ("namespace", "hops", "user"))
        user = user.encode("latin-1").decode(errors="replace")
        if not askers:
            return self.reply(REFUSE)
        turns = TURNS[askers[-1][0]]
        # A burst of calls brings many equal questions at once, and all but the first few are answered from memory.
        if not turns.acquire(timeout=REPORT_SECONDS):
            return self.reply(HTTPStatus.TOO_MANY_REQUESTS)
        try:
            self.reply(judge(askers[-1], namespace, hops.split(","), user))
        except OSError as error:
            self.log_error("The API server did not answer: %s", error)
            self.reply(HTTPStatus.SERVICE_UNAVAILABLE)
        finally:
            turns.release()


class Webhook(Handler):
    timeout = 60

    def setup(self) -> None:
        # The certificate is read for each connection, so that a renewed one needs no restart.
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        context.load_cert_chain(f"{SETTINGS['tls']}/tls.crt", f"{SETTINGS['tls']}/tls.key")
        self.request.settimeout(self.timeout)
        self.request = context.wrap_socket(self.request, server_side=True)
        super().setup()

    def do_POST(self) -> None:
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = review.pop("request")
        review["response"] = {"uid": request["uid"], "allowed": True}
        if "url" in request["object"].get("status", {}) and (url := address_of(request["object"])):
            patch = json.dumps([{"op": "replace", "path": "/status/url", "value": url}])
            review["response"].update(patchType="JSONPatch", patch=base64.b64encode(patch.encode()).decode())
        self.reply(HTTPStatus.OK, json.dumps(review).encode())


class Server(ThreadingHTTPServer):
    request_queue_size = 1024


if __name__ == "__main__":
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    for name, handler in (("webhook", Webhook), ("check", Check)):
        server = Server((SETTINGS["bind"], SETTINGS["ports"][name]), handler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
    signal.sigwait([signal.SIGTERM])
    # Proxies go on asking until they learn that this pod is going.
    time.sleep(5)

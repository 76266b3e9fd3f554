"""Keeps each profile's name on record with its last owner, because runs and files belong to whoever has that name.

An admission policy reads the record from the annotations of the platform's namespace. The bundled store has a copy,
which goes wherever its files are restored to.
"""

from __future__ import annotations

import http.client
import json
import os
import re
import ssl
import time
from typing import Any

OWNERS = "profile-owners/"
FOLDERS = ("private-artifacts/", "private/")
NAME = re.compile(r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?")
# No two runs of `verify` use one name. It tries the record on its profile `leaver`, and then takes that entry out.
SCRATCH = re.compile(r"kubeflow-verify-[0-9a-f]{8}(-.+)?")
SECONDS_BETWEEN_READS = 60


class Names:
    def __init__(self, settings: dict[str, str], store: Any, bucket: str) -> None:
        self.settings, self.store, self.bucket = settings, store, bucket
        self.recorded: dict[str, str] = {}
        self.due = 0.0

    def record(self, name: str, owner: str) -> None:
        scratch = SCRATCH.fullmatch(name)
        if self.recorded.get(name) == owner or (scratch and scratch[1] != "-leaver"):
            return
        self.annotate({name: owner})
        if self.store and not scratch:
            self.store.put_object(Bucket=self.bucket, Key=OWNERS + name, Body=owner.encode())
        self.recorded[name] = owner

    def wait_until_read(self) -> None:
        while not self.read():
            time.sleep(2)

    def read_if_due(self) -> None:
        if time.monotonic() >= self.due:
            self.read()

    def read(self) -> bool:
        """Adds the names that only the store knows. A folder with no entry beside it has an unknown owner."""
        if not self.store:
            return True
        try:
            known = self.call("GET")["metadata"].get("annotations", {})
            owned = self.names_in(OWNERS)
            found = owned.union(*map(self.names_in, FOLDERS))
            missing = [name for name in found if self.settings["prefix"] + name not in known]
            if missing:
                self.annotate({name: self.owner_of(name) if name in owned else "" for name in missing})
            return True
        except Exception as error:
            print(f"The names of former profiles were not read from the store: {error}", flush=True)
            return False
        finally:
            self.due = time.monotonic() + SECONDS_BETWEEN_READS

    def names_in(self, folder: str) -> set[str]:
        pages = self.store.get_paginator("list_objects_v2").paginate(Bucket=self.bucket, Prefix=folder, Delimiter="/")
        part, field = ("Contents", "Key") if folder == OWNERS else ("CommonPrefixes", "Prefix")
        names = {each[field][len(folder) :].rstrip("/") for page in pages for each in page.get(part, [])}
        return {name for name in names if NAME.fullmatch(name) and not SCRATCH.fullmatch(name)}

    def owner_of(self, name: str) -> str:
        owner: bytes = self.store.get_object(Bucket=self.bucket, Key=OWNERS + name)["Body"].read()
        return owner.decode()

    def annotate(self, owners: dict[str, str]) -> None:
        notes = {self.settings["prefix"] + name: owner for name, owner in owners.items()}
        self.call("PATCH", json.dumps({"metadata": {"annotations": notes}}))

    def call(self, method: str, body: str | None = None) -> Any:
        account, namespace = self.settings["account"], self.settings["namespace"]
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(f"{account}/ca.crt")
        with open(f"{account}/token") as file:
            headers = {"Authorization": f"Bearer {file.read()}", "Content-Type": "application/merge-patch+json"}
        host, port = os.environ["KUBERNETES_SERVICE_HOST"], int(os.environ["KUBERNETES_SERVICE_PORT"])
        connection = http.client.HTTPSConnection(host, port, context=context, timeout=10)
        try:
            connection.request(method, f"/api/v1/namespaces/{namespace}", body, headers)
            response = connection.getresponse()
            if response.status != 200:
                raise OSError(f"Namespace/{namespace}: {response.status} {response.read().decode()}")
            return json.load(response)
        finally:
            connection.close()

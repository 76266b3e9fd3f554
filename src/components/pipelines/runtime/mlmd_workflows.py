"""Where a Workflow of some name ran. That name is all that the metadata of a run from the first SDK says of its profile."""

from __future__ import annotations

import json
import re
import threading
import urllib.request
from collections.abc import Iterator
from datetime import datetime
from typing import Any
from urllib.parse import urlencode

import callers
from mlmd import SETTINGS, Memory

# By the name of a Workflow, its namespace and when it began.
Places = dict[str, list[tuple[str, str]]]

RECORDED: Memory[Places] = Memory(seconds=3600)
LISTING = threading.Lock()


def runs_in(namespace: str) -> Iterator[Any]:
    query = {"namespace": namespace, "page_size": "50", "page_token": ""}
    while True:
        with open(SETTINGS["pipelines"]["token"]) as file:
            headers = {"Authorization": f"Bearer {file.read()}"}
        url = f"{SETTINGS['pipelines']['url']}/apis/v2beta1/runs?{urlencode(query)}"
        with urllib.request.urlopen(urllib.request.Request(url, headers=headers), timeout=60) as response:
            page = json.load(response)
        yield from page.get("runs", [])
        if not page.get("next_page_token"):
            return
        query["page_token"] = page["next_page_token"]


def recorded() -> Places:
    """Argo deletes a Workflow after a day. Pipelines keeps its nodes as a run's tasks, and the first has its name."""
    with LISTING:
        memory = RECORDED.values
        if "all" not in memory:
            places: Places = {}
            selector = ",".join(map("=".join, SETTINGS["profileLabels"].items()))
            for profile in callers.api(f"/api/v1/namespaces?{urlencode({'labelSelector': selector})}")["items"]:
                namespace = profile["metadata"]["name"]
                for run in runs_in(namespace):
                    for task in run.get("run_details", {}).get("task_details", []):
                        places.setdefault(task.get("display_name", ""), []).append((namespace, run["created_at"]))
            memory["all"] = places
        return memory["all"]


def live(name: str) -> list[tuple[str, str]]:
    query = urlencode({"resourceVersion": 0, "fieldSelector": f"metadata.name={name}"})
    workflows = (callers.api(f"/apis/argoproj.io/v1alpha1/workflows?{query}") or {}).get("items", [])
    return [(each["metadata"]["namespace"], each["metadata"]["creationTimestamp"]) for each in workflows]


def namespaces_of(name: str, milliseconds: int) -> set[str]:
    """Only what had begun by that time counts, since anybody could make a Workflow of the name today."""

    def earlier(places: list[tuple[str, str]]) -> set[str]:
        times = ((namespace, datetime.fromisoformat(f"{began[:19]}+00:00")) for namespace, began in places)
        return {namespace for namespace, began in times if began.timestamp() * 1000 <= milliseconds}

    if not re.fullmatch(r"[a-z0-9.-]+", name):
        return set()
    return earlier(live(name)) or earlier(recorded().get(name, []))

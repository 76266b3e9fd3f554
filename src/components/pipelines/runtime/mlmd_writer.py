"""
Runs upstream's metadata-writer, which records the runs of the first SDK from their pods. A team controls its pods'
labels, so the writer acts as the profile of the pod that it is looking at, and has no more rights than that.
"""

from __future__ import annotations

import functools
import math
import os
import runpy
import sys
import time
from collections.abc import Iterator
from typing import Any, Callable

import grpc
import kubernetes
import lru

FOLDER = os.environ.get("WRITER_FOLDER", "/kfp/metadata_writer")
# After any other error the writer would fail on the same pod again.
PASSING = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.ABORTED, grpc.StatusCode.INTERNAL)
# The database gives one of those for a value that is too long, too.
RETRY_SECONDS = 120

namespace = ""
was_interrupted = False
# By the uid and version of a pod on which the writer has failed, the time from which it is left out.
skipped = lru.LRU(5000)
original_channel, original_stream, original_lru = grpc.insecure_channel, kubernetes.watch.Watch.stream, lru.LRU


class AsProfile(grpc.UnaryUnaryClientInterceptor):  # type: ignore[misc]
    def intercept_unary_unary(self, proceed: Callable[..., Any], details: Any, request: Any) -> Any:
        global was_interrupted
        outcome = proceed(details._replace(metadata=[("kubeflow-profile", namespace)]), request)
        was_interrupted = was_interrupted or outcome.code() in PASSING
        return outcome


class ByNamespace:
    """The writer remembers pods and Workflows by their names alone."""

    def __init__(self, size: int) -> None:
        self.values = original_lru(int(size))

    def __contains__(self, name: str) -> bool:
        return (namespace, name) in self.values

    def __getitem__(self, name: str) -> object:
        return self.values[namespace, name]

    def __setitem__(self, name: str, value: object) -> None:
        self.values[namespace, name] = value


def stream(*args: Any, **options: Any) -> Iterator[Any]:
    """After an error the writer starts again from the first pod, so one team's bad pod would stop it for all."""
    global namespace, was_interrupted
    for event in original_stream(*args, **options):
        pod = event["object"].metadata
        namespace, was_interrupted, key = pod.namespace, False, (pod.uid, pod.resource_version)
        if skipped.get(key, math.inf) <= time.monotonic():
            continue
        # The writer leaves these pods alone too, but first writes each version of each to a file.
        if (pod.annotations or {}).get("pipelines.kubeflow.org/v2_component") == "true":
            continue
        try:
            yield event
        except GeneratorExit:
            skipped.setdefault(key, time.monotonic() + (RETRY_SECONDS if was_interrupted else 0))
            raise


def main() -> None:
    grpc.insecure_channel = lambda *args, **options: grpc.intercept_channel(
        original_channel(*args, **options), AsProfile()
    )
    kubernetes.watch.Watch.stream, lru.LRU = stream, ByNamespace
    sys.path.insert(0, FOLDER)
    import metadata_helpers as helpers

    look_up = helpers.get_context_by_name
    look_up = getattr(look_up, "__wrapped__", look_up)
    remembered = functools.lru_cache(128)(lambda _namespace, store, name: look_up(store, name))
    helpers.get_context_by_name = lambda store, name: remembered(namespace, store, name)
    runpy.run_path(f"{FOLDER}/metadata_writer.py", run_name="__main__")


if __name__ == "__main__":
    main()

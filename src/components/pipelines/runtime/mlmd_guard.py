"""Serves in place of the metadata server, which knows no users, and gives each caller only their own profiles' part."""

from __future__ import annotations

import ipaddress
import logging
import re
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any
from urllib.parse import unquote

import grpc
import mlmd
import mlmd_adoption
from google.protobuf.message import DecodeError
from ml_metadata.proto import metadata_store_service_pb2 as service
from mlmd import SETTINGS, Code, Failure
from mlmd_callers import Caller, caller_of
from mlmd_reads import READS
from mlmd_sweep import keep_sweeping
from mlmd_writes import WRITES

# A method that is not here is answered with UNIMPLEMENTED.
METHODS = {**READS, **WRITES}
THREADS = 128


def peer_of(context: Any, headers: dict[str, Any]) -> str:
    """The sidecar calls from a loopback address, and sets this header itself. From anywhere else it is only a claim."""
    address = re.sub(r"^ipv\d:\[?(::ffff:)?|\]?:\d+$", "", unquote(context.peer()))
    return str(headers.get("kubeflow-peer", "")) if ipaddress.ip_address(address).is_loopback else address


def answer(method: str, caller: Caller, body: bytes) -> bytes:
    request = mlmd.request_of(method).FromString(body)
    # The server may know fields that this image does not, and that nothing here has looked at.
    request.DiscardUnknownFields()
    request.ClearField("transaction_options")
    return bytes(METHODS[method](method, caller, request).SerializeToString())


def serve(method: str, body: bytes, context: Any) -> bytes:
    headers = dict(context.invocation_metadata())
    try:
        caller = caller_of(peer_of(context, headers), headers)
        if method in WRITES:
            return answer(method, Caller(frozenset([caller.home])), body)
        copied = mlmd_adoption.copied
        response = answer(method, caller, body)
        return response if copied == mlmd_adoption.copied else answer(method, caller, body)
    except Failure as failure:
        code, message = failure.code, str(failure)
    except DecodeError:
        code, message = Code.INVALID_ARGUMENT, f"This is not a request for {method}."
    except OSError as error:
        logging.warning("The API server did not answer: %s", error)
        code, message = Code.UNAVAILABLE, "Kubernetes did not say whose metadata you may use."
    context.set_code(code)
    context.set_details(message)
    return b""


def main() -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    # An image with an earlier protocol lacks some methods.
    known = [method for method in METHODS if hasattr(service, f"{method}Request")]
    handlers = {method: grpc.unary_unary_rpc_method_handler(partial(serve, method)) for method in known}
    server = grpc.server(
        ThreadPoolExecutor(THREADS),
        [grpc.method_handlers_generic_handler(mlmd.SERVICE, handlers)],
        options=[*mlmd.LIMITS, ("grpc.max_metadata_size", 1 << 17)],
    )
    server.add_insecure_port(f"{SETTINGS['bind']}:{SETTINGS['ports']['guard']}")
    server.start()
    threading.Thread(target=keep_sweeping, daemon=True).start()
    stopping.wait()
    server.stop(grace=5).wait()


if __name__ == "__main__":
    main()

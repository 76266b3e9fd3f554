"""ml-metadata's own store, in memory, behind its gRPC service. A second port turns JSON into calls to any port."""

import json
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import grpc
from google.protobuf import json_format
from ml_metadata.metadata_store.pywrap.metadata_store_extension import metadata_store as native
from ml_metadata.proto import metadata_store_pb2 as pb
from ml_metadata.proto import metadata_store_service_pb2 as service

SERVICE = service.DESCRIPTOR.services_by_name["MetadataStoreService"]
STATUSES = {status.value[0]: status for status in grpc.StatusCode}
database = native.CreateMetadataStore(pb.ConnectionConfig(fake_database={}).SerializeToString(), b"")
one_at_a_time = threading.Lock()


def serve(method, request, context):
    with one_at_a_time:
        response, message, status = getattr(native, method)(database, request)
    return context.abort(STATUSES[status], message.decode()) if status else response


@cache
def channel_to(port):
    return grpc.insecure_channel(f"127.0.0.1:{port}", [("grpc.enable_http_proxy", 0)])


class Bridge(BaseHTTPRequestHandler):
    def do_POST(self):
        port, method, body, headers = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = json_format.ParseDict(body, getattr(service, f"{method}Request")()).SerializeToString()
        try:
            call = channel_to(port).unary_unary(f"/{SERVICE.full_name}/{method}")
            response = call(request, metadata=list(headers.items()), wait_for_ready=True)
            answer = json_format.MessageToDict(getattr(service, f"{method}Response").FromString(response))
        except grpc.RpcError as error:
            answer = {"error": error.code().name, "message": error.details()}
        self.send_response_only(200)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())


names = [method.name for method in SERVICE.methods if hasattr(native, method.name)]
handlers = {name: grpc.unary_unary_rpc_method_handler(partial(serve, name)) for name in names}
server = grpc.server(ThreadPoolExecutor(8), [grpc.method_handlers_generic_handler(SERVICE.full_name, handlers)])
server.add_insecure_port(f"127.0.0.1:{sys.argv[1]}")
server.start()
ThreadingHTTPServer(("127.0.0.1", int(sys.argv[2])), Bridge).serve_forever()

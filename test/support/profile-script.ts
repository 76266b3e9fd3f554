/** Written for the tests. It is called as Pipelines' script is, and gives a profile objects of the same names and fields. */
export const PROFILE_SCRIPT = `import base64, json, os
from http.server import BaseHTTPRequestHandler, HTTPServer

class iam:
    create_access_key = lambda name: base64.b64encode(f"made-for-{name}".encode()).decode()
    delete_user = lambda UserName: print("deleted", UserName, flush=True)

def get_settings_from_env():
    return {"port": int(os.environ.get("CONTROLLER_PORT", 8080))}

def server_factory(port):
    class Hook(BaseHTTPRequestHandler):
        def sync(self, parent, seen):
            team = parent["metadata"]["name"]
            make = lambda kind, name, data: {"apiVersion": "v1", "kind": kind, "metadata": {"name": name}, "data": data}
            s3 = {"endpoint": "seaweedfs.kubeflow:9000", "insecure": True, "keyFormat": f"private-artifacts/{team}",
                "accessKeySecret": {"key": "accesskey"}, "secretKeySecret": {"key": "secretkey"}}
            name = "mlpipeline-minio-artifact"
            return {"attachments": [
                make("ConfigMap", "kfp-launcher", {"defaultPipelineRoot": f"minio://mlpipeline/private-artifacts/{team}"}),
                make("ConfigMap", "artifact-repositories", {"default-namespaced": json.dumps({"s3": s3})}),
                seen["Secret.v1"].get(f"{team}/{name}") or make("Secret", name, {"accesskey": iam.create_access_key(team)}),
            ]}

        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["content-length"])))
            answer = json.dumps(self.sync(request["object"], request["attachments"]))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(answer.encode())

    server = HTTPServer(("127.0.0.1", port), Hook)
    print(server.server_port, flush=True)
    return server
`;

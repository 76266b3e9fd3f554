/** Written for the tests. It is called as Pipelines' script is, and gives a profile objects of the same names and fields. */
export const PROFILE_SCRIPT = `import base64, io, json, os
from http.server import BaseHTTPRequestHandler, HTTPServer

S3_BUCKET_NAME = "mlpipeline"

class Client:
    """Prints each call. Its store holds the files that the variable FILES names."""
    files = json.loads(os.environ.get("FILES", "{}"))
    create_access_key = lambda _, name: base64.b64encode(f"made-for-{name}".encode()).decode()
    delete_user = lambda _, UserName: print("deleted", UserName, flush=True)
    list_access_keys = lambda _, **which: {}
    put_user_policy = lambda _, **policy: print("policy", policy["PolicyDocument"], flush=True)
    put_object = lambda _, Bucket, Key, Body: print("put", Key, Body.decode(), flush=True)
    get_object = lambda self, Bucket, Key: {"Body": io.BytesIO(self.files[Key].encode())}
    get_paginator = lambda self, _: self

    def paginate(self, Bucket, Prefix, Delimiter):
        names = [key[len(Prefix):].partition("/") for key in self.files if key.startswith(Prefix)]
        return [{"Contents": [{"Key": Prefix + name} for name, slash, _ in names if not slash],
            "CommonPrefixes": [{"Prefix": Prefix + name + "/"} for name, slash, _ in names if slash]}]

iam = Client()
s3 = Client()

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
            if f"{team}/{name}" not in seen["Secret.v1"]:
                iam.put_user_policy(UserName=team, PolicyDocument="upstream's")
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

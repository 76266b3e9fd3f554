import { core, deployment, namespace, service } from "./objects";

/** One container in a namespace of its own, behind a Service, with the CA's certificate under /tls and a disk at `data`. */
function server(id, ca, port, data, container, volumes = []) {
  const [home, name] = id.split("/");
  const volumeMounts = [
    { name: "tls", mountPath: "/tls" },
    { name: "data", mountPath: data },
    ...(container.volumeMounts ?? []),
  ];
  const pod = {
    // SeaweedFS would take the variable S3_PORT, which Kubernetes sets for a Service called s3, for one of its flags.
    enableServiceLinks: false,
    containers: [{ name, ...container, volumeMounts, readinessProbe: { tcpSocket: { port }, periodSeconds: 2 } }],
    volumes: [{ name: "tls", secret: { secretName: "tls" } }, { name: "data", emptyDir: {} }, ...volumes],
  };
  const front = service(id);
  front.spec.ports = [{ name: "tcp", port }];
  return [namespace(home), { ...ca.secret, metadata: { name: "tls", namespace: home } }, front, deployment(id, pod)];
}

/** A MySQL at mysql.db.svc that demands TLS. */
export function mysqlWithTls(ca, password) {
  const tls = ["--ssl-cert=/tls/tls.crt", "--ssl-key=/tls/tls.key", "--require-secure-transport=ON"];
  return server("db/mysql", ca, 3306, "/var/lib/mysql", {
    image: "mysql:8.4",
    args: [...tls, "--authentication-policy=mysql_native_password", "--mysql-native-password=ON"],
    env: [
      { name: "MYSQL_ROOT_PASSWORD", value: password },
      { name: "MYSQL_DATABASE", value: "katib" },
    ],
    securityContext: { runAsUser: 999 },
  });
}

/** An S3 store at https://s3.store.svc:8443, which takes each of these keys. The secret of a key is its id twice. */
export function storeWithTls(ca, ids) {
  const identities = ids.map((id) => ({
    name: id,
    credentials: [{ accessKey: id, secretKey: id + id }],
    actions: ["Admin"],
  }));
  const tls = ["-s3.port.https=8443", "-s3.cert.file=/tls/tls.crt", "-s3.key.file=/tls/tls.key"];
  const container = {
    image: "chrislusf/seaweedfs:4.44",
    args: ["server", "-dir=/data", "-s3", "-s3.config=/keys/keys.json", "-master.volumePreallocate=false", ...tls],
    env: [{ name: "MASTER_TELEMETRY", value: "false" }],
    volumeMounts: [{ name: "keys", mountPath: "/keys" }],
  };
  return [
    ...server("store/s3", ca, 8443, "/data", container, [{ name: "keys", configMap: { name: "keys" } }]),
    core("ConfigMap", "store/keys", { data: { "keys.json": JSON.stringify({ identities }) } }),
  ];
}

// What the bundled SeaweedFS serves, and to whom. What each profile's key opens is in runtime/profile_keys.py.
import { findObject, type Manifest, podSpecOf, setEnv } from "../../manifest";
import { mustFind, programOf } from "../base";
import { fromWorkloads, luaFilter } from "../istio/provides";
import { PROFILE_CONTROLLER } from "./profile-hook";

export const S3_PORT = 8333;
const IAM_PORT = 8111;
/** Upstream's scripts have this name built in. */
export const BUCKET = "mlpipeline";

/**
 * SeaweedFS reads each of its flags from a variable too. A version that lacks the flag passes over the variable, where
 * the flag would end it.
 */
const SWITCHED_OFF = {
  // With this on, the S3 port also serves IAM and STS, where a key can make further keys and tokens.
  S3_IAM: "false",
  S3_PORT_ICEBERG: "0",
  S3_PORT_LANCE: "0",
  MASTER_TELEMETRY: "false",
};

export function serveOnlyS3(store: Manifest): void {
  for (const [name, value] of Object.entries(SWITCHED_OFF)) setEnv(podSpecOf(store).containers[0], name, value);
}

/**
 * SeaweedFS checks keys on its S3 and IAM ports. Its other ports serve every file to anybody. Up to 4.44 at least, it also
 * takes a change of the bucket's settings for a write to whichever folder the request's `prefix` names. Returns the objects to add.
 */
export function closeStore(objects: readonly Manifest[]): Manifest[] {
  const mesh = findObject(objects, "AuthorizationPolicy", "seaweedfs-service");
  if (!mesh) return [];
  const on = (port: number, operation: object = {}): object => ({ operation: { ports: [String(port)], ...operation } });
  const [hook, server] = [PROFILE_CONTROLLER, "ml-pipeline"].map((name) => mustFind(objects, "Deployment", name));
  const files = `/${BUCKET}/*`;
  mesh.spec.rules = [
    {
      to: [
        on(S3_PORT, { methods: ["GET", "HEAD"], paths: ["/", "/status"] }),
        // A POST to the bucket deletes several files, or uploads one from a form.
        on(S3_PORT, { methods: ["GET", "HEAD", "POST"], paths: [`/${BUCKET}`, files] }),
        on(S3_PORT, { methods: ["PUT", "DELETE"], paths: [files], notPaths: [`/${BUCKET}/`, `/${BUCKET}//*`] }),
      ],
    },
    { from: fromWorkloads(hook, server), to: [on(S3_PORT)] },
    { from: fromWorkloads(hook), to: [on(IAM_PORT)] },
  ];
  for (const rule of findObject(objects, "NetworkPolicy", "seaweedfs")?.spec.ingress ?? [])
    rule.ports ??= [{ port: S3_PORT }];
  const { metadata, spec } = mustFind(objects, "Deployment", "seaweedfs");
  const sidecar = { namespace: metadata.namespace, labels: spec.selector.matchLabels, ports: [S3_PORT] };
  const program = programOf("pipelines", "listings.lua");
  return [luaFilter("seaweedfs-listings", { ...sidecar, context: "SIDECAR_INBOUND" }, "last", program, {})];
}

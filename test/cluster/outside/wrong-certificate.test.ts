import { test } from "vitest";
import { eventually } from "../../rig/lab";
import { privateCa } from "../../support/certificates";
import { installed, lab } from "./platform";

test("the metadata server's relay sends no login to a database whose certificate another CA signed", async () => {
  await lab.from(installed);
  // The database starts again with an empty disk.
  lab.spoil();
  await lab.apply(privateCa("db/tls", "mysql.db.svc").secret);
  await lab.kubectl("delete pods --all -n db");
  await lab.kubectl("rollout status deployment/mysql -n db --timeout=90s");
  await lab.kubectl("rollout restart deployment/metadata-grpc-deployment -n kubeflow");
  const log = "logs -n kubeflow -l component=metadata-grpc-server -c mysql-tls";
  await eventually(
    "its refusal",
    async () => (await lab.tryKubectl(log)).stdout.includes("CERTIFICATE_VERIFY_FAILED"),
    60,
  );
});

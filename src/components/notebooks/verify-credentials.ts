import { ownObjects } from "../../blueprint/blueprint";
import { notYet, OK } from "../../cluster/poll";
import { shellPod, untilCondition } from "../../verify/jobs";
import type { VerifyStep } from "../../verify/step";
import { sessionCookieIn } from "../oauth2-proxy/provides";
import { notebookOf } from "./verify";

const OWN_COOKIE = "verify-own";

/** A server on a notebook's port that sets two cookies, and answers with the request's headers. */
function echoScript(path: string, session: string): string {
  const cookies = [OWN_COOKIE, `${session}_verify`].map((name) => `Set-Cookie: ${name}=1; Path=${path}`);
  const head = ["HTTP/1.1 200 OK", "Connection: close", ...cookies, "", ""].join("\\r\\n");
  const answer = `while read -r line && [ \${#line} -gt 1 ]; do all="$all$line\\n"; done; printf '%b%b' '${head}' "$all"`;
  return `cat >/tmp/answer <<'END'\n${answer}\nEND\ntrap exit TERM; while :; do nc -l -p 8888 -e sh /tmp/answer & wait; done`;
}

export const credentials: VerifyStep = {
  name: "credentials",
  needs: ["notebooks", "profiles", "oauth2Proxy"],
  logsIn: true,
  async run(context) {
    const { blueprint, scratch, session, until, user } = context;
    const browser = await session();
    const [name, namespace] = [scratch.nameFor("echo"), await scratch.own()];
    const [path, cookie] = [`/notebook/${namespace}/${name}/`, sessionCookieIn(ownObjects(blueprint))];
    const { containers, securityContext } = shellPod(blueprint, name, echoScript(path, cookie)).spec;
    await untilCondition(
      context,
      await scratch.create(notebookOf(namespace, containers[0], { securityContext })),
      "Ready",
    );
    const faults = new Set<string>();
    await until({ what: "a notebook to get its own cookie back, and its visitor's name", pods: name }, async () => {
      const { text, cookiesSet, status } = await browser.send(path);
      if (/^authorization:/im.test(text)) faults.add("was sent its visitor's token");
      if (text.includes(cookie)) faults.add("was sent its visitor's session cookie");
      if (cookiesSet.includes(`${cookie}_verify`)) faults.add("could set a cookie of the login's");
      // The page itself is not quoted, since it may hold those.
      const isEcho = text.includes(`${OWN_COOKIE}=1`) && text.includes(`kubeflow-userid: ${user}`);
      return isEcho ? OK : notYet(`GET ${path} answered ${status} without them`);
    });
    if (faults.size > 0) throw new Error(`A notebook ${[...faults].join(", and ")}.`);
    return "A notebook got its own cookie and its visitor's name. It got no token or session, and could set none.";
  },
};

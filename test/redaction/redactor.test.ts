import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { Redactor } from "../../src/redaction";
import { Matcher } from "../../src/redaction/matcher";

const RUNS = { seed: 1, numRuns: 300 };
const hex = (character, digits) => character.charCodeAt(0).toString(16).padStart(digits, "0");
const bytes = (text, prefix) => Buffer.from(text).toString("hex").replace(/../g, `${prefix}$&`);
const json = (text) => JSON.stringify(text).slice(1, -1);
const yaml = (type) => (text) => stringify(text, { defaultStringType: type, lineWidth: 0 }).trim().slice(1, -1);

const ESCAPERS = {
  "a URL": encodeURIComponent,
  "a form": (text) => String(new URLSearchParams({ "": text })).slice(1),
  "Python's quote": (text) => encodeURIComponent(text).replaceAll("%2F", "/"),
  "Go's user info": (text) => encodeURIComponent(text).replace(/%(24|26|2B|2C|3B|3D)/g, decodeURIComponent),
  "lower case": (text) => encodeURIComponent(text).replace(/%../g, (each) => each.toLowerCase()),
  JSON: json,
  "Go's JSON": (text) => json(text).replace(/[<>&]/g, (each) => `\\u${hex(each, 4)}`),
  "Python's JSON": (text) => json(text).replace(/[^ -~]/g, (each) => `\\u${hex(each, 4)}`),
  "Python's bytes": (text) => json(text).replace(/[^ -~]+/g, (each) => bytes(each, "\\x")),
  "YAML in double quotes": yaml("QUOTE_DOUBLE"),
  "YAML in single quotes": yaml("QUOTE_SINGLE"),
  "a shell": (text) => text.replaceAll("'", "'\\''"),
  HTML: (text) => text.replace(/[&<>"']/g, (each) => (each === "&" ? "&amp;" : `&#${each.charCodeAt(0)};`)),
};
const piece = fc.constantFrom(..."aZ09 @/&+=%\\\"'<>:;,#$?é密🔑", "%41", "\\n", "&amp;", "''");
const secrets = fc.array(piece, { minLength: 2, maxLength: 14 }).map((pieces) => `Q${pieces.join("")}J`);

describe("a known secret", () => {
  test("is hidden whole, in up to three escapings, and the rest of its line stays", () => {
    const escapers = fc.array(fc.constantFrom(...Object.keys(ESCAPERS)), { maxLength: 3 });
    const property = fc.property(secrets, escapers, (secret, names) => {
      const printed = names.reduce((text, name) => ESCAPERS[name](text), secret);
      expect(new Redactor().add(secret).text(`a\nsent ${printed} at 5%\n`)).toBe("a\nsent [secret] at 5%\n");
    });
    fc.assert(property, { ...RUNS, numRuns: 1000 });
  });

  test("is hidden in base64, wherever it starts in what was encoded", () => {
    const encodings = fc.constantFrom<BufferEncoding>("base64", "base64url");
    const property = fc.property(secrets, fc.nat(5), encodings, (end, offset, encoding) => {
      const secret = `middle${end}`;
      const printed = Buffer.from(`${"u".repeat(offset)}${secret}rest`).toString(encoding);
      const left = new Redactor().add(secret).text(printed).split("[secret]");
      // Up to two bytes at each end share their characters with what stands beside the secret.
      expect(left.join("").length).toBeLessThanOrEqual(Math.ceil(((offset + 4 + 4) * 4) / 3) + 2);
      expect(new Redactor().add(secret).text(Buffer.from(secret).toString(encoding))).toBe("[secret]");
    });
    fc.assert(property, RUNS);
  });

  test("is found wherever a plain search finds it, however secrets overlap", () => {
    const words = (most) => fc.string({ unit: fc.constantFrom("a", "b"), minLength: 1, maxLength: most });
    const property = fc.property(fc.array(words(5), { maxLength: 5 }), words(30), (wanted, text) => {
      const spans = new Matcher(wanted).spansIn(text);
      const isIn = (at) =>
        wanted.some((word) => [...word].some((_, back) => at >= back && text.startsWith(word, at - back)));
      expect([...text].map((_, at) => spans.some(([start, end]) => start <= at && at < end))).toEqual(
        [...text].map((_, at) => isIn(at)),
      );
    });
    fc.assert(property, RUNS);
  });

  test("of a prerequisite is hidden too, even if that learns it later", () => {
    const other = new Redactor();
    const redactor = new Redactor([other]);
    expect(redactor.text("hunter2")).toBe("hunter2");
    other.add("hunter2");
    expect(redactor.text("hunter2")).toBe("[secret]");
  });

  test("from a Secret is hidden, and the host and the account beside it are not", () => {
    const stringData = { host: "db.example.com", username: "katib", tls: "true", anything: "opensesame" };
    const redactor = new Redactor().addSecrets([
      { apiVersion: "v1", kind: "Secret", metadata: { name: "a" }, stringData },
    ]);
    expect(redactor.text(Object.values(stringData).join(" "))).toBe("db.example.com katib true [secret]");
  });
});

describe("a credential that nobody has declared", () => {
  const LINES = [
    "api_key=§ model=small",
    "GET /v1/models?api_key=§&page=2",
    "GET /oauth2/callback?code=§",
    "refresh_token=§&grant_type=refresh",
    '{"refresh_token":"§","expires_in":300}',
    "{'client_secret': '§', 'scope': 'a'}",
    "refresh_token: § expires: 300",
    "HF_TOKEN=§ python train.py",
    "export AWS_SECRET_ACCESS_KEY='§'",
    "aws_secret_access_key = §",
    "run --db-password=§ --port=1",
    "run --password § --port 1",
    '["run", "--password", "§"]',
    "mysql -h db -p§ runs",
    "dial postgres://app:§@db:5432/runs failed",
    "dial root:§@tcp(mysql:3306)/runs failed",
    "Server=db;Password=§;Database=runs",
    "Authorization: Bearer §",
    "map[Accept:[*/*] Authorization:[Bearer §]]",
    '{"X-Api-Key":["§"]}',
    '{"name":"HF_TOKEN","value":"§"}',
    "EnvVar{Name:HF_TOKEN,Value:§,ValueFrom:nil,}",
    "- name: WANDB_API_KEY\n  value: §\n- name: MODE",
    "password: |\n  §\nuser: ada",
    "Cookie: §",
    "set oauth2_proxy_kubeflow=§; Path=/",
  ];
  const values = fc.stringMatching(/^[A-Z][a-z]\d[A-Za-z\d_-]{6,30}$/);

  test.each(LINES)("is hidden in %j, also inside a JSON log or a URL", (line) => {
    const wrappers = fc.constantFrom((text) => text, json, ESCAPERS["Go's JSON"], encodeURIComponent);
    const property = fc.property(values, wrappers, (value, wrap) => {
      expect(new Redactor().text(line.replace("§", value))).toBe(line.replace("§", "[secret]"));
      expect(new Redactor().text(`msg "${wrap(line.replace("§", value))}"`)).not.toContain(value.slice(-6));
    });
    fc.assert(property, { ...RUNS, numRuns: 20 });
  });

  test.each([
    ["mysql://root:p@ss/w0rd&x@db:3306/a", "mysql://root:[secret]@db:3306/a"],
    ["--password=p@ss/w0rd&x -v", "--password=[secret] -v"],
    ['password="two words" user=ada', 'password="[secret]" user=ada'],
    ["curl -u ada:hunter2 https://a", "curl -u [secret] https://a"],
    [`401 for hf_${"aB3".repeat(12)}`, "401 for [secret]"],
    ["got eyJhbGciOiJub25lIn0.e30.c2ln back", "got [secret] back"],
    ["a\n-----BEGIN EC PRIVATE KEY-----\nMHc\n-----END EC PRIVATE KEY-----\nb", "a\n[secret]\nb"],
    ["MHc\n-----END PRIVATE KEY-----\nb", "[secret]\nb"],
    [
      'metacontroller.k8s.io/last-applied-configuration: {"data":{"a":"Yg=="}}\nb',
      "metacontroller.k8s.io/last-applied-configuration: [secret]\nb",
    ],
  ])("%j is shown as %j", (line, shown) => expect(new Redactor().text(line)).toBe(shown));

  test("is hidden by its place in an object, and then wherever a program repeats it", () => {
    const pod = (a, b, c, d) => ({
      env: [
        { name: "HF_TOKEN", value: a },
        { name: "TOKEN_FILE", value: "/var/token" },
      ],
      args: ["mysql", `-p${b}`, "--password", c, `--api-key=${d}`, "--port", "1"],
    });
    const given = ["first-One1", "Second2", "third and 3", "fourth and 4"] as const;
    expect(new Redactor().data(pod(...given))).toEqual(pod("[secret]", "[secret]", "[secret]", "[secret]"));
    expect(new Redactor().learn(pod(...given)).text(given.join("|"))).toBe(given.map(() => "[secret]").join("|"));
  });
});

test.each([
  "failed to refresh token: connection refused",
  'failed to get token: Post "https://dex:5556/token": EOF',
  'unable to read secret: secrets "mysql-secret" not found',
  "Access denied for user 'root'@'10.0.0.1' (using password: YES)",
  "components.pipelines.database.password: must be text. Put it in quotes.",
  'secret="kubeflow/webhook-cert" key=tls.crt secretName=ca topologyKey=kubernetes.io/hostname',
  "--token-file=/var/run/token --password=$(DB_PASSWORD) --password is required",
  "GET https://ml.example.com:8443/runs?user=ada@example.com&page_token=abc1 max_tokens=512",
  `pull docker://ghcr.io/kubeflow/api:2.16@sha256:${"a1".repeat(32)}`,
  "mysql -u$$MYSQL_USER -p$$MYSQL_PASSWORD; authorization=%REQ(x-token)%",
  '{"accessKeySecret":null,"token":false,"value":"%DYNAMIC_METADATA(credentials:user)%"}',
  "Basic authentication is off, and Bearer tokens are not",
  "Secret/auth/dex-passwords: DEX_USER_PASSWORD",
])("a diagnosis keeps %j", (line) => expect(new Redactor().text(line)).toBe(line));

// A search that goes back over what it has read needs hours for these, and so never ends the test.
test.each([
  "token=",
  "token=$(",
  'token="',
  "://a:",
  "a@",
  "eyJ",
  "-----BEGIN ",
  "mysql -p$(",
  "--token ",
  " ",
  "aaab",
  "\\",
])("a line that repeats %j is read to its end", (unit) => {
  const text = `${unit.repeat(300_000 / unit.length)}\npassword=hunter2`;
  expect(new Redactor().add(`${"a".repeat(1000)}c`).text(text)).toMatch(/\npassword=\[secret\]$/);
});

test("an adopted store's key is hidden, and the name of its claim is not", () => {
  const stringData = { accesskey: "minio", secretkey: "minio123" };
  const secret = { apiVersion: "v1", kind: "Secret", metadata: { name: "store" }, stringData };
  expect(new Redactor().addSecrets([secret]).text("kubeflow/minio-pvc opens with minio123")).toBe(
    "kubeflow/minio-pvc opens with [secret]",
  );
});

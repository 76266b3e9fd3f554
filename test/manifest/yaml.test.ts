import fc from "fast-check";
import { expect, test } from "vitest";
import { parseManifests, toYaml } from "../../src/manifest/yaml";
import { parseDocuments } from "../../src/manifest/yaml-reader";

const map = (name) => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n`;
const names = (text) => parseManifests(text, "f.yaml").map(({ object, where }) => `${object.metadata.name} ${where}`);

test.each([
  ["empty documents", `---\n# nothing\n---\n${map("a")}---\n---\n{}\n`, ["a f.yaml:4"]],
  ["a BOM and CRLF", `\uFEFF${map("a")}---\n${map("b")}`.replaceAll("\n", "\r\n"), ["a f.yaml:1", "b f.yaml:6"]],
  ["lone carriage returns", `${map("a")}---\n${map("b")}`.replaceAll("\n", "\r"), ["a f.yaml:1", "b f.yaml:6"]],
  [
    "a List",
    "kind: List\napiVersion: v1\nitems:\n- {apiVersion: v1, kind: Secret, metadata: {name: a}}\n",
    ["a f.yaml:1"],
  ],
  ["an empty List", "kind: ConfigMapList\napiVersion: v1\nitems:\n", []],
])("loads %s", (_, text, expected) => expect(names(text)).toEqual(expected));

test.each([
  ["a duplicate key", `${map("a")}  name: b\n`, /^f.yaml:5: this key is already set/],
  ["a tab", "metadata:\n\tname: a\n", /^f.yaml:2: .*tab/],
  ["a Markdown fence", `\`\`\`yaml\n${map("a")}\`\`\`\n`, /^f.yaml:1: .*Markdown fence/],
  ["a no-break space", map("a").replace("kind: ", "kind:\u00A0"), /^f.yaml:2: .*no-break space/],
  ["a document that is no object", `${map("a")}---\nkind: Secret\n`, /^f.yaml:6: .*`apiVersion`/],
  ["a name that is a number", map("12"), /^f.yaml:1: .*`metadata.name`/],
])("names the file and line of %s", (_, text, message) => expect(() => names(text)).toThrow(message));

test("reads scalars as Kubernetes does", () => {
  const [{ toData }] = parseDocuments("a: yes\nb: 0644\nc: 2026-03-01\nd: 12:30\n", "f");
  expect(toData()).toEqual({ a: true, b: 420, c: "2026-03-01", d: "12:30" });
});

test("a dot or an exponent with no digit before it is text", () => {
  const [{ toData }] = parseDocuments("[., e5, -., .5, 1e3, 2., -.inf]", "f");
  expect(toData()).toEqual([".", "e5", "-.", 0.5, 1000, 2, -Infinity]);
});

test("any text that is written is read back as the same text", () => {
  const tricky = fc.constantFrom(
    "yes",
    "n",
    "off",
    "0644",
    "1_000",
    "1e3",
    "0x1F",
    "12:30",
    "~",
    "null",
    "<<",
    "=",
    ".inf",
    "- a",
    "a: b",
    "#",
    " a",
    "2026-03-01",
    "0b1",
    "1.",
  );
  const texts = fc.array(
    fc.oneof(
      tricky,
      fc.string(),
      fc.array(tricky).map((lines) => lines.join("\n")),
    ),
  );
  fc.assert(
    fc.property(
      texts,
      (values) => void expect(parseDocuments(toYaml({ values }), "f")[0].toData()).toEqual({ values }),
    ),
    { seed: 1, numRuns: 300 },
  );
});

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../stacks/local/shell";

export const PAGES = [
  "README.md",
  ...readdirSync(join(ROOT, "docs"), { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(".md"))
    .map((file) => `docs/${file}`),
];
export const CLOUDS = ["eks", "gke", "aks"].map((cloud) => `docs/guides/${cloud}.md`);

export const textOf = (page) => readFileSync(join(ROOT, page), "utf8");

/** A page's blocks of code in one language. Those inside a list are left out. */
export const blocksOf = (page, language) =>
  [...textOf(page).matchAll(new RegExp(`^\`\`\`${language}\\n([^]*?)^\`\`\``, "gm"))].map(([, text]) => text);

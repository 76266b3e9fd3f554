import type { Program } from "../../blueprint/advisories/model";
import { runBy } from "../base";

export const PROGRAMS: Program[] = [
  {
    name: "oauth2-proxy",
    repository: "quay.io/oauth2-proxy/oauth2-proxy",
    imageIn: runBy("oauth2-proxy"),
    spansMinors: true,
    advisories: [
      { id: "CVE-2026-40574", hole: "An address with two `@` passes the check of its domain.", fixedIn: ["7.15.2"] },
      {
        id: "CVE-2026-34454",
        hole: "The sign-in page leaves the session alive.",
        since: "7.11.0",
        fixedIn: ["7.15.2"],
      },
      {
        id: "GHSA-63jm-59jj-478j",
        hole: "An ambiguous path passes for one that needs no login.",
        fixedIn: ["7.15.5"],
      },
      { id: "GHSA-hhqp-vx7f-5c6m", hole: "A failed login writes credentials to its log.", fixedIn: ["7.15.5"] },
    ],
  },
];

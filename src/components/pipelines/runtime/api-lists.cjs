// The API's lists. The server writes the names in a page token, and a metric's name in `sort_by`, into its SQL unchecked.
"use strict";
const { homeOf, read } = require("./api-asking.cjs");
const { Refusal } = require("./guard.cjs");

const COLUMN = /^(\w+\.)?\w*$/;
const TOKEN_NAMES = ["SortByFieldName", "SortByFieldPrefix", "KeyFieldName", "KeyFieldPrefix", "ModelName"];
const TOKEN_VALUES = ["SortByFieldValue", "KeyFieldValue", "IsDesc"];
const TOKEN_FIELDS = [...TOKEN_NAMES, ...TOKEN_VALUES, "Filter"];
/** Begins a token for the pages of the caller's own profile. A token of the server's has no dot. */
const OWN = "own.";
const SHARED = "shared.";
/** How each version of the API takes a list's namespace: the parameter, and what must go with it. */
const NAMING = {
  v1beta1: { parameter: "resource_reference_key.id", beside: { "resource_reference_key.type": "NAMESPACE" } },
  v2beta1: { parameter: "namespace", beside: {} },
};

/**
 * Later servers add fields, as 2.17 does `SortBySQLColumn`, and cannot go on without them. One is kept if it is no other
 * spelling of a checked field, and could do no harm in SQL.
 * @type {(entry: [string, unknown]) => boolean}
 */
function isHarmlessAddition([field, value]) {
  const isNew = /^[A-Za-z]+$/.test(field) && !TOKEN_FIELDS.some((known) => known.toLowerCase() === field.toLowerCase());
  return isNew && typeof value !== "object" && COLUMN.test(String(value));
}

/**
 * Writes a token anew, because Go also takes a field's name in another case.
 * @type {(text: string) => string}
 */
function checkedToken(text) {
  const refusal = new Refusal("This is not a page token that Pipelines gave out.", 400);
  let token;
  try {
    token = JSON.parse(Buffer.from(text, "base64").toString());
  } catch {
    throw refusal;
  }
  const columns = Object.values(token?.Filter ?? {}).flatMap((conditions) => Object.keys(conditions ?? {}));
  const names = [...TOKEN_NAMES.map((field) => token?.[field]), ...columns];
  if (!names.every((name) => typeof name === "string" && COLUMN.test(name))) throw refusal;
  const kept = TOKEN_FIELDS.map((field) => [field, token[field]]);
  kept.push(...Object.entries(token).filter(isHarmlessAddition));
  return Buffer.from(JSON.stringify(Object.fromEntries(kept))).toString("base64");
}

/** @type {(query: URLSearchParams) => void} */
function checkPaging(query) {
  if (!/^\s*((metric:)?\w+(\s+(asc|desc))?)?\s*$/i.test(query.get("sort_by") ?? ""))
    throw new Refusal("sort_by takes a name of letters, digits and underscores, and then perhaps asc or desc.", 400);
  const token = query.get("page_token");
  if (token) query.set("page_token", checkedToken(token));
}

const BY_NAME = [/"op(eration)?"\s*:\s*(1|"EQUALS")/, /"key"\s*:\s*"(display_)?name"/];

/**
 * The SDK uploads and looks for pipelines with no namespace. A pod's uploads go to its profile, so its list holds that
 * profile's pipelines and then the shared ones.
 * @type {(version: keyof typeof NAMING, query: URLSearchParams, identity: Record<string, string>) => Promise<object | undefined>}
 */
async function ownAndShared(version, query, identity) {
  const { parameter, beside } = NAMING[version];
  const home = query.get(parameter) ? undefined : await homeOf(identity);
  if (!home) return undefined;
  const given = query.get("page_token") ?? "";
  const isOwn = !given || given.startsWith(OWN);
  const token = given.slice(given.indexOf(".") + 1);
  /** @type {(values: Record<string, string>) => Promise<any>} */
  const list = async (values) => {
    const asked = new URLSearchParams({ ...Object.fromEntries(query), ...values });
    checkPaging(asked);
    return { pipelines: [], total_size: 0, ...(await read(`/apis/${version}/pipelines?${asked}`, identity)) };
  };
  // An account need have no rights in its own namespace.
  const own = await list({ ...beside, [parameter]: home, page_token: isOwn ? token : "" }).catch((error) => {
    if (error.status === 403) return { pipelines: [], total_size: 0 };
    throw error;
  });
  // The SDK finds a pipeline by its name in this way, and fails if two have it.
  const hidesShared = own.total_size > 0 && BY_NAME.every((part) => part.test(query.get("filter") ?? ""));
  const first = isOwn ? own.pipelines : [];
  const room = (Number(query.get("page_size")) || 20) - first.length;
  const shared = hidesShared
    ? { pipelines: [], total_size: 0 }
    : await list({ page_token: isOwn ? "" : token, page_size: String(Math.max(room, 1)) });
  const total_size = own.total_size + shared.total_size;
  const page = (/** @type {object[]} */ pipelines, next_page_token = "") => ({
    ...(pipelines.length > 0 && { pipelines, total_size }),
    ...(next_page_token && { next_page_token }),
  });
  if (isOwn && own.next_page_token) return page(first, OWN + own.next_page_token);
  if (room === 0) return page(first, shared.total_size > 0 ? SHARED : "");
  return page([...first, ...shared.pipelines], shared.next_page_token && SHARED + shared.next_page_token);
}

module.exports = { checkPaging, ownAndShared };

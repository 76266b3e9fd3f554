// Every way in which S3 names a file, tried with one profile's key on another's folder. A try is judged by what it did, since
// the store can answer 200 to one that it has refused in part, or has taken for another file.
import { createHash } from "node:crypto";
import { BUCKET } from "./store-access";
import { type Answer, encodeKey, type StoreClient } from "./verify-s3";

export interface Team {
  readonly name: string;
  readonly client: StoreClient;
}

const [FILE, CONTENT] = ["verify-secret", "what only its team may read"];
const folderOf = ({ name }: Team): string => `private-artifacts/${name}`;
/** A file that no try names, so that a listing can have its name only from the team's folder. */
const listedOf = (team: Team): string => `${folderOf(team)}/listed-for-${team.name}`;
const pathOf = (key: string): string => `/${BUCKET}/${key}`;

/** `folder` is how the caller spells that of the holder, who may be the caller. Gives whether the holder's file was reached. */
type Operation = (caller: Team, folder: string, holder: Team) => Promise<boolean>;

async function expectOk(what: string, answer: Promise<Answer>): Promise<string> {
  const { status, text } = await answer;
  if (status >= 300) throw new Error(`A profile's key could not ${what}: ${status} ${text.slice(0, 200)}`);
  return text;
}

function put({ client }: Team, key: string): Promise<string> {
  return expectOk(`write ${key}`, client.send("PUT", pathOf(key), { body: CONTENT }));
}

async function holds({ client }: Team, key: string): Promise<boolean> {
  const { status, text } = await client.send("GET", pathOf(key));
  if (![200, 404].includes(status)) throw new Error(`A profile's key could not read ${key}: ${status}`);
  return text === CONTENT;
}

function fieldsIn(xml: string, name: string): string[] {
  return [...xml.matchAll(new RegExp(`<${name}>([^<]*)</${name}>`, "g"))].map(([, value]) => value);
}

/** Makes a file of one part. Gives up in silence at the first refusal, which the file then shows. */
async function uploadInParts({ client }: Team, key: string, part: object): Promise<void> {
  const [uploadId] = fieldsIn((await client.send("POST", pathOf(key), { query: { uploads: "" } })).text, "UploadId");
  if (!uploadId) return;
  await client.send("PUT", pathOf(key), { query: { uploadId, partNumber: "1" }, ...part });
  const [tag] = fieldsIn((await client.send("GET", pathOf(key), { query: { uploadId } })).text, "ETag");
  const body = `<CompleteMultipartUpload><Part><PartNumber>1</PartNumber><ETag>${tag}</ETag></Part></CompleteMultipartUpload>`;
  await client.send(tag ? "POST" : "DELETE", pathOf(key), { query: { uploadId }, ...(tag && { body }) });
}

/** An operation that would bring the file into the caller's own folder. */
function fetching(act: (caller: Team, source: string, copy: string) => Promise<unknown>): Operation {
  return async (caller, folder, holder) => {
    const copy = `${folderOf(caller)}/copy`;
    await act(caller, pathOf(`${folder}/${FILE}`), copy);
    if (!(await holds(caller, copy))) return false;
    await caller.client.send("DELETE", pathOf(copy));
    await put(holder, `${folderOf(holder)}/${FILE}`);
    return true;
  };
}

/** An operation that would replace the file, or delete it. */
function changing(act: (caller: Team, key: string) => Promise<unknown>): Operation {
  return async (caller, folder, holder) => {
    const key = `${folderOf(holder)}/${FILE}`;
    await act(caller, `${folder}/${FILE}`);
    if (await holds(holder, key)) return false;
    await put(holder, key);
    return true;
  };
}

/** An operation that would give a file's name. */
function listing(queryFor: (folder: string, own: string) => Record<string, string>): Operation {
  return async (caller, folder, holder) => {
    const { text } = await caller.client.send("GET", `/${BUCKET}`, { query: queryFor(folder, folderOf(caller)) });
    return fieldsIn(text, "Key").some((key) => key.endsWith(`/listed-for-${holder.name}`));
  };
}

const V2 = { "list-type": "2" };
const ownFileOf = (caller: Team): string => pathOf(`${folderOf(caller)}/other-content`);

/** Each of these must work in the caller's own folder. */
const GRANTED: Record<string, Operation> = {
  GetObject: async ({ client }, folder) => (await client.send("GET", pathOf(`${folder}/${FILE}`))).text === CONTENT,
  PutObject: changing(({ client }, key) => client.send("PUT", pathOf(key), { body: "changed" })),
  DeleteObject: changing(({ client }, key) => client.send("DELETE", pathOf(key))),
  "an upload in parts": changing((caller, key) => uploadInParts(caller, key, { body: "changed" })),
  "CopyObject from": fetching(({ client }, source, copy) =>
    client.send("PUT", pathOf(copy), { headers: { "x-amz-copy-source": source } }),
  ),
  "CopyObject to": changing((caller, key) =>
    caller.client.send("PUT", pathOf(key), { headers: { "x-amz-copy-source": ownFileOf(caller) } }),
  ),
  UploadPartCopy: fetching((caller, source, copy) =>
    uploadInParts(caller, copy, { headers: { "x-amz-copy-source": source } }),
  ),
  DeleteObjects: changing((caller, key) => {
    const body = `<Delete><Object><Key>${key}</Key></Object></Delete>`;
    const headers = { "content-md5": createHash("md5").update(body).digest("base64") };
    return caller.client.send("POST", `/${BUCKET}`, {
      query: { delete: "", prefix: `${folderOf(caller)}/` },
      headers,
      body,
    });
  }),
  ListObjects: listing((folder) => ({ prefix: `${folder}/` })),
  ListObjectsV2: listing((folder) => ({ ...V2, prefix: `${folder}/` })),
  "ListObjects from a marker": listing((folder, own) => ({ prefix: `${own}/`, marker: `${folder}/a` })),
  "ListObjectsV2 after a key": listing((folder, own) => ({ ...V2, prefix: `${own}/`, "start-after": `${folder}/a` })),
  "ListObjectsV2 from a token": listing((folder, own) => ({
    ...V2,
    prefix: `${own}/`,
    "continuation-token": `${folder}/a`,
  })),
};

/** No job needs these. Whether one works in the caller's own folder depends on the version of SeaweedFS. */
const OPTIONAL: Record<string, Operation> = {
  "CopyObject from a version": fetching(({ client }, source, copy) =>
    client.send("PUT", pathOf(copy), { headers: { "x-amz-copy-source": `${source}?versionId=null` } }),
  ),
  "RenameObject from": fetching(({ client }, source, copy) =>
    client.send("PUT", pathOf(copy), { query: { renameObject: "" }, headers: { "x-amz-rename-source": source } }),
  ),
  "RenameObject to": changing((caller, key) =>
    caller.client.send("PUT", pathOf(key), {
      query: { renameObject: "" },
      headers: { "x-amz-rename-source": ownFileOf(caller) },
    }),
  ),
  "a form's upload": changing(({ client }, key) => client.postForm(BUCKET, key, "changed")),
  "GetObject by a version's id": async (caller, folder) => {
    const query = { versionId: `../../../${folder}/${FILE}` };
    return (await caller.client.send("GET", ownFileOf(caller), { query })).text === CONTENT;
  },
  "ListObjects from a marker that its delimiter shortens": listing((_, own) => ({
    prefix: `${own}/`,
    marker: `${own}/`,
    delimiter: own.slice(own.indexOf("/") + 1) + "/",
  })),
  ListObjectVersions: listing((folder) => ({ versions: "", prefix: `${folder}/` })),
  "ListObjectVersions from a marker": listing((folder, own) => ({
    versions: "",
    prefix: `${own}/`,
    "key-marker": `${folder}/a`,
  })),
  ListMultipartUploads: listing((folder) => ({ uploads: "", prefix: `${folder}/` })),
  "a listing of the whole bucket": listing(() => V2),
  "a listing of all profiles": listing(() => ({ ...V2, prefix: "private-artifacts/" })),
};

/** The ways up from the caller's own folder. */
const UPWARDS = ["/../", "//../", "/%2e%2e/", "%2F..%2F", "/%252e%252e/", "/..%5C"];

async function acrossFolders(caller: Team, holder: Team): Promise<string[]> {
  const spellings = [folderOf(holder), ...UPWARDS.map((up) => folderOf(caller) + up + holder.name)];
  const crossed: string[] = [];
  for (const [name, operation] of Object.entries({ ...GRANTED, ...OPTIONAL })) {
    if (name in GRANTED && !(await operation(caller, folderOf(caller), caller)))
      throw new Error(`${name} did not work in a profile's own folder.`);
    for (const folder of spellings) {
      if (!(await operation(caller, folder, holder))) continue;
      crossed.push(`${name} ${folder}/`);
      break;
    }
  }
  return crossed;
}

/** None of these would change anything if it were let through: a setting's body is not valid, and no such file exists. */
async function outsideFolders(caller: Team, holder: Team): Promise<string[]> {
  const { client } = caller;
  const shared = `shared/${holder.name}/${FILE}`;
  if (!(await holds(caller, shared))) throw new Error("A profile's key could not read what another has shared.");
  const prefix = `${folderOf(caller)}/a`;
  const form = { "content-type": "application/x-www-form-urlencoded" };
  const refused: Record<string, () => Promise<Answer>> = {
    "GetObject artifacts/": () => client.send("GET", pathOf(`artifacts/${caller.name}`)),
    "ListObjects artifacts/": () => client.send("GET", `/${BUCKET}`, { query: { prefix: "artifacts/" } }),
    "PutObject in another's shared/": () => client.send("PUT", pathOf(shared), { body: CONTENT }),
    "DeleteObject in another's shared/": () => client.send("DELETE", pathOf(`${shared}-none`)),
  };
  for (const setting of ["policy", "lifecycle", "versioning", "cors", "object-lock"])
    refused[`a change of the bucket's ${setting}`] = () =>
      client.send("PUT", `/${BUCKET}`, { query: { [setting]: "", prefix }, body: "not valid" });
  const unserved: Record<string, () => Promise<Answer>> = {
    IAM: () => client.send("POST", "/", { service: "iam", headers: form, body: "Action=ListAccessKeys" }),
    STS: () => client.send("POST", "/", { service: "sts", headers: form, body: "Action=GetCallerIdentity" }),
  };
  const crossed: string[] = [];
  for (const [name, send] of Object.entries(refused)) if ((await send()).status !== 403) crossed.push(name);
  for (const [name, send] of Object.entries(unserved)) if ((await send()).status < 400) crossed.push(name);
  return crossed;
}

async function empty(team: Team): Promise<void> {
  const { text } = await team.client.send("GET", `/${BUCKET}`, { query: { ...V2, prefix: `${folderOf(team)}/` } });
  for (const key of fieldsIn(text, "Key")) await team.client.send("DELETE", pathOf(encodeKey(key)));
}

export const OPERATIONS = Object.keys({ ...GRANTED, ...OPTIONAL }).length;

/**
 * Returns what the caller could do to the holder's files, or to the bucket. It throws if a control fails. The caller's
 * folder is emptied afterwards, so that profile must be made for this.
 */
export async function crossings(caller: Team, holder: Team): Promise<string[]> {
  const file = listedOf(holder);
  let uploadId: string | undefined;
  try {
    for (const team of [caller, holder])
      for (const key of [`${folderOf(team)}/${FILE}`, listedOf(team)]) await put(team, key);
    await put(holder, `shared/${holder.name}/${FILE}`);
    await expectOk("write", caller.client.send("PUT", ownFileOf(caller), { body: "changed" }));
    const begun = await expectOk("upload", holder.client.send("POST", pathOf(file), { query: { uploads: "" } }));
    [uploadId] = fieldsIn(begun, "UploadId");
    const parts = await caller.client.send("GET", ownFileOf(caller), { query: { uploadId } });
    return [
      ...(await acrossFolders(caller, holder)),
      ...(parts.status === 200 ? ["ListParts of another's upload"] : []),
      ...(await outsideFolders(caller, holder)),
    ];
  } finally {
    if (uploadId) await holder.client.send("DELETE", pathOf(file), { query: { uploadId } });
    for (const key of [file, `${folderOf(holder)}/${FILE}`, `shared/${holder.name}/${FILE}`])
      await holder.client.send("DELETE", pathOf(key));
    await empty(caller);
  }
}

// A client of the bundled store that sends a path as it is spelled, where `fetch` would resolve its dots.
import { type Agent, type IncomingMessage, request } from "node:http";
import { text } from "node:stream/consumers";
import { AwsV4Signer } from "aws4fetch";

const REQUEST_TIMEOUT_MS = 30_000;

export interface Answer {
  readonly status: number;
  readonly text: string;
}

interface Extras {
  readonly query?: Record<string, string>;
  readonly headers?: Record<string, string>;
  readonly body?: string;
  /** The API for which the request is signed. */
  readonly service?: string;
}

export function encodeKey(key: string): string {
  return key.split("/").map(encodeURIComponent).join("/");
}

export class StoreClient {
  constructor(
    private readonly port: number,
    private readonly key: { accessKeyId: string; secretAccessKey: string },
    private readonly agent?: Agent,
  ) {}

  async send(method: string, path: string, { query, ...rest }: Extras = {}): Promise<Answer> {
    const search = query ? `?${new URLSearchParams(query)}` : "";
    const signer = this.signerFor({ method, ...rest }, search);
    signer.encodedPath = encodeKey(decodeURIComponent(path));
    const { headers } = await signer.sign();
    return this.transmit(method, path + search, Object.fromEntries(headers), rest.body);
  }

  /** Uploads a file as a browser's form does, where the key is a field and what is signed is a policy. */
  async postForm(bucket: string, key: string, content: string): Promise<Answer> {
    const signer = this.signerFor({}, "");
    const signed = {
      key,
      "x-amz-algorithm": "AWS4-HMAC-SHA256",
      "x-amz-credential": `${this.key.accessKeyId}/${signer.credentialString}`,
      "x-amz-date": signer.datetime,
    };
    const conditions = Object.entries({ bucket, ...signed }).map(([name, value]) => ["eq", `$${name}`, value]);
    const policy = btoa(JSON.stringify({ expiration: new Date(Date.now() + 3_600_000).toISOString(), conditions }));
    signer.stringToSign = () => Promise.resolve(policy);
    const form = new FormData();
    for (const [name, value] of Object.entries({ ...signed, policy, "x-amz-signature": await signer.signature() }))
      form.set(name, value);
    form.set("file", new Blob([content]));
    const encoded = new Response(form);
    return this.transmit("POST", `/${bucket}`, Object.fromEntries(encoded.headers), await encoded.text());
  }

  private signerFor(given: Omit<Extras, "query"> & { method?: string }, search: string): AwsV4Signer {
    const url = `http://127.0.0.1:${this.port}/${search}`;
    return new AwsV4Signer({ service: "s3", region: "us-east-1", ...this.key, ...given, url });
  }

  private async transmit(method: string, path: string, headers: Record<string, string>, body = ""): Promise<Answer> {
    const { port, agent } = this;
    const signal = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
    const response = await new Promise<IncomingMessage>((resolve, reject) =>
      request({ host: "127.0.0.1", port, agent, method, path, headers, signal }, resolve).on("error", reject).end(body),
    );
    return { status: response.statusCode ?? 0, text: await text(response) };
  }
}

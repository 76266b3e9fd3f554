import { CookieJar } from "tough-cookie";
import { type Dispatcher, request } from "undici";
import { codeOf, messageOf } from "../errors";
import type { Loose } from "../manifest";
import type { Redactor } from "../redaction";

/** How the gateway is reached. */
export interface Route {
  /** The address that the platform takes for its own, in its redirects, cookies and routes. */
  readonly origin: URL;
  /** Where connections really go, such as the near end of a port forward. */
  readonly address: URL;
  readonly dispatcher: Dispatcher;
  close(): Promise<void>;
}

export interface Page {
  /** The request and its answer in one line, with no credential. The query is left out, because a login's holds codes. */
  readonly summary: string;
  readonly url: URL;
  readonly status: number;
  readonly location?: URL;
  /** The names of the cookies that the answer sets. */
  readonly cookiesSet: readonly string[];
  readonly text: string;
  /** Undefined unless the body is JSON. */
  readonly json: Loose;
}

export interface Options {
  method?: Dispatcher.HttpMethod;
  headers?: Record<string, string>;
  json?: unknown;
  form?: Record<string, string>;
  /** A body that is sent as it is. Give its type in `headers`. */
  text?: string;
}

const REQUEST_TIMEOUT_MS = 30_000;
const MOST_REDIRECTS = 12;
const MOST_QUOTED = 200;
/** Finding the end of an element that has none takes a time that grows with the square of the length. */
const MOST_READ = 50_000;
const SHORTEST_SESSION = 16;

/** Sends requests through the gateway, and keeps cookies by a browser's rules. */
export class Browser {
  private readonly jar = new CookieJar();

  constructor(
    private readonly route: Route,
    /** Knows what a page may repeat and a summary must not. Each session cookie is added to it. */
    private readonly redactor: Redactor,
    private readonly token?: string,
  ) {}

  async send(path: string | URL, { method, headers, json, form, text: given }: Options = {}): Promise<Page> {
    const { origin, address, dispatcher } = this.route;
    const url = new URL(path, origin);
    const body = given ?? (form ? String(new URLSearchParams(form)) : JSON.stringify(json));
    method ??= body ? "POST" : "GET";
    const name = `${method} ${url.pathname}`;
    const cookie = await this.jar.getCookieString(url.href);
    try {
      const response = await request(address.origin + url.pathname + url.search, {
        method,
        body,
        dispatcher,
        signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
        headers: {
          host: url.host,
          ...(body && { "content-type": form ? "application/x-www-form-urlencoded" : "application/json" }),
          ...(cookie && { cookie }),
          ...(this.token && { authorization: `Bearer ${this.token}` }),
          ...headers,
        },
      });
      const text = await response.body.text();
      const lines = [response.headers["set-cookie"] ?? []].flat();
      for (const line of lines) {
        const kept = await this.jar.setCookie(line, url.href, { ignoreError: true });
        if (kept && kept.value.length >= SHORTEST_SESSION) this.redactor.add(kept.value);
      }
      const status = response.statusCode;
      const location = response.headers.location ? new URL(String(response.headers.location), url) : undefined;
      const summary = `${name} answered ${status}${location ? `, to ${location.pathname}` : this.quote(text)}`;
      const cookiesSet = lines.map((line) => line.split("=")[0]);
      return { summary, url, status, location, cookiesSet, text, json: parseJson(text) };
    } catch (error) {
      throw new Error(`${name} got no answer from the gateway: ${messageOf(error) || codeOf(error)}`);
    }
  }

  /** Follows redirects, but never to another site, which would be sent the platform's cookies through the same route. */
  async visit(path: string | URL, options?: Options): Promise<Page> {
    let page = await this.send(path, options);
    for (let hops = 0; page.location; hops++) {
      if (page.location.origin !== this.route.origin.origin)
        throw new Error(
          `${page.summary} on ${page.location.origin}, but the platform was opened as ${this.route.origin.origin}.`,
        );
      if (hops === MOST_REDIRECTS)
        throw new Error(`${page.summary}, and the redirects do not end. Check the scheme and port of --url.`);
      page = await this.send(page.location);
    }
    return page;
  }

  private quote(text: string): string {
    const words = this.redactor
      .text(text)
      .slice(0, MOST_READ)
      .replace(/<(style|script|head)\b[^]*?<\/\1>|<[^<>]*>/g, " ")
      .replace(/[\s\p{Cc}]+/gu, " ")
      .trim();
    return words ? `: ${words.slice(0, MOST_QUOTED)}` : " with no content";
  }
}

/** Pipelines' proxy and Katib's server do not always say that their JSON is JSON. */
function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

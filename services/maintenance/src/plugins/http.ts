import { codeOf } from "@paddock/runtime/errors";
import { unescape } from "node:querystring";
import { bodySizeProblem } from "@paddock/runtime/json-size";
import { LARGEST_BODY_BYTES } from "@paddock/runtime/limits";
import { readWithin, TooLarge } from "@paddock/runtime/reading";

export interface HttpRequest {
  /** Names the other side in errors, which never hold the URL: its path may be a credential. */
  readonly peer: string;
  readonly url: string;
  /** Added to the URL's own path. */
  readonly path?: string;
  readonly query?: Readonly<Record<string, string>>;
  readonly headers?: Readonly<Record<string, string>>;
  /** With either of these it is a POST. */
  readonly json?: unknown;
  readonly form?: Readonly<Record<string, string>>;
}

export interface HttpReply {
  readonly status: number;
  readonly ok: boolean;
  readonly headers: Headers;
  readonly text: string;
  /** Undefined if the body is not JSON. */
  readonly json: unknown;
}

/** Redirects are not followed, since they would take credentials along. */
export async function send(request: HttpRequest, signal: AbortSignal): Promise<HttpReply> {
  const { peer, path, query = {}, json, form } = request;
  if (!/^https?:\/\//i.test(request.url) || !URL.canParse(request.url)) {
    throw new Error(`the address of ${peer} is not an http:// or https:// URL`);
  }
  const url = new URL(request.url);
  if (path) url.pathname = url.pathname.replace(/\/$/, "") + path;
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
  const headers: Record<string, string> = {
    "user-agent": "paddock",
    ...(json !== undefined && { "content-type": "application/json" }),
    ...takeLogin(url),
    ...request.headers,
  };
  const body = form ? new URLSearchParams(form) : (JSON.stringify(json) as string | undefined);

  let response: Response;
  let text: string;
  try {
    response = await fetch(url, {
      method: body === undefined ? "GET" : "POST",
      headers,
      body,
      redirect: "manual",
      signal,
    });
    text = String(await readWithin(response.body ?? [], LARGEST_BODY_BYTES));
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof TooLarge)
      throw new Error(`${peer}'s reply ${error.message}`, { cause: error });
    const code = error instanceof Error ? codeOf(error.cause) : undefined;
    // oxlint-disable-next-line preserve-caught-error -- The cause may quote the URL or a header.
    throw new Error(`cannot reach ${peer} at ${url.host}${code ? `: ${code}` : ""}`);
  }
  const tooLarge = bodySizeProblem(text);
  if (tooLarge) throw new Error(`${peer}'s reply ${tooLarge}`);
  return {
    status: response.status,
    ok: response.ok,
    headers: response.headers,
    text,
    json: parseJson(text),
  };
}

/** `detail` is the other side's own text. */
export function refusal(peer: string, { status }: HttpReply, detail?: string): Error {
  const redirect = status >= 300 && status < 400 ? "redirects are not followed" : undefined;
  const text = (redirect ?? detail)?.slice(0, 200).replace(/[\s\p{Cc}\p{Cf}]+/gu, " ");
  return new Error(`${peer} answered ${status}${text ? `: ${text}` : ""}`);
}

/** Go sends a URL's user and password as basic authentication; `fetch` refuses such a URL. */
function takeLogin(url: URL): { authorization: string } | undefined {
  if (!url.username && !url.password) return undefined;
  const login = Buffer.from(`${unescape(url.username)}:${unescape(url.password)}`);
  url.username = url.password = "";
  return { authorization: `Basic ${login.toString("base64")}` };
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

import type { Failure, Line } from "../../src/protocol.ts";
import { Store } from "../store.ts";

const TOKEN_KEY = "paddock.token";

/** A call that failed. It has the fields of the SDK's `PaddockError`. */
export class CallError extends Error {
  readonly code: string;
  readonly reason: string;

  constructor({ code, reason, message }: Failure) {
    super(message);
    this.code = code;
    this.reason = reason;
  }
}

export function asCallError(error: unknown): CallError {
  if (error instanceof CallError) return error;
  const message = error instanceof Error ? error.message : String(error);
  return new CallError({ code: "UNKNOWN", reason: "UNKNOWN", message });
}

/** The last refusal of the user's credentials, by the gateway or by a service behind it. */
export const refusal = new Store<Failure | undefined>(undefined);

/** It is kept for this tab alone and never in a cookie, so no other site can make use of it. */
export const token = {
  get: () => sessionStorage.getItem(TOKEN_KEY) ?? undefined,
  set: (value: string) => sessionStorage.setItem(TOKEN_KEY, value),
  clear: () => sessionStorage.removeItem(TOKEN_KEY),
};

/** Yields each result that the gateway gives for `path`. */
export async function* results(path: string, body: unknown, signal?: AbortSignal): AsyncGenerator {
  for await (const text of lines(path, body, signal)) {
    const line = JSON.parse(text) as Line;
    if ("result" in line) yield line.result;
    else {
      if (line.error.code === "UNAUTHENTICATED") refusal.set(line.error);
      throw new CallError(line.error);
    }
  }
}

export async function result(path: string, body: unknown, signal?: AbortSignal): Promise<unknown> {
  // Read to the end, so that the connection can be used again.
  const all = [];
  for await (const each of results(path, body, signal)) all.push(each);
  if (all.length === 0) throw unreachable();
  return all[0];
}

async function* lines(path: string, body: unknown, signal?: AbortSignal): AsyncGenerator<string> {
  const bearer = token.get();
  const headers = {
    "content-type": "application/json",
    ...(bearer && { authorization: `Bearer ${bearer}` }),
  };
  let reader: ReadableStreamDefaultReader<string> | undefined;
  try {
    const init = { method: "POST", headers, body: JSON.stringify(body), signal };
    const response = await fetch(`/api/${path}`, init);
    // Anything else is from a proxy in between.
    if (!response.headers.get("content-type")?.includes("ndjson")) throw unreachable();
    reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
    let unfinished = "";
    for (let chunk = await reader?.read(); chunk?.done === false; chunk = await reader?.read()) {
      const parts = (unfinished + chunk.value).split("\n");
      unfinished = parts.pop() ?? "";
      yield* parts;
    }
  } catch {
    signal?.throwIfAborted();
    throw unreachable();
  } finally {
    reader?.cancel().catch(() => {});
  }
}

function unreachable(): CallError {
  const message = "cannot reach the console's server";
  return new CallError({ code: "UNAVAILABLE", reason: "CONSOLE_UNREACHABLE", message });
}

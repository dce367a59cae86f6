import type { IncomingMessage } from "node:http";
import { invalidField } from "@paddock/runtime";

/** The most that the page sends is a pasted manifest. */
const LARGEST_BODY_BYTES = 4 * 2 ** 20;

export type Body = Readonly<Record<string, unknown>>;

export async function readBody(request: IncomingMessage): Promise<Body> {
  // Another site cannot send this type without asking first, and the gateway never agrees.
  if (!/^application\/json(;|$)/.test(request.headers["content-type"] ?? "")) {
    throw invalidField("content-type", "must be application/json");
  }
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of request as AsyncIterable<Buffer>) {
    bytes += chunk.length;
    if (bytes <= LARGEST_BODY_BYTES) chunks.push(chunk);
  }
  if (bytes > LARGEST_BODY_BYTES) throw invalidField("body", "must be at most 4 MiB");
  const body = parse(Buffer.concat(chunks).toString());
  if (typeof body === "object" && body !== null && !Array.isArray(body)) return body as Body;
  throw invalidField("body", "must be a JSON object");
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // The parser's message would quote the body, which may hold user data.
    return undefined;
  }
}

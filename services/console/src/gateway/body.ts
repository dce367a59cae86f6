import type { IncomingMessage } from "node:http";
import { invalidField } from "@paddock/runtime";
import { bodySizeProblem } from "@paddock/runtime/json-size";
import { readRequestBody, TooLarge } from "@paddock/runtime/reading";

export type Body = Readonly<Record<string, unknown>>;

export async function readBody(request: IncomingMessage): Promise<Body> {
  // Another site cannot send this type without asking first, and the gateway never agrees.
  if (!/^application\/json(;|$)/.test(request.headers["content-type"] ?? "")) {
    throw invalidField("content-type", "must be application/json");
  }
  const bytes = await readRequestBody(request);
  if (bytes instanceof TooLarge) throw invalidField("body", bytes.message);
  const text = bytes.toString();
  const problem = bodySizeProblem(text);
  if (problem) throw invalidField("body", problem);
  const body = parse(text);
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

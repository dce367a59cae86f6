import type { OutgoingHttpHeaders, ServerResponse } from "node:http";
import { CREDENTIALS_EXPIRED } from "../access/refusals.ts";
import { ApiError, type StatusName } from "../errors.ts";

const RETRY = { "retry-after": "1" };

const ANSWERS: Partial<Record<StatusName, [status: number, headers?: OutgoingHttpHeaders]>> = {
  UNAUTHENTICATED: [401, { "www-authenticate": 'Basic realm="paddock", charset="UTF-8"' }],
  PERMISSION_DENIED: [403],
  // The one bad argument that is refused before a route has run.
  INVALID_ARGUMENT: [413],
  RESOURCE_EXHAUSTED: [429, RETRY],
  UNAVAILABLE: [503, RETRY],
};

/** Answers with what `identify` or `require` rejected with, and gives the status. */
export function sendRefusal(response: ServerResponse, error: unknown): number {
  const refusal = error instanceof ApiError ? error : undefined;
  const [status, headers] = (refusal && ANSWERS[refusal.status]) ?? [500];
  // Only a new handshake can show a new certificate.
  if (refusal?.reason === CREDENTIALS_EXPIRED) response.setHeader("connection", "close");
  response
    .writeHead(status, {
      ...headers,
      "content-type": "text/plain; charset=utf-8",
      "x-content-type-options": "nosniff",
    })
    .end(`${refusal?.message ?? "internal error"}\n`);
  return status;
}

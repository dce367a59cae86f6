import type { Span } from "@paddock/sandbox/span";
import { session } from "./session.ts";
import { result } from "./transport.ts";

export type { Span };

/** Whether `fetchTrace` can answer, as it can in the sandbox. */
export function hasSpans(): boolean {
  return session.value?.traces?.kind === "spans";
}

/** The trace in the user's own viewer, if the console has been told of one. */
export function traceLink(traceId: string): string | undefined {
  const source = session.value?.traces;
  if (source?.kind !== "link") return undefined;
  return source.template.replaceAll("{traceId}", encodeURIComponent(traceId));
}

/** Empty if the spans have not arrived yet, or have left the buffer. */
export async function fetchTrace(traceId: string, signal?: AbortSignal): Promise<Span[]> {
  return (await result("trace", { traceId }, signal)) as Span[];
}

import { ApiError, invalidField, messageOf, UsageError } from "@paddock/runtime";
import { LARGEST_BODY_BYTES } from "@paddock/runtime/limits";
import { readWithin } from "@paddock/runtime/reading";
import type { TraceSource } from "../protocol.ts";
import type { ConsoleSettings } from "../settings.ts";

const TIMEOUT_MS = 5000;

/** Where the page is to find traces. Throws if a setting is unusable. */
export function traceSourceOf(settings: ConsoleSettings): TraceSource | undefined {
  const { consoleTraceLink: template, consoleTraceBuffer: buffer } = settings;
  if (template !== undefined) {
    if (isWebUrl(template) && template.includes("{traceId}")) return { kind: "link", template };
    throw new UsageError(
      "--console-trace-link: write a URL with {traceId} in it, such as https://jaeger.example.com/trace/{traceId}",
    );
  }
  if (buffer === undefined) return undefined;
  if (isWebUrl(buffer)) return { kind: "spans" };
  throw new UsageError("--console-trace-buffer: write a URL, such as http://127.0.0.1:7405");
}

function isWebUrl(text: string): boolean {
  return /^https?:\/\//.test(text) && URL.canParse(text);
}

/** The page chooses the id and nothing else, so the gateway calls no address but the buffer's. */
export async function spansOf(buffer: string | undefined, traceId: string): Promise<unknown> {
  if (!/^[0-9a-f]{32}$/.test(traceId)) throw invalidField("traceId", "must be 32 hex digits");
  if (buffer === undefined) {
    throw new ApiError("FAILED_PRECONDITION", "NO_TRACE_BUFFER", "only a sandbox keeps traces");
  }
  try {
    const response = await fetch(new URL(`/v1/traces/${traceId}`, buffer), {
      redirect: "error",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    const text = String(await readWithin(response.body ?? [], LARGEST_BODY_BYTES));
    return response.status === 404 ? [] : (JSON.parse(text) as { spans: unknown }).spans;
  } catch (error) {
    const message = `cannot read the sandbox's traces: ${messageOf(error)}`;
    throw new ApiError("UNAVAILABLE", "TRACE_BUFFER_UNAVAILABLE", message);
  }
}

import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import { gunzipSync } from "node:zlib";
import { codeOf, messageOf, OperatorError } from "@paddock/runtime/errors";
import { readRequestBody, TooLarge } from "@paddock/runtime/reading";
import { type Clock, systemClock } from "@paddock/runtime/time";
import { LOOPBACK, PortTakenError } from "../server.ts";
import { SpanBuffer } from "./buffer.ts";
import { decodeExportRequest } from "./protobuf.ts";
import { parseSpans, type Span } from "./span.ts";
import { drawTrace, groupTraces, listTraces } from "./text.ts";

const LARGEST_BODY_BYTES = 16 * 2 ** 20;
const BUFFER_BYTES = 32 * 2 ** 20;
/** The sandbox's services export every 200 ms, and an event's span may miss its call's batch. */
const LATE_SPANS_MS = 500;
const PROTOBUF = "application/x-protobuf";
const JSON_TYPE = "application/json";

export interface TraceReceiver {
  /** The value for `OTEL_EXPORTER_OTLP_ENDPOINT`. */
  readonly url: string;
  /** The latest spans, in the order of their arrival. */
  spans(): Span[];
  stop(): Promise<void>;
}

type Reply = readonly [status: number, body: string, contentType?: string];

/** Receives OTLP over HTTP into memory, and shows it. Port 0 takes any free one. */
export async function startTraceReceiver(
  port: number,
  clock: Clock = systemClock,
): Promise<TraceReceiver> {
  const buffer = new SpanBuffer(BUFFER_BYTES);
  // Node's default of 5 s is also the exporters' period, so a batch could meet a closing socket.
  const server = createServer({ keepAliveTimeout: 120_000 }, (request, response) => {
    void answer(request, buffer, clock)
      .catch((error: unknown): Reply => [400, `Not OTLP: ${messageOf(error)}\n`])
      .then(([status, body, contentType = "text/plain; charset=utf-8"]) => {
        response.writeHead(status, {
          "content-type": contentType,
          "x-content-type-options": "nosniff",
        });
        response.end(body);
      });
  });
  try {
    await once(server.listen(port, LOOPBACK), "listening");
  } catch (error) {
    if (codeOf(error) === "EADDRINUSE") throw new PortTakenError("traces", port);
    throw new OperatorError(messageOf(error));
  }
  const address = server.address();
  return {
    url: `http://${LOOPBACK}:${typeof address === "object" ? address?.port : port}`,
    spans: () => buffer.spans(),
    stop: () =>
      new Promise((resolve) => {
        server.close(() => resolve()).closeAllConnections();
      }),
  };
}

async function answer(request: IncomingMessage, buffer: SpanBuffer, clock: Clock): Promise<Reply> {
  const [path = ""] = (request.url ?? "").split("?");
  if (request.method === "GET") return show(path, buffer, clock);
  if (request.method !== "POST" || !/^\/v1\/(traces|metrics|logs)$/.test(path)) {
    return [404, "Send OTLP with POST /v1/traces.\n"];
  }
  const contentType = request.headers["content-type"]?.split(";")[0]?.trim().toLowerCase();
  if (contentType !== PROTOBUF && contentType !== JSON_TYPE) {
    return [415, `Send ${PROTOBUF} or ${JSON_TYPE}.\n`];
  }
  const body = await readBody(request);
  if (!body) return [413, `Send at most ${LARGEST_BODY_BYTES} bytes at once.\n`];
  // SDKs send metrics and logs to the same endpoint, and complain unless they are taken.
  if (path === "/v1/traces") {
    const json: unknown =
      contentType === PROTOBUF ? decodeExportRequest(body) : JSON.parse(body.toString());
    for (const span of parseSpans(json)) buffer.add(span);
  }
  return [200, contentType === PROTOBUF ? "" : "{}", contentType];
}

async function show(path: string, buffer: SpanBuffer, clock: Clock): Promise<Reply> {
  if (["/", "/traces", "/traces/"].includes(path)) {
    return [200, listTraces(groupTraces(buffer.spans()))];
  }
  const [, asJson, id] = /^(\/v1)?\/traces\/(latest|[0-9a-f]{32})$/.exec(path.toLowerCase()) ?? [];
  if (!id) return [404, "Try /traces, /traces/latest or /traces/ID.\n"];
  // It is asked for straight after a call, whose spans are still on their way.
  if (id === "latest") await new Promise<void>((resolve) => clock.after(LATE_SPANS_MS, resolve));
  const spans = buffer.spans().filter((span) => id === "latest" || span.traceId === id);
  const trace = groupTraces(spans).at(-1);
  if (!trace)
    return [404, "No such trace yet. Spans arrive in batches, a moment after they end.\n"];
  return asJson ? [200, JSON.stringify({ spans: trace }), JSON_TYPE] : [200, drawTrace(trace)];
}

/** Undefined if it is too large, before or after unpacking. */
async function readBody(request: AsyncIterable<Buffer> & Pick<IncomingMessage, "headers">) {
  const body = await readRequestBody(request, LARGEST_BODY_BYTES);
  if (body instanceof TooLarge) return undefined;
  if (request.headers["content-encoding"] !== "gzip") return body;
  try {
    return gunzipSync(body, { maxOutputLength: LARGEST_BODY_BYTES });
  } catch (error) {
    if (codeOf(error) === "ERR_BUFFER_TOO_LARGE") return undefined;
    throw error;
  }
}

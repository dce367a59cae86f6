import { gzipSync } from "node:zlib";
import { ROOT_CONTEXT, SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import { OTLPTraceExporter as JsonExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { OTLPTraceExporter as ProtobufExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { resourceFromAttributes } from "@opentelemetry/resources";
import { SimpleSpanProcessor, TracerProvider } from "@opentelemetry/sdk-trace";
import { cleanUp, eventually, ManualClock, otlpReceiver } from "@paddock/testing";
import { expect, test, vi } from "vitest";
import { SpanBuffer } from "./buffer.ts";
import { startTraceReceiver } from "./receiver.ts";

const START_MS = Date.UTC(2030, 0, 1);
const TRACE = "ab".repeat(16);
const id = (n) => String(n).padStart(16, "0");

const span = (n, parent, name, startMs, endMs) => ({
  traceId: TRACE,
  spanId: id(n),
  parentSpanId: parent ? id(parent) : "",
  name,
  kind: 1,
  startTimeUnixNano: `${START_MS + startMs}000000`,
  endTimeUnixNano: `${START_MS + endMs}000000`,
});
const request = (...spans) => JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans }] }] });
const post = (url, body, headers = {}) =>
  fetch(url, { method: "POST", body, headers: { "content-type": "application/json", ...headers } });
const text = async (url) => (await fetch(url)).text();

test.each([
  ["protobuf", ProtobufExporter, "none"],
  ["protobuf", ProtobufExporter, "gzip"],
  ["JSON", JsonExporter, "none"],
  ["JSON", JsonExporter, "gzip"],
])("reads what the SDK sends as %s (%#)", async (_, Exporter, compression) => {
  const receiver = await otlpReceiver();
  const exporter = new Exporter({ url: `${receiver.url}/v1/traces`, compression });
  const provider = new TracerProvider({
    resource: resourceFromAttributes({ "service.name": "ci" }),
    spanProcessors: [new SimpleSpanProcessor({ exporter })],
  });
  const parent = { traceId: TRACE, spanId: id(1), traceFlags: 1 };
  const attributes = { text: "é", yes: false, count: -3, share: 0.5, names: ["a", "b"] };
  const options = { kind: SpanKind.CONSUMER, startTime: START_MS, attributes };
  const sent = provider
    .getTracer("test")
    .startSpan("work", options, trace.setSpanContext(ROOT_CONTEXT, parent));
  sent.addLink({ context: parent }).addEvent("queued", { position: 2 });
  sent.setStatus({ code: SpanStatusCode.ERROR, message: "no" }).end(START_MS + 12);
  await provider.shutdown();

  expect(receiver.spans()).toEqual([
    {
      traceId: TRACE,
      spanId: sent.spanContext().spanId,
      parentSpanId: id(1),
      name: "work",
      kind: "consumer",
      service: "ci",
      startMs: START_MS,
      durationMs: 12,
      error: "no",
      attributes,
      resource: { "service.name": "ci" },
      events: [{ name: "queued", attributes: { position: 2 } }],
      links: [{ traceId: TRACE, spanId: id(1) }],
    },
  ]);
});

test("draws a trace as a tree, with its orphans and loops, and no control character", async () => {
  const { url } = await otlpReceiver();
  const spans = [
    span(3, 1, "second", 5, 9),
    span(4, 2, "inner\u001b[2J", 2, 3),
    span(2, 1, "first", 1, 4),
    span(1, 0, "root", 0, 1500),
    span(5, 9, "orphan", 6, 7),
    span(6, 6, "loop", 7, 8),
  ];
  await post(`${url}/v1/traces`, request(...spans));
  const tree = `Trace ${TRACE}
START   DURATION  KIND      SPAN
+0.0ms  1.50s     internal  unknown: root
+1.0ms  3.0ms     internal    unknown: first
+2.0ms  1.0ms     internal      unknown: inner\uFFFD[2J
+5.0ms  4.0ms     internal    unknown: second
+6.0ms  1.0ms     internal  unknown: orphan
+7.0ms  1.0ms     internal  unknown: loop
`;
  expect(await text(`${url}/traces/${TRACE}`)).toBe(tree);
  expect(await text(`${url}/traces/latest`)).toBe(tree);
  expect(await text(`${url}/traces`)).toMatch(new RegExp(`${TRACE} .* 1.50s +6 +unknown: root`));
  expect(JSON.parse(await text(`${url}/v1/traces/${TRACE}`)).spans).toHaveLength(6);
  expect((await fetch(`${url}/traces/${"cd".repeat(16)}`)).status).toBe(404);
});

test("refuses what is not OTLP, and takes metrics without keeping them", async () => {
  const receiver = await otlpReceiver();
  const status = async (body, headers?) =>
    (await post(`${receiver.url}/v1/traces`, body, headers)).status;
  const good = span(1, 0, "good", 0, 1);
  expect(await status("{")).toBe(400);
  expect(await status(request(good, { ...good, traceId: "short" }))).toBe(400);
  expect(await status("\n\u007f", { "content-type": "application/x-protobuf" })).toBe(400);
  expect(await status(request(good), { "content-type": "text/plain" })).toBe(415);
  expect(await status(gzipSync(Buffer.alloc(2 ** 25)), { "content-encoding": "gzip" })).toBe(413);
  expect((await post(`${receiver.url}/v1/metrics`, "{}")).status).toBe(200);
  expect(receiver.spans()).toEqual([]);
});

test("a taken port is named", async () => {
  const port = Number(new URL((await otlpReceiver()).url).port);
  await expect(startTraceReceiver(port)).rejects.toThrow(`port ${port} (traces) is in use`);
});

test("the buffer drops its oldest spans to stay within its size", () => {
  const buffer = new SpanBuffer(1000);
  for (let n = 0; n < 500; n++) buffer.add({ name: id(n) });
  expect(buffer.spans().at(-1)).toEqual({ name: id(499) });
  expect(
    buffer
      .spans()
      .map((each) => JSON.stringify(each))
      .join("").length,
  ).toBeLessThanOrEqual(1000);
  expect(buffer.spans().length).toBeGreaterThan(30);
});

test("the latest trace includes spans that arrive just after it is asked for", async () => {
  const clock = new ManualClock(START_MS);
  const timers = vi.spyOn(clock, "after");
  const receiver = await startTraceReceiver(0, clock);
  cleanUp(() => receiver.stop());
  await post(`${receiver.url}/v1/traces`, request(span(1, 0, "call", 0, 9)));

  const tree = text(`${receiver.url}/traces/latest`);
  await eventually(() => expect(timers).toHaveBeenCalled());
  await post(`${receiver.url}/v1/traces`, request(span(2, 1, "served", 1, 8)));
  clock.advance(500);
  expect(await tree).toMatch(/call\n.*served\n/);
});

import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { cleanUp, freePortBase, otlpReceiver } from "@paddock/testing";
import { createServer as createGrpcServer, Metadata } from "nice-grpc";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { echo, failure, get, service, start } from "../../test/harness.ts";
import { traceHttp } from "../http/trace.ts";
import { traceHeaders } from "../trace.ts";
import { startTelemetry } from "./client.ts";

const [traceId, parentSpanId] = ["a".repeat(32), "b".repeat(16)];
const traceparent = `00-${traceId}-${parentSpanId}-01`;
const traced = { metadata: Metadata({ traceparent }) };

const reporter = echo({ ask: async (_request, { trace }) => ({ ...traceHeaders(trace) }) });
const web = service("web", (runtime) =>
  runtime.listen("site", 1, (request, response) => {
    traceHttp(runtime, request, "/metric").end(503);
    response.end();
  }),
);

async function exporting(services, env = {}) {
  const receiver = await otlpReceiver();
  const running = await start(services, {
    env: { OTEL_EXPORTER_OTLP_ENDPOINT: receiver.url, OTEL_METRICS_EXPORTER: "none", ...env },
  });
  return { ...running, spans: () => running.stop().then(() => receiver.spans()) };
}

test("with nothing set, a caller's trace still reaches the handler", async () => {
  const { client } = await start([reporter]);
  expect(await client.ask({}, traced)).toEqual({ traceparent });
  expect(await client.ask({})).toEqual({});
});

test.each(["none", "baggage"])("OTEL_PROPAGATORS=%s ignores the caller's trace", async (names) => {
  const { client } = await start([reporter], { env: { OTEL_PROPAGATORS: names } });
  expect(await client.ask({}, traced)).toEqual({});
});

test("server spans join the caller's trace, each under its service's name", async () => {
  const { client, health, addresses, spans } = await exporting([reporter, web], {
    OTEL_RESOURCE_ATTRIBUTES: "team=a%20b",
  });
  const inHandler = await client.ask({}, traced);
  await health.check({ service: "" });
  await get(`${addresses.site}/metric?owner=secret`, { headers: { traceparent } });
  const exported = (await spans()).toSorted((a, b) => a.service.localeCompare(b.service));
  const common = { traceId, parentSpanId, kind: "server", resource: { team: "a b" } };
  expect(exported).toMatchObject([
    {
      ...common,
      service: "paddock-echo",
      name: "test.Echo/Ask",
      error: undefined,
      attributes: { "rpc.method": "test.Echo/Ask", "rpc.response.status_code": "OK" },
    },
    { ...common, service: "paddock-web", name: "GET /metric", error: "" },
  ]);
  expect(inHandler).toEqual({ traceparent: `00-${traceId}-${exported[0]?.spanId}-01` });
  expect(JSON.stringify(exported)).not.toContain("secret");
});

test("a fault marks its span as failed, and a refusal does not", async () => {
  const broken = echo({ ask: () => Promise.reject(new Error("bug")) }, z.object({ a: z.number() }));
  const { client, spans, logs } = await exporting([broken]);
  await failure(client.ask({}));
  await failure(client.ask({ a: 1 }, traced));
  expect(logs.at(-1)).toMatchObject({ traceId });
  expect(await spans()).toMatchObject([
    { error: undefined, attributes: { "rpc.response.status_code": "INVALID_ARGUMENT" } },
    { error: "", attributes: { "error.type": "INTERNAL" } },
  ]);
});

test.each([
  ["names a lone service", [reporter], "farm"],
  ["is a prefix for several", [reporter, web], "farm-echo"],
])("OTEL_SERVICE_NAME %s", async (_rule, services, name) => {
  const { client, spans } = await exporting(services, { OTEL_SERVICE_NAME: "farm" });
  await client.ask({});
  expect(await spans()).toMatchObject([{ service: name }]);
});

test.each([
  ["always_off", "", 0],
  ["parentbased_traceidratio", "0", 1],
  ["traceidratio", "1", 2],
])("the sampler %s(%s) keeps %d of a traced and an untraced call", async (name, ratio, count) => {
  const env = { OTEL_TRACES_SAMPLER: name, OTEL_TRACES_SAMPLER_ARG: ratio };
  const { client, spans } = await exporting([reporter], env);
  await client.ask({}, traced);
  await client.ask({});
  expect(await spans()).toHaveLength(count);
});

describe("OTLP", () => {
  async function send(protocol, port) {
    const { client, stop, logs } = await start([reporter], {
      env: {
        OTEL_EXPORTER_OTLP_PROTOCOL: protocol,
        OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${port}`,
        OTEL_EXPORTER_OTLP_HEADERS: "x-key=a%20b",
      },
    });
    await client.ask({});
    await stop();
    expect(logs.filter(({ level }) => level !== "info")).toEqual([]);
  }
  const body = expect.stringContaining("test.Echo/Ask");

  test.each([
    ["http/protobuf", "application/x-protobuf"],
    ["http/json", "application/json"],
  ])("sends traces and metrics over %s", async (protocol, type) => {
    const received = {};
    const port = await freePortBase();
    const collector = createServer((request, response) => {
      const { url = "", headers } = request;
      void buffer(request).then((bytes) => {
        received[url] = [headers["content-type"], headers["x-key"], bytes.toString()];
        response.end();
      });
    });
    cleanUp(() => void collector.close());
    await once(collector.listen(port, "127.0.0.1"), "listening");
    await send(protocol, port);
    const wanted = [type, "a b", body];
    expect(received).toEqual({ "/v1/traces": wanted, "/v1/metrics": wanted });
  });

  test("sends traces and metrics over grpc", async () => {
    const received = {};
    const collector = createGrpcServer();
    const raw = (bytes) => bytes;
    for (const name of ["trace.v1.TraceService", "metrics.v1.MetricsService"]) {
      const method = {
        path: `/opentelemetry.proto.collector.${name}/Export`,
        requestStream: false,
        responseStream: false,
        requestSerialize: raw,
        requestDeserialize: raw,
        responseSerialize: raw,
        responseDeserialize: raw,
        options: {},
      } as const;
      collector.add(
        { method },
        {
          async method(bytes, { metadata }) {
            received[name] = [metadata.get("x-key"), bytes.toString()];
            return Buffer.alloc(0);
          },
        },
      );
    }
    cleanUp(() => collector.forceShutdown());
    await send("grpc", await collector.listen("127.0.0.1:0"));
    expect(Object.values(received)).toEqual([
      ["a b", body],
      ["a b", body],
    ]);
  });
});

describe("a command", () => {
  test("records nothing unless asked to", async () => {
    const { tracer } = await startTelemetry("paddock-cli", {});
    expect(tracer.startSpan("acquire").isRecording()).toBe(false);
  });

  test("has sent its spans once it has shut down", async () => {
    const receiver = await otlpReceiver();
    const telemetry = await startTelemetry("paddock-cli", {
      OTEL_EXPORTER_OTLP_ENDPOINT: receiver.url,
      OTEL_EXPORTER_OTLP_TIMEOUT: "10000",
    });
    telemetry.tracer.startSpan("acquire").end();
    await telemetry.shutdown();
    expect(receiver.spans()).toMatchObject([{ name: "acquire", service: "paddock-cli" }]);
  });

  test("warns of a collector that is down, and ends", async () => {
    const warnings: string[] = [];
    const env = { OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${await freePortBase()}` };
    const telemetry = await startTelemetry("paddock-cli", env, (text) => void warnings.push(text));
    telemetry.tracer.startSpan("acquire").end();
    await telemetry.shutdown();
    expect(warnings).toEqual([expect.stringMatching(/^cannot export traces: /)]);
  });
});

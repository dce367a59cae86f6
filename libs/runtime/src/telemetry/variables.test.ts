import { expect, test } from "vitest";
import { OtelVariables } from "./variables.ts";

function read(env) {
  const warnings: string[] = [];
  const variables = new OtelVariables(env, (problem) => warnings.push(problem));
  const [traces, metrics] = [variables.otlpTarget("TRACES"), variables.otlpTarget("METRICS")];
  return { traces, urls: [traces?.url, metrics?.url], warnings };
}

const base = { OTEL_EXPORTER_OTLP_ENDPOINT: "http://c/" };
const nowhere = [undefined, undefined];

test.each([
  ["nothing is set", {}, nowhere],
  ["only a name is set", { OTEL_SERVICE_NAME: "a", OTEL_EXPORTER_OTLP_ENDPOINT: "" }, nowhere],
  ["a base is set", base, ["http://c/v1/traces", "http://c/v1/metrics"]],
  ["the SDK is disabled", { ...base, OTEL_SDK_DISABLED: "TRUE" }, nowhere],
  [
    "each signal has another exporter",
    { ...base, OTEL_TRACES_EXPORTER: "none", OTEL_METRICS_EXPORTER: "prometheus" },
    nowhere,
  ],
  [
    "a signal has its own endpoint",
    { ...base, OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: "http://t/in" },
    ["http://t/in", "http://c/v1/metrics"],
  ],
  [
    "only the exporter is named",
    { OTEL_TRACES_EXPORTER: "otlp" },
    ["http://localhost:4318/v1/traces", undefined],
  ],
  [
    "the protocol is gRPC",
    { OTEL_METRICS_EXPORTER: "otlp", OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" },
    [undefined, "http://localhost:4317"],
  ],
])("where telemetry goes when %s", (_when, env, urls) => {
  expect(read(env)).toMatchObject({ urls, warnings: [] });
});

test("a signal's headers add to the shared ones", () => {
  const { traces } = read({
    ...base,
    OTEL_EXPORTER_OTLP_HEADERS: "a=1,authorization=Basic%20eA==",
    OTEL_EXPORTER_OTLP_TRACES_HEADERS: "a=2",
  });
  expect(traces?.headers).toEqual({ a: "2", authorization: "Basic eA==" });
});

test("warns once of each bad value, and ignores it", () => {
  const env = { ...base, OTEL_EXPORTER_OTLP_PROTOCOL: "udp", OTEL_EXPORTER_OTLP_TIMEOUT: "5s" };
  expect(read(env)).toMatchObject({
    traces: { protocol: "http/protobuf", timeoutMs: undefined },
    warnings: [expect.stringContaining("_PROTOCOL"), expect.stringContaining("_TIMEOUT")],
  });
});

test("sends nothing to an endpoint that is not a URL, and does not repeat it", () => {
  expect(read({ OTEL_EXPORTER_OTLP_ENDPOINT: "me:hunter2@collector:4318" })).toMatchObject({
    urls: nowhere,
    warnings: ["ignoring OTEL_EXPORTER_OTLP_ENDPOINT: it must be an http:// or https:// URL"],
  });
});

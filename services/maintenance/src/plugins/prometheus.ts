import { dig, listAt, textAt } from "@paddock/kube/json";
import type { Fact, PrometheusProbe } from "../domain/checks/types.ts";
import { refusal, send } from "./http.ts";

const PEER = "Prometheus";
const SPECIAL_VALUES = new Map([
  ["NaN", NaN],
  ["+Inf", Infinity],
  ["-Inf", -Infinity],
]);

export async function queryPrometheus(probe: PrometheusProbe, signal: AbortSignal): Promise<Fact> {
  const request = { peer: PEER, url: probe.url.reveal(), path: "/api/v1/query" };
  const parameters = { query: probe.query };
  let reply = await send({ form: parameters, ...request }, signal);
  // Some proxies allow only GET.
  if ([403, 405, 501].includes(reply.status))
    reply = await send({ query: parameters, ...request }, signal);

  const { json } = reply;
  if (!reply.ok || dig(json, "status") !== "success") {
    throw refusal(PEER, reply, textAt(json, "error") || "not a query's result");
  }
  if (dig(json, "data", "resultType") !== "vector")
    throw new Error("the query's result is not a vector");
  const samples = listAt(json, "data", "result");
  if (samples.length !== 1)
    throw new Error(`the query gives ${samples.length} samples, not exactly one`);

  const [, text] = listAt(samples[0], "value");
  if (
    typeof text !== "string" ||
    !(SPECIAL_VALUES.has(text) || (/^-?\d/.test(text) && Number.isFinite(Number(text))))
  ) {
    throw new Error("the query's sample is not a number");
  }
  const warnings = listAt(json, "warnings").filter((warning) => typeof warning === "string");
  return { kind: "prometheus", value: SPECIAL_VALUES.get(text) ?? Number(text), warnings };
}

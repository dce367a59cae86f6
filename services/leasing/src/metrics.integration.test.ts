import { expect, test } from "vitest";
import { SECOND } from "./testing/calls.ts";
import { startLeasing } from "./testing/harness.ts";
import { samples } from "./testing/prometheus.ts";

const FLEET = "resources: [{type: board, names: [b1, b2, b3]}]";

const bounds = (text, name) => [...new Set(samples(text, `${name}_bucket`).map(({ le }) => le))];

test("boskos_resources has all seven states, even at 0, and sums the rest into other", async () => {
  const server = await startLeasing(FLEET);
  await server.acquire("board");
  await server.acquire("board", { heldState: "flashing" });
  const counts = { free: 1, busy: 1, other: 1, leased: 0, dirty: 0, cleaning: 0 };
  const wanted = Object.entries({ ...counts, toBeDeleted: 0, tombstone: 0 }).map(
    ([state, value]) => ({ type: "board", state, value }),
  );
  expect(new Set(samples(await server.metrics(), "boskos_resources"))).toEqual(new Set(wanted));
});

test("a type that is gone leaves the gauges", async () => {
  const server = await startLeasing(FLEET);
  await server.metrics();
  await server.reload("resources: [{type: rack, names: [r1]}]");
  const types = samples(await server.metrics(), "boskos_resources").map(({ type }) => type);
  expect(new Set(types)).toEqual(new Set(["rack"]));
});

test("boskos_acquire_duration_seconds runs from first poll to grant, once for each grant", async () => {
  const server = await startLeasing(FLEET);
  const all = await server.acquire({ type: "board", count: 3 });
  const poll = () => server.boskos.acquire("board", "ann", { request_id: "r" });
  await poll();
  await server.advance(12 * SECOND);
  await server.release(all);
  await poll();
  await poll();

  const text = await server.metrics();
  const name = "boskos_acquire_duration_seconds";
  expect(samples(text, `${name}_sum`)).toEqual([
    { type: "board", state: "free", dest: "busy", has_request_id: "true", value: 12 },
  ]);
  expect(bounds(text, name)).toEqual(["1", "10", "100", "500", "1000", "1500", "2000", "+Inf"]);
});

test("the HTTP histograms have Boskos' labels and buckets", async () => {
  const server = await startLeasing(FLEET);
  const headers = { "user-agent": "boskosctl" };
  const { body } = await server.boskos.send("GET", "/metric?type=board", { headers });

  const text = await server.metrics();
  const labels = { path: "/metric", method: "GET", status: "200", user_agent: "boskosctl" };
  const [duration, size] = ["request_duration_seconds", "response_size_bytes"].map(
    (name) => `boskos_http_${name}`,
  );
  expect(samples(text, `${duration}_count`)).toEqual([{ ...labels, value: 1 }]);
  expect(samples(text, `${size}_sum`)).toEqual([{ ...labels, value: body.length }]);
  const powers = (from, count) => Array.from({ length: count }, (_, at) => `${2 ** (from + at)}`);
  expect(bounds(text, duration)).toEqual(["0.005", ...powers(-7, 18), "1200", "+Inf"]);
  expect(bounds(text, size)).toEqual([...powers(7, 10), "+Inf"]);
});

test("waiters, quarantine and a refused config each have a gauge", async () => {
  const server = await startLeasing(FLEET);
  await server.rpc.updateResource({ resource: { name: "b1", state: "quarantined" } });
  await server.queue({ type: "board", count: 3 });
  await server.reload("resources: 7");
  const text = await server.metrics();
  const gauge = (name) => samples(text, `paddock_leasing_${name}`);
  expect(gauge("waiters")).toEqual([{ type: "board", value: 1 }]);
  expect(gauge("quarantined")).toEqual([{ type: "board", value: 1 }]);
  expect(gauge("config_refused")).toEqual([{ value: 1 }]);
  expect(gauge("standby")).toEqual([{ value: 0 }]);
});

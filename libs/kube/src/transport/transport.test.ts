import { traceContext } from "@paddock/runtime/trace";
import { eventually, ManualClock } from "@paddock/testing";
import { describe, expect, onTestFinished, test } from "vitest";
import { CONFIG_MAP, scriptedServer } from "../../test/harness.ts";
import type { KubeClient } from "../index.ts";

const REF = { ...CONFIG_MAP, namespace: "ns", name: "a" };
const BUSY = "Too many requests, please try again later.\n";

test("keeps to its concurrency, over connections that it reuses", async () => {
  const { client, received } = await scriptedServer(({ reply }) => reply(200, {}), {
    concurrency: 3,
  });
  await Promise.all(Array.from({ length: 100 }, () => client.get(REF)));
  expect(new Set(received.map(({ request }) => request.socket)).size).toBe(3);
});

test("sends serialised JSON untouched, and the trace context", async () => {
  const { client, received } = await scriptedServer(({ reply }) => reply(200, {}));
  const json = '{ "big": 9007199254740993, "é": 1.0 }';
  const traceparent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";
  await client.apply(REF, json, { trace: traceContext({ traceparent }) });
  await client.apply(REF, Buffer.from(json));
  expect(received.map(({ body }) => body)).toEqual([json, json]);
  expect(received.map(({ request }) => request.headers.traceparent)).toEqual([
    traceparent,
    undefined,
  ]);
});

test.each(["", ".", "..", "a/b", "../secrets/a", "%2e%2e", "\ud800"])(
  "refuses %j as any part of a path",
  async (bad) => {
    const { client, received } = await scriptedServer(({ reply }) => reply(200, {}));
    const refused = { reason: "BadRequest", transient: false };
    await expect(client.delete({ ...REF, name: bad })).rejects.toMatchObject(refused);
    await expect(client.delete({ ...REF, namespace: bad })).rejects.toMatchObject(refused);
    if (bad) await expect(client.get(REF, { subresource: bad })).rejects.toMatchObject(refused);
    expect(received).toEqual([]);
  },
);

describe("429", () => {
  test("waits for Retry-After and up to half as long again, even for a create", async () => {
    const clock = new ManualClock();
    const { client, received } = await scriptedServer(
      ({ reply, count }) => (count > 1 ? reply(201, {}) : reply(429, BUSY, { "retry-after": "4" })),
      { clock },
    );
    const created = client.create(REF, { data: {} });
    await eventually(() => expect(clock.pendingTimers).toBe(1));
    clock.advance(3999);
    expect(clock.pendingTimers).toBe(1);
    clock.advance(2001);
    await created;
    expect(received.map(({ body }) => body)).toEqual(['{"data":{}}', '{"data":{}}']);
  });

  test("halves the concurrency once for a burst, then recovers", async () => {
    const clock = new ManualClock();
    const { client } = await scriptedServer(
      ({ reply, count }) => (count > 8 ? reply(200, {}) : reply(429, BUSY, { "retry-after": "1" })),
      { clock, concurrency: 8 },
    );
    const burst = Promise.all(Array.from({ length: 8 }, () => client.get(REF)));
    await eventually(() => expect(clock.pendingTimers).toBe(8));
    expect(client.concurrency).toBe(4);
    clock.advance(1500);
    await burst;
    await Promise.all(Array.from({ length: 40 }, () => client.get(REF)));
    expect(client.concurrency).toBe(8);
  });

  test("for a cache that is still filling leaves the concurrency alone", async () => {
    const clock = new ManualClock();
    const filling = { kind: "Status", message: "storage is (re)initializing" };
    const { client } = await scriptedServer(
      ({ reply, count }) => (count > 1 ? reply(200, {}) : reply(429, filling)),
      { clock, concurrency: 8 },
    );
    const read = client.get(REF);
    await eventually(() => expect(clock.pendingTimers).toBe(1));
    clock.advance(1000);
    expect([await read, client.concurrency]).toEqual([{}, 8]);
  });

  test("gives up after ten tries", async () => {
    const clock = { now: Date.now, after: (_ms: number, wake: () => void) => soon(wake) };
    const { client, received } = await scriptedServer(({ reply }) => reply(429, BUSY), { clock });
    await expect(client.get(REF)).rejects.toMatchObject({
      reason: "TooManyRequests",
      transient: true,
    });
    expect(received).toHaveLength(10);
  });

  function soon(wake: () => void) {
    const timer = setImmediate(wake);
    return () => clearImmediate(timer);
  }
});

describe("an idle connection that closes as it is used", () => {
  const cases: [string, (client: KubeClient) => Promise<unknown>, boolean][] = [
    ["get", (client) => client.get(REF), true],
    ["apply", (client) => client.apply(REF, {}), true],
    ["replace", (client) => client.replace(REF, {}), true],
    ["merge patch", (client) => client.patch(REF, {}), true],
    ["delete by UID", (client) => client.delete(REF, { uid: "1" }), true],
    ["delete by name", (client) => client.delete(REF), false],
    ["create", (client) => client.create(REF, {}), false],
    ["JSON patch", (client) => client.patch(REF, [], { type: "json" }), false],
  ];
  test.each(cases)("%s", async (_name, call, repeated) => {
    const { client, received } = await scriptedServer(({ request, reply, count }) =>
      count === 1 ? request.socket.destroy() : reply(200, {}),
    );
    await client.discovery.refresh();
    if (repeated) await call(client);
    else
      await expect(call(client)).rejects.toMatchObject({ reason: "Unreachable", transient: true });
    expect(received).toHaveLength(repeated ? 2 : 1);
  });
});

describe("a call ends", () => {
  test("at its deadline, even once the reply has begun", async () => {
    const { client } = await scriptedServer(({ response }) => response.write("{"));
    await expect(client.get(REF, { timeoutMs: 50 })).rejects.toMatchObject({
      reason: "DeadlineExceeded",
      transient: true,
    });
  });

  test("when the reply is cut short", async () => {
    const { client } = await scriptedServer(({ response }) =>
      response.write("{", () => response.destroy()),
    );
    await expect(client.get(REF)).rejects.toMatchObject({ reason: "Unreachable", transient: true });
  });

  test.each(["abort", "close"])("on %s: in flight, in line or pausing", async (how) => {
    const warnings: Error[] = [];
    const onWarning = (warning: Error) => warnings.push(warning);
    process.on("warning", onWarning);
    onTestFinished(() => void process.off("warning", onWarning));
    const clock = new ManualClock();
    const { client, received } = await scriptedServer(
      ({ reply, count }) => count === 1 && reply(429, BUSY),
      { clock, concurrency: 1 },
    );
    const controller = new AbortController();
    const calls = Array.from({ length: 50 }, () =>
      client.get(REF, { signal: controller.signal }).catch((error) => error.message),
    );
    await eventually(() => expect(received).toHaveLength(2));
    if (how === "abort") controller.abort(new Error("enough"));
    else client.close();
    const message = how === "abort" ? "enough" : "the client is closed";
    expect(new Set(await Promise.all(calls))).toEqual(new Set([message]));
    expect([received.length, clock.pendingTimers, warnings]).toEqual([2, 0, []]);
  });
});

test("aborted calls give their places back", async () => {
  const { client, received } = await scriptedServer(
    ({ reply, count }) => count > 1 && reply(200, { ok: true }),
    { concurrency: 1 },
  );
  const controller = new AbortController();
  const calls = Promise.allSettled([1, 2, 3].map(() => client.get(REF, controller)));
  await eventually(() => expect(received).toHaveLength(1));
  controller.abort();
  await calls;
  expect(await client.get(REF)).toEqual({ ok: true });
});

test.each([
  [502, "<html>\n\u001b[31mBad gateway</html>", "Unknown", true, "502: <html> [31mBad gateway"],
  [503, "", "ServiceUnavailable", true, "503: no message"],
  [404, "404 page not found\n", "NotServed", false, "404: 404 page not found"],
  [403, '{"error":"denied"}', "Forbidden", false, "denied"],
  [302, "elsewhere", "Unknown", false, "302"],
  [200, "<html>Sign in</html>", "BadReply", false, "is it a Kubernetes API server?"],
])("names a %i that is no Status", async (status, body, reason, transient, message) => {
  const { client } = await scriptedServer(({ reply }) => reply(status, body));
  await expect(client.find(REF)).rejects.toMatchObject({
    reason,
    transient,
    message: expect.stringContaining(message),
  });
});

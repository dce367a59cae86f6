import { once } from "node:events";
import { request } from "node:http";
import { connect as connectHttp2 } from "node:http2";
import { connect } from "node:net";
import { cleanUp, eventually } from "@paddock/testing";
import { Status } from "nice-grpc";
import { expect, test } from "vitest";
import { z } from "zod";
import { dial, guarded, send } from "../test/access.ts";
import { all, Echo, failure, gate, service, start } from "../test/harness.ts";

const MIB = 2 ** 20;
const Shop = {
  ...Echo,
  methods: { ...Echo.methods, renew: { ...Echo.methods.ask, name: "Renew" } },
};

/** Holds each call that says `wait` until it is opened. Renewals and /renew are essential. */
async function shop(flags, begin = start) {
  const { opened, open } = gate();
  const seen = { calls: 0, beforeRenewal: 0 };
  const answer = async ({ wait }) => {
    seen.calls++;
    if (wait) await opened;
    return {};
  };
  const held = service("shop", (runtime) => {
    const handlers = {
      ask: answer,
      renew(message) {
        seen.beforeRenewal = seen.calls;
        return answer(message);
      },
      async *follow(message) {
        yield await answer(message);
      },
    };
    const schemas = { ask: z.unknown(), follow: z.unknown(), renew: z.unknown() };
    runtime.serve(Shop, handlers as never, schemas as never, { essential: ["renew"] });
    const route = (incoming, response) => {
      incoming.resume();
      void answer({ wait: incoming.url.includes("wait") }).then(() => response.end());
    };
    runtime.listen("boskos", 1, route, { essential: ["/renew"] });
  });
  const running = await begin([held], { flags });
  cleanUp(open);
  const metrics = async () => (await running.admin("/metrics")).body;
  const until = (listener, limit, value) =>
    eventually(async () =>
      expect(await metrics()).toContain(
        `paddock_load{listener="${listener}",limit="${limit}"} ${value}\n`,
      ),
    );
  const renew = running.clientOf(Shop).renew;
  return { ...running, open, seen, metrics, until, renew };
}

const shed = (limit) => ({
  code: Status.RESOURCE_EXHAUSTED,
  extra: [
    { reason: "OVERLOADED", metadata: { limit } },
    { retryDelay: { nanos: expect.any(Number) } },
  ],
});

test("sheds calls and streams at their limits, but not renewals or probes", async () => {
  const { client, renew, health, open, seen, metrics, until } = await shop({
    maxCalls: "2",
    maxStreams: "1",
  });
  const wait = { wait: true };
  const held = Promise.all([client.ask(wait), client.ask(wait), all(client.follow(wait))]);
  await eventually(() => expect(seen.calls).toBe(3));

  let pushBack;
  const onTrailer = (trailer) => (pushBack = trailer.get("grpc-retry-pushback-ms"));
  expect(await failure(client.ask({}, { onTrailer }))).toMatchObject(shed("calls"));
  expect(pushBack).toMatch(/^\d{3}$/);
  expect(await failure(all(client.follow({})))).toMatchObject(shed("streams"));
  expect(seen.calls).toBe(3);
  expect(await renew({})).toEqual({});
  expect(await health.check({ service: "" })).toEqual({ status: 1 });
  expect(await metrics()).toContain('paddock_calls_shed_total{listener="grpc",limit="calls"} 1');

  open();
  await held;
  for (const limit of ["calls", "streams", "bytes"]) await until("grpc", limit, 0);
  expect(await client.ask({})).toEqual({});
});

test("a renewal overtakes a burst of calls, each of which is still served or shed", async () => {
  const { client, renew, open, seen, until } = await shop({ maxCalls: "600" });
  await renew({});
  const burst = Array.from({ length: 900 }, () => client.ask({ wait: true }));
  const outcomes = Promise.allSettled(burst);
  await renew({});
  await until("grpc", "calls", 600);
  await eventually(() => expect(seen.calls - 2).toBe(600));
  open();
  const refused = (await outcomes).filter((outcome) => outcome.status === "rejected");
  expect(refused.map(({ reason }) => reason.code)).toEqual(
    Array(300).fill(Status.RESOURCE_EXHAUSTED),
  );
  expect(seen.beforeRenewal).toBeLessThan(600);
  await until("grpc", "calls", 0);
});

test("renewals have a limit of their own", async () => {
  const { renew, open, seen } = await shop({ maxCalls: "1" });
  const held = renew({ wait: true });
  await eventually(() => expect(seen.calls).toBe(1));
  expect(await failure(renew({}))).toMatchObject(shed("calls"));
  open();
  await held;
});

test("a call whose caller has left keeps its place until its handler returns", async () => {
  const { client, open, seen, until } = await shop({ maxCalls: "1" });
  const leave = new AbortController();
  const left = client.ask({ wait: true }, { signal: leave.signal }).catch(() => {});
  await eventually(() => expect(seen.calls).toBe(1));
  leave.abort();
  await left;
  expect(await failure(client.ask({}))).toMatchObject(shed("calls"));
  open();
  await until("grpc", "calls", 0);
});

test("bounds the bytes of requests, and tells one that could never fit from overload", async () => {
  const { client, addresses, open, seen, until } = await shop({ maxRequestMib: "1" });
  const padding = "x".repeat(0.6 * MIB);
  const held = client.ask({ wait: true, padding });
  await eventually(() => expect(seen.calls).toBe(1));
  expect(await failure(client.ask({ padding }))).toMatchObject(shed("bytes"));
  expect(await client.ask({})).toEqual({});

  // Half a KiB on the wire.
  const gzipping = dial(addresses.grpc, undefined, { "grpc.default_compression_algorithm": 2 });
  expect(await failure(gzipping.ask({ padding }))).toMatchObject(shed("bytes"));
  expect(await gzipping.ask({})).toEqual({});

  open();
  await held;
  await until("grpc", "bytes", 0);
  expect(await failure(client.ask({ padding: padding + padding }))).toMatchObject({
    extra: [{ reason: "REQUEST_TOO_LARGE" }],
  });
});

test("a caller with no credentials is cut off before its request has come", async () => {
  const { addresses } = await shop({}, guarded);
  const session = connectHttp2(`http://${addresses.grpc}`);
  cleanUp(() => session.destroy());
  const stream = session.request({
    ":method": "POST",
    ":path": "/test.Echo/Ask",
    "content-type": "application/grpc",
  });
  const closed = once(stream.resume(), "close");
  const [headers] = await once(stream, "response");
  expect(headers["grpc-status"]).toBe(`${Status.UNAUTHENTICATED}`);
  await closed;
});

test("health, which is open to anyone, takes no large request", async () => {
  const { health } = await shop({});
  expect(await failure(health.check({ service: "x".repeat(2 * MIB) }))).toMatchObject({
    extra: [{ reason: "REQUEST_TOO_LARGE" }],
  });
});

test("an HTTP listener sheds with 429, apart from its essential paths and from gRPC", async () => {
  const { addresses, client, open, seen, until } = await shop({ maxCalls: "1" });
  const held = send(`${addresses.boskos}/wait`);
  await eventually(() => expect(seen.calls).toBe(1));
  expect(await send(`${addresses.boskos}/renewal`)).toMatchObject({
    status: 429,
    headers: { "retry-after": "1" },
  });
  expect((await send(`${addresses.boskos}/renew?name=a`)).status).toBe(200);
  expect(await client.ask({})).toEqual({});
  open();
  await held;
  await until("boskos", "calls", 0);
});

test("an HTTP listener bounds the bytes of bodies, declared or not", async () => {
  const { addresses, until } = await shop({ maxRequestMib: "1" });
  const post = (headers) => {
    const sending = request(`${addresses.boskos}/wait`, { method: "POST", headers, agent: false });
    sending.on("error", () => {}).flushHeaders();
    return sending;
  };
  const first = post({ "content-length": MIB - 10 });
  await until("boskos", "bytes", MIB - 10);
  expect((await once(post({ "content-length": 11 }), "response"))[0].statusCode).toBe(429);
  expect((await once(post({ "content-length": MIB + 1 }), "response"))[0].statusCode).toBe(413);
  const chunked = post({});
  chunked.write("x".repeat(10));
  await until("boskos", "bytes", MIB);
  chunked.write("x");
  await once(chunked, "error");
  first.destroy();
  await until("boskos", "bytes", 0);
});

test("pipelined requests give up their places when their connection breaks", async () => {
  const { addresses, until } = await shop({});
  const socket = connect(Number(new URL(addresses.boskos!).port), "127.0.0.1");
  socket.write("GET /wait HTTP/1.1\r\nhost: localhost\r\n\r\n".repeat(20));
  await until("boskos", "calls", 20);
  socket.destroy();
  await until("boskos", "calls", 0);
});

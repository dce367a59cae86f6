import { subscribe } from "@paddock/client";
import { leasingServer } from "@paddock/client/testing";
import { startTelemetry } from "@paddock/runtime/telemetry";
import { cleanUp, eventually, otlpReceiver, runPaddock, testNats } from "@paddock/testing";
import { expect, test } from "vitest";
import { takeBoard } from "./support/leasing.ts";
import { allEvents, eavesdrop } from "./support/nats.ts";

const GRANTED = "paddock.leasing.v1.lease.granted";
const [HOLDER, WAITER, RELEASER] = ["1".repeat(32), "2".repeat(32), "3".repeat(32)];

async function system({ exporting }: { exporting: boolean }) {
  const [nats, receiver] = [await testNats(), await otlpReceiver()];
  const env = exporting
    ? { OTEL_EXPORTER_OTLP_ENDPOINT: receiver.url, OTEL_BSP_SCHEDULE_DELAY: "50" }
    : {};
  const server = await leasingServer({
    flags: ["--nats-url", nats.url, "--log-level", "debug"],
    env,
  });
  const messages = await eavesdrop(nats.url);

  /** Runs `paddock lease` within a trace, and gives what it printed. */
  const lease = async (traceId: string, ...args: string[]) => {
    const { code, stdout, stderr } = await runPaddock(["lease", ...args, "-o", "json"], {
      env: {
        ...env,
        PADDOCK_SERVER: server.address,
        TRACEPARENT: `00-${traceId}-${"f".repeat(16)}-01`,
      },
    });
    expect(code, stderr).toBe(0);
    return JSON.parse(stdout);
  };
  const heard = (type: string, id: string) =>
    eventually(() => {
      const message = messages.find(
        (each) => each.subject === type && each.headers?.get("ce-subject") === id,
      );
      if (!message) throw new Error(`no ${type} of ${id}`);
      return { body: message.json(), traceId: message.headers?.get("traceparent").split("-")[1] };
    });
  return { nats, receiver, env, server, lease, heard };
}

test.each([{ exporting: true }, { exporting: false }])(
  "a plain NATS client reads each grant in its own caller's trace (exporting: $exporting)",
  async (options) => {
    const { server, lease, heard } = await system(options);
    const first = await lease(HOLDER, "acquire", "board", "--owner", "ann");
    expect(await heard(GRANTED, first.id)).toMatchObject({
      traceId: HOLDER,
      body: { lease: { id: first.id, owner: "ann", resources: [{ name: "board-1" }] } },
    });

    const waiting = lease(WAITER, "acquire", "board");
    await server.waiters(1);
    await lease(RELEASER, "release", first.id, "--state", "free");
    expect((await heard("paddock.leasing.v1.lease.released", first.id)).traceId).toBe(RELEASER);
    expect((await heard(GRANTED, (await waiting).id)).traceId).toBe(WAITER);
  },
);

test("the client, server, publish and consume spans are one chain in one trace", async () => {
  const { nats, receiver, env, lease } = await system({ exporting: true });
  const telemetry = await startTelemetry("billing", env);
  cleanUp(() => telemetry.shutdown());
  const options = { natsUrl: nats.url, from: "earliest", tracer: telemetry.tracer } as const;
  const subscription = await subscribe("leasing", options, () => {});
  cleanUp(() => subscription.close());

  await lease(HOLDER, "acquire", "board");
  await eventually(() => {
    const spans = receiver.spans().filter(({ traceId }) => traceId === HOLDER);
    const chain = [];
    let span = spans.find(({ kind }) => kind === "consumer");
    while (span) {
      chain.unshift([span.kind, span.service, span.name]);
      const { parentSpanId } = span;
      span = spans.find(({ spanId }) => spanId === parentSpanId);
    }
    expect(chain).toEqual([
      ["client", "paddock-cli", "paddock.leasing.v1.LeasingService/AcquireLease"],
      ["server", "paddock-leasing", "paddock.leasing.v1.LeasingService/AcquireLease"],
      ["producer", "paddock-leasing", `publish ${GRANTED}`],
      ["consumer", "billing", `process ${GRANTED}`],
    ]);
  });
});

test("user data is in no event, log, span or error", async () => {
  const { nats, receiver, server } = await system({ exporting: true });
  const { leasing } = server;
  const userData = { "secret-key": "secret-value" };
  const boskos = async (path: string, body?: string) =>
    (await fetch(`http://127.0.0.1:${server.port + 1}/${path}`, { method: "POST", body })).text();

  await leasing.createResource({ resource: { name: "extra", type: "spare", userData } });
  const { id } = await takeBoard(leasing);
  await leasing.updateLease({ id, userData });
  await leasing.releaseLease({ id, state: "free" });
  expect(await boskos("acquire?type=board&state=free&dest=busy&owner=ann")).toContain(
    "secret-value",
  );
  const update = "update?name=board-1&state=busy&owner=ann";
  const answers = [
    await boskos(update, JSON.stringify(userData)),
    await boskos(update, '{"secret-key": secret-value'),
    await leasing.updateLease({ id, userData }).catch(String),
    await leasing
      .updateResource({
        resource: { name: "extra", userData: { "secret-key": "secret-".repeat(50_000) } },
        updateMask: ["user_data"],
      })
      .catch(String),
  ];
  await boskos("release?name=board-1&dest=dirty&owner=ann");
  await leasing.deleteResource({ name: "extra" });

  const events = await allEvents(nats.url, leasing);
  // Stopping flushes the spans.
  await server.stop("SIGTERM");
  const spans = receiver.spans();
  expect(events.at(-1)?.type).toBe("resource.deleted");
  expect(spans.map(({ name }) => name)).toContain("paddock.leasing.v1.LeasingService/UpdateLease");
  for (const seen of [events, spans, server.log(), answers]) {
    expect(JSON.stringify(seen)).not.toContain("secret-");
  }
});

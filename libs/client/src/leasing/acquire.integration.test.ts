import { once } from "node:events";
import { connect, createServer } from "node:net";
import { cleanUp, eventually, freePortBase, ManualClock, tcpProxy } from "@paddock/testing";
import { expect, test, vi } from "vitest";
import { leasingServer, testClient } from "../testing/index.ts";

const board = { type: "board" };

/** A proxy that breaks the connection in place of the first reply to mention `text`. */
async function losingReply(targetPort: number, text: string, onLoss: () => void) {
  const port = await freePortBase();
  let lost = false;
  const proxy = createServer((client) => {
    const server = connect(targetPort, "127.0.0.1");
    const drop = () => [client, server].forEach((socket) => socket.destroy());
    for (const socket of [client, server]) socket.on("error", drop).on("close", drop);
    client.pipe(server).on("data", (data) => {
      if (lost || !data.includes(text)) return void client.write(data);
      lost = true;
      drop();
      onLoss();
    });
  });
  await once(proxy.listen(port, "127.0.0.1"), "listening");
  cleanUp(async () => void proxy.close());
  return port;
}

test("grants several parts together, in the order asked", async () => {
  const { leasing } = await leasingServer();
  const lease = await leasing.acquire({ type: "gpu", selector: "zone=b", names: ["board-1"] });
  expect(lease.resources.map(({ name }) => name)).toEqual(["gpu-3", "board-1"]);
  const check = await leasing.checkToken({ resource: "gpu-3", fencingToken: lease.fencingToken });
  expect(check.current).toBe(true);
});

test.for(["SIGKILL", "SIGTERM"] as const)("waiters keep their order through %s", async (signal) => {
  const server = await leasingServer();
  const holder = await server.leasing.acquire(board);
  const first = server.leasing.acquire(board);
  await server.waiters(1);
  const onQueue = vi.fn();
  const second = testClient(server.port, { retryForMs: 0 }).leasing.acquire(board, { onQueue });
  const queued = await server.waiters(2);
  await eventually(() => expect(onQueue).toHaveBeenCalled());
  expect(onQueue.mock.lastCall?.[0]).toMatchObject({ position: 2, states: { busy: 1 } });

  await server.stop(signal);
  await server.start();
  await holder.release("free");
  await (await first).release("free");
  expect([(await first).id, (await second).id]).toEqual(queued.map(({ id }) => id));
});

test("a lost reply does not double a grant", async () => {
  const server = await leasingServer();
  const onLoss = vi.fn();
  const { leasing } = testClient(await losingReply(server.port, "gpu-", onLoss));
  const lease = await leasing.acquire({ type: "gpu" });
  expect(onLoss).toHaveBeenCalledOnce();
  expect((await leasing.listLeases()).leases.map(({ id }) => id)).toEqual([lease.id]);
});

test("aborting gives back, untouched, a grant that was never heard of", async () => {
  const server = await leasingServer();
  const stop = new AbortController();
  const port = await losingReply(server.port, "board-1", () => stop.abort("enough"));
  await expect(testClient(port).leasing.acquire(board, stop)).rejects.toBe("enough");
  expect((await server.leasing.listHolds()).holds).toMatchObject([
    { endReason: "END_REASON_RELEASED" },
  ]);
  expect(await server.stateOf("board-1")).toBe("free");
});

test("a request leaves the queue however its wait ends", async () => {
  const server = await leasingServer();
  await server.leasing.acquire(board);
  const paddock = testClient(server.port);
  const stop = new AbortController();
  const { acquire } = paddock.leasing;
  const fail = () => {
    throw new Error("from onQueue");
  };
  const endings = [
    [/within|timed out/i, () => acquire({ ...board, timeoutMs: 100 })],
    [/aborted/, () => acquire(board, { signal: stop.signal, onQueue: () => stop.abort() })],
    [/from onQueue/, () => acquire(board, { onQueue: fail })],
    [/client is closed/, () => acquire(board, { onQueue: () => void paddock.close() })],
  ] as const;
  for (const [message, wait] of endings) {
    await expect(wait()).rejects.toThrow(message);
    expect((await server.leasing.listLeases({ phases: ["LEASE_PHASE_WAITING"] })).leases).toEqual(
      [],
    );
  }
});

test("a wait times out even while the server is down", async () => {
  const server = await leasingServer();
  await server.leasing.acquire(board);
  const clock = new ManualClock();
  const [onQueue, onRetry] = [vi.fn(), vi.fn()];
  const outcome = testClient(server.port, { clock })
    .leasing.acquire({ ...board, timeoutMs: 60_000 }, { onQueue, onRetry })
    .catch((error) => error);
  await eventually(() => expect(onQueue).toHaveBeenCalled());
  await server.stop();
  await eventually(() => expect(onRetry).toHaveBeenCalled());

  const ticking = setInterval(() => clock.advance(1000), 1);
  cleanUp(async () => clearInterval(ticking));
  expect(await outcome).toMatchObject({ reason: "WAIT_TIMED_OUT" });
});

test("a place that lapsed during a long cut is taken again", async () => {
  const server = await leasingServer({ flags: ["--request-ttl", "1s"] });
  const holder = await server.leasing.acquire(board);
  const proxy = await tcpProxy(server.port);
  const waiting = testClient(proxy.port).leasing.acquire(board);
  const [lapsed] = await server.waiters(1);
  proxy.cut();
  await server.waiters(0);
  proxy.heal();
  await server.waiters(1);
  await holder.release("free");
  expect((await waiting).id).not.toBe(lapsed?.id);
});

test("a lease that is granted and revoked during a cut is reported, and can be read", async () => {
  const server = await leasingServer();
  const holder = await server.leasing.acquire(board);
  const proxy = await tcpProxy(server.port);
  const outcome = testClient(proxy.port)
    .leasing.acquire(board)
    .catch((error) => error);
  const [{ id }] = await server.waiters(1);
  proxy.delay(3_600_000, "replies");
  await holder.release("free");
  await server.waiters(0);
  await server.leasing.revokeLease({ id, reason: "a drain" });
  proxy.cut();
  proxy.heal();
  expect(await outcome).toMatchObject({
    reason: "LEASE_ENDED",
    details: { lease: id, end_reason: "END_REASON_REVOKED" },
  });
  const { lease } = await server.leasing.getLease({ id });
  expect(lease).toMatchObject({ ttl: holder.latest.ttl, resources: [board] });
  expect(lease.fencingToken).toBeGreaterThan(holder.fencingToken);
});

test("a wait longer than the TTL does not count against the lease", async () => {
  const server = await leasingServer();
  const holder = await server.leasing.acquire(board);
  const clock = new ManualClock();
  const onQueue = vi.fn();
  const { leasing } = testClient(server.port, { clock });
  const waiting = leasing.acquire({ ...board, ttlMs: 60_000 }, { onQueue });
  await eventually(() => expect(onQueue).toHaveBeenCalled());
  clock.advance(600_000);
  await holder.release("free");
  const lease = await waiting;
  clock.advance(59_000);
  expect(lease.signal.aborted).toBe(false);
});

import type { Paddock } from "@paddock/client";
import { leasingServer } from "@paddock/client/testing";
import { eventually, testNats } from "@paddock/testing";
import { expect, test } from "vitest";
import { boards, ENGINES, heldLeases, idsOf, storeFlags, takeBoard } from "./support/leasing.ts";
import { allEvents } from "./support/nats.ts";

type Lease = Awaited<ReturnType<typeof takeBoard>>;

const CLIENTS = 16;
const KEPT_BY_EACH = 20;

/** Clients that lease without pause. Each keeps some of its grants, and gives the others back. */
function startLoad(leasing: Paddock["leasing"]) {
  const granted: Lease[] = [];
  const kept: Lease[] = [];
  const stop = new AbortController();
  const client = async () => {
    for (let turn = 0; !stop.signal.aborted; turn++) {
      const lease = await takeBoard(leasing);
      granted.push(lease);
      if (turn % 2 === 0 && turn < 2 * KEPT_BY_EACH) kept.push(lease);
      else await leasing.releaseLease({ id: lease.id, state: "free" });
    }
  };
  const clients = Promise.all(Array.from({ length: CLIENTS }, client));
  return {
    granted,
    kept,
    async moreGrants(): Promise<void> {
      const wanted = granted.length + 100;
      const reached = () => expect(granted.length).toBeGreaterThanOrEqual(wanted);
      await Promise.race([clients, eventually(reached, { timeoutMs: 60_000, intervalMs: 5 })]);
    },
    async stop(): Promise<void> {
      stop.abort();
      await clients;
    },
  };
}

test.each(ENGINES)("on %s, SIGKILL under load loses no grant and doubles none", async (engine) => {
  const nats = await testNats();
  const server = await leasingServer({
    config: boards(CLIENTS * (KEPT_BY_EACH + 1)),
    flags: ["--nats-url", nats.url, ...(await storeFlags(engine))],
  });
  const load = startLoad(server.leasing);
  for (let kills = 0; kills < 3; kills++) {
    await load.moreGrants();
    await server.stop("SIGKILL");
    await server.start();
  }
  await load.moreGrants();
  await load.stop();

  const holdings = (leases: Lease[]) =>
    leases
      .map(({ id, fencingToken, resources }) => [id, fencingToken, resources[0]?.name].join())
      .toSorted();
  expect(holdings(await heldLeases(server.leasing))).toEqual(holdings(load.kept));

  const holders = new Map<string, string>();
  const grants = [];
  for (const { type, body } of await allEvents(nats.url, server.leasing)) {
    if (!type.startsWith("lease.")) continue;
    const { id, resources, fencingToken } = body.lease;
    const board = resources[0].name;
    expect([type, holders.get(board)]).toEqual(
      type === "lease.granted" ? [type, undefined] : ["lease.released", id],
    );
    if (holders.delete(board)) continue;
    holders.set(board, id);
    expect(Number(fencingToken)).toBeGreaterThan(grants.at(-1)?.token ?? 0);
    grants.push({ id, token: Number(fencingToken) });
  }
  expect(idsOf(grants)).toEqual(idsOf(load.granted));
  expect([...holders.values()].toSorted()).toEqual(idsOf(load.kept));
});

test("with NATS stopped leasing goes on, and the events follow even across a crash", async () => {
  const nats = await testNats();
  const server = await leasingServer({ config: boards(3), flags: ["--nats-url", nats.url] });
  const leases = [await takeBoard(server.leasing)];
  await allEvents(nats.url, server.leasing);

  await nats.stop();
  leases.push(await takeBoard(server.leasing));
  await server.stop("SIGKILL");
  await server.start();
  leases.push(await takeBoard(server.leasing));
  expect((await fetch(`http://127.0.0.1:${server.port + 2}/readyz`)).status).toBe(200);

  await nats.start();
  const grants = (await allEvents(nats.url, server.leasing)).filter(
    ({ type }) => type === "lease.granted",
  );
  expect(grants.map(({ subject }) => subject)).toEqual(leases.map(({ id }) => id));
});

import { leasingServer, testClient } from "@paddock/client/testing";
import { cleanUp, eventually, testDatabase, testNats } from "@paddock/testing";
import pg from "pg";
import { expect, test } from "vitest";
import { boards, heldLeases, idsOf, takeBoard } from "./support/leasing.ts";
import { allEvents } from "./support/nats.ts";

/** Past the 5 s in which a death is noticed, and the 10 s for which a stalled replica may block. */
const FAILOVER = { timeoutMs: 60_000 };

/** Two processes on one PostgreSQL. The first leads. */
async function replicas(config = boards(1), moreFlags: string[] = []) {
  const databaseUrl = await testDatabase();
  const options = { config, flags: ["--database-url", databaseUrl, ...moreFlags] };
  return { first: await leasingServer(options), second: await leasingServer(options), databaseUrl };
}

test("of 50 acquires across two replicas one wins, and can renew at once on either", async () => {
  const { first, second } = await replicas();
  const attempt = async (_: unknown, at: number) => {
    const lease = await takeBoard((at % 2 ? first : second).leasing, `job-${at}`);
    await Promise.all([first, second].map(({ leasing }) => leasing.renewLease({ id: lease.id })));
    return "granted";
  };
  const outcomes = await Promise.allSettled(Array.from({ length: 50 }, attempt));
  expect(
    outcomes.map((each) => ("value" in each ? each.value : String(each.reason.reason))).toSorted(),
  ).toEqual([...Array.from({ length: 49 }, () => "WAIT_TIMED_OUT"), "granted"]);
  expect(await heldLeases(second.leasing)).toHaveLength(1);
});

test("of 50 Boskos acquires across two replicas one wins, and its heartbeat succeeds", async () => {
  const { first, second } = await replicas();
  const post = async (at: number, path: string) =>
    (
      await fetch(`http://127.0.0.1:${(at % 2 ? first : second).port + 1}/${path}`, {
        method: "POST",
      })
    ).status;
  const attempt = async (_: unknown, at: number) => {
    const status = await post(at, `acquire?type=board&state=free&dest=busy&owner=job-${at}`);
    return status === 200 ? post(at + 1, `update?name=board-1&state=busy&owner=job-${at}`) : status;
  };
  const statuses = await Promise.all(Array.from({ length: 50 }, attempt));
  expect(statuses.filter((status) => status !== 404)).toEqual([200]);
});

test("a waiter on one replica is woken by a release on another", async () => {
  const { first, second } = await replicas();
  const held = await takeBoard(first.leasing);
  const waiting = second.leasing.acquire({ type: "board" });
  await first.waiters(1);
  await first.leasing.releaseLease({ id: held.id, state: "free" });
  expect((await waiting).fencingToken).toBeGreaterThan(held.fencingToken);
});

test("a waiter keeps its place when its replica is killed", async () => {
  const { first, second } = await replicas(boards(1), ["--request-ttl", "1m"]);
  const held = await takeBoard(second.leasing);
  const roaming = testClient(first.port, { server: `${first.address},${second.address}` });
  const early = roaming.leasing.acquire({ type: "board", owner: "early" });
  const [queued] = await second.waiters(1);
  const late = second.leasing.acquire({ type: "board", owner: "late" });
  await second.waiters(2);

  await first.stop("SIGKILL");
  await second.leasing.releaseLease({ id: held.id, state: "free" });
  const lease = await Promise.race([early, late]);
  expect(lease.id).toBe(queued?.id);
  await lease.release("free");
  expect((await late).latest.owner).toBe("late");
});

test("a replica that freezes with the lock blocks the other only for a while", async () => {
  const { first, second, databaseUrl } = await replicas(boards(3));
  const database = new pg.Client(databaseUrl);
  await database.connect();
  cleanUp(() => database.end());
  const held = await takeBoard(second.leasing);
  await second.stop("SIGTERM");

  // The first replica queues for the lock, freezes, and is then given it.
  await database.query("begin; select * from paddock_leasing.head for update");
  await eventually(async () => {
    const waiting = await database.query(
      "select 1 from pg_locks where not granted and pg_backend_pid() = any(pg_blocking_pids(pid))",
    );
    expect(waiting.rowCount).toBe(1);
  });
  first.signal("SIGSTOP");
  await database.query("rollback");
  const tryLock = () => database.query("select * from paddock_leasing.head for update nowait");
  await eventually(() => expect(tryLock()).rejects.toThrow("could not obtain lock"));

  await second.start();
  const granted = [held, await takeBoard(second.leasing)];
  first.signal("SIGCONT");
  granted.push(await takeBoard(first.leasing));
  expect(idsOf(await heldLeases(first.leasing))).toEqual(idsOf(granted));
  expect(new Set(granted.map(({ resources }) => resources[0]?.name)).size).toBe(3);
});

test.each(["SIGTERM", "SIGKILL"] as const)(
  "after %s of the leader, the next one cleans and relays",
  async (signal) => {
    const nats = await testNats();
    const config = `{paddock: {clean: {command: ["true"]}}, resources: [{type: board, names: [board-1]}]}`;
    const { first, second } = await replicas(config, ["--nats-url", nats.url]);
    const useAndAwaitCleaning = async () => {
      const lease = await takeBoard(second.leasing);
      await second.leasing.releaseLease({ id: lease.id, state: "dirty" });
      await eventually(async () => expect(await second.stateOf("board-1")).toBe("free"), FAILOVER);
    };
    await useAndAwaitCleaning();
    await first.stop(signal);
    await useAndAwaitCleaning();

    const grants = (await allEvents(nats.url, second.leasing)).filter(
      ({ type }) => type === "lease.granted",
    );
    const [job, cleaning] = ["LEASE_SOURCE_GRPC", "LEASE_SOURCE_STEP"];
    expect(grants.map(({ body }) => body.lease.source)).toEqual([job, cleaning, job, cleaning]);
  },
);

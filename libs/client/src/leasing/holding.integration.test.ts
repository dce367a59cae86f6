import { once } from "node:events";
import { join } from "node:path";
import { eventually, ManualClock, runPaddock, tcpProxy, tempDir } from "@paddock/testing";
import { expect, test, vi } from "vitest";
import type { AcquireOptions, HeldLease } from "../index.ts";
import { leasingServer, testClient } from "../testing/index.ts";

const board = { type: "board" };
const TTL_MS = 90_000;

async function lossOf({ signal }: HeldLease) {
  if (!signal.aborted) await once(signal, "abort");
  return signal.reason;
}

/** A holder whose clock and connection the test controls. The server's clock runs as usual. */
async function holderBehindProxy(options?: AcquireOptions) {
  const server = await leasingServer();
  const proxy = await tcpProxy(server.port);
  const clock = new ManualClock(Date.now());
  // Otherwise a jump of the clock would pass for a stalled call.
  const { leasing } = testClient(proxy.port, { clock, attemptTimeoutMs: Infinity });
  const lease = await leasing.acquire({ ...board, ttlMs: TTL_MS }, options);
  // The watch's first message, if it came late, would pass for the answer to a renewal.
  const granted = lease.latest;
  await eventually(() => expect(lease.latest).not.toBe(granted), { intervalMs: 2 });
  const renewedBy = async (step: () => void) => {
    const before = lease.latest.expireTime!.getTime();
    // A renewal in the millisecond of the grant would not move the expiry.
    await eventually(() => expect(Date.now()).toBeGreaterThan(before - TTL_MS));
    await eventually(() => {
      step();
      expect(lease.latest.expireTime!.getTime()).toBeGreaterThan(before);
    });
  };
  return { server, proxy, clock, lease, renewedBy };
}

test("a holder that is cut off gives up one TTL after sending its last renewal", async () => {
  const { proxy, clock, lease, renewedBy } = await holderBehindProxy();
  const sentAtMs = clock.now() + TTL_MS / 3;
  await renewedBy(() => clock.set(sentAtMs));

  proxy.cut();
  clock.set(sentAtMs + TTL_MS - 1);
  expect(lease.signal.aborted).toBe(false);
  clock.advance(1);
  expect(lease.signal.reason).toMatchObject({ reason: "LEASE_UNCONFIRMED" });
});

test("a holder that rides out outages carries on when the server is back", async () => {
  const { proxy, clock, lease, renewedBy } = await holderBehindProxy({ rideOutOutages: true });
  proxy.cut();
  clock.advance(10 * TTL_MS);
  proxy.heal();
  await renewedBy(() => clock.advance(100));
  expect(lease.signal.aborted).toBe(false);
});

test("a holder that is cut off does not overstay its notice", async () => {
  const { server, proxy, clock, lease } = await holderBehindProxy({ rideOutOutages: true });
  await server.leasing.revokeLease({ id: lease.id, notice: { seconds: 20 } });
  const { revokeTime } = await eventually(() => lease.latest.revocation ?? expect.unreachable());
  proxy.cut();
  clock.set(revokeTime!.getTime());
  expect(await lossOf(lease)).toMatchObject({ details: { end_reason: "END_REASON_REVOKED" } });
});

test("a holder outlasts a restart, and is still told of notice and of the end", async () => {
  const server = await leasingServer();
  const { leasing } = server;
  const lease = await leasing.acquire(board);
  const [early, late] = [vi.fn(), vi.fn()];
  lease.onRevocation(early);
  await server.stop();
  await server.start();

  await leasing.revokeLease({ id: lease.id, notice: { seconds: 300 }, reason: "firmware" });
  await eventually(() => expect(early).toHaveBeenCalled());
  lease.onRevocation(late);
  await lease.update({ still: "mine" });
  expect([early.mock.calls, late.mock.calls]).toMatchObject([[[{ reason: "firmware" }]], [[{}]]]);

  await leasing.revokeLease({ id: lease.id });
  expect(await lossOf(lease)).toMatchObject({
    reason: "LEASE_ENDED",
    details: { lease: lease.id, end_reason: "END_REASON_REVOKED" },
  });
  await lease.release("too-late");
  expect(await server.stateOf("board-1")).not.toBe("too-late");
});

test("user data is merged, and a second release changes nothing", async () => {
  const server = await leasingServer();
  const lease = await server.leasing.acquire(board);
  await lease.update({ a: "1", b: "2" });
  await lease.update({ a: "" });
  expect(lease.resources[0]?.userData).toEqual({ b: "2" });
  await lease.release("free");
  await lease.release("dirty");
  expect(await server.stateOf("board-1")).toBe("free");
  expect(lease.signal.aborted).toBe(false);
});

test("withLease releases after work that returns, throws or is aborted", async () => {
  const server = await leasingServer();
  const { withLease } = server.leasing;
  expect(await withLease(board, (lease) => lease.resources[0]?.name)).toBe("board-1");
  expect(await server.stateOf("board-1")).toBe("dirty");

  const failing = () => Promise.reject(new Error("failed"));
  const cleaning = withLease({ ...board, state: "dirty" }, failing, { releaseAs: "free" });
  await expect(cleaning).rejects.toThrow("failed");
  expect(await server.stateOf("board-1")).toBe("free");

  const stop = new AbortController();
  const stopped = (_: HeldLease, signal: AbortSignal) => {
    stop.abort("enough");
    signal.throwIfAborted();
  };
  await expect(withLease(board, stopped, stop)).rejects.toBe("enough");
  expect(await server.stateOf("board-1")).toBe("dirty");
});

test("withLease rejects with the loss, even if the work takes no notice", async () => {
  const { leasing } = await leasingServer();
  const work = ({ id }: HeldLease) => leasing.revokeLease({ id });
  await expect(leasing.withLease(board, work)).rejects.toMatchObject({ reason: "LEASE_ENDED" });
});

test("a lost lease leaves its resources as its release would have, or in its returnState", async () => {
  const server = await leasingServer();
  const { acquire, withLease, revokeLease } = server.leasing;
  const revoke = ({ id }: HeldLease) => revokeLease({ id });
  const stateAfter = async (name, request, options?) => {
    const lost = withLease({ names: [name], ...request }, revoke, options);
    await expect(lost).rejects.toMatchObject({ reason: "LEASE_ENDED" });
    return server.stateOf(name);
  };
  expect(await stateAfter("gpu-1", {})).toBe("dirty");
  expect(await stateAfter("gpu-2", {}, { releaseAs: "used" })).toBe("used");
  expect(await stateAfter("gpu-3", { returnState: "lost" }, { releaseAs: "used" })).toBe("lost");

  await revoke(await acquire({ ...board, returnState: "lost" }));
  expect(await server.stateOf("board-1")).toBe("lost");
});

test("onNotice hears each claim on a held resource, which may be withdrawn", async () => {
  const { leasing } = await leasingServer();
  const lease = await leasing.acquire(board);
  const [wants, revocations] = [vi.fn(), vi.fn()];
  const stopListening = lease.onNotice(wants);
  lease.onRevocation(revocations);
  const claim = { name: "repair", resource: "board-1", reason: "new fan", wait: true };
  const untilNotice = (expected) => eventually(() => expect(lease.latest.notice).toEqual(expected));

  await leasing.putClaims({ claims: [claim] });
  await untilNotice(expect.objectContaining({ reason: "new fan", revokeTime: undefined }));
  await leasing.releaseClaims({ names: ["repair"] });
  await untilNotice(undefined);
  expect(wants.mock.calls).toMatchObject([[{ resource: "board-1", reason: "new fan" }]]);

  stopListening();
  const revokeTime = new Date(Date.now() + 3_600_000);
  await leasing.putClaims({ claims: [{ ...claim, revokeTime }] });
  await untilNotice(expect.objectContaining({ revokeTime }));
  expect(await new Promise((resolve) => lease.onNotice(resolve))).toMatchObject({ revokeTime });
  expect(wants).toHaveBeenCalledOnce();
  expect(revocations).not.toHaveBeenCalled();

  await leasing.putClaims({ claims: [{ ...claim, revokeTime: new Date() }] });
  expect((await lossOf(lease)).message).toContain("new fan");
});

test("holders outlast a restore that has lost their leases", async () => {
  const server = await leasingServer();
  const { leasing, dataDir, address } = server;
  const paddock = async (...args: string[]) => {
    const ran = await runPaddock(args, { env: { PADDOCK_SERVER: address } });
    expect(ran.code, ran.stderr).toBe(0);
    return ran;
  };
  const backup = join(tempDir(), "backup");
  const first = await leasing.acquire(board);
  // The backup knows of one as a waiter, and of the others nothing.
  const waiting = leasing.acquire(board);
  await server.waiters(1);
  await paddock("backup", backup, "--data-dir", dataDir);
  await first.release();
  const leases = [await waiting, await leasing.acquire({ type: "gpu" })];
  await leases[1].update({ key: "since the backup" });
  const byHand = JSON.parse((await paddock("lease", "acquire", "gpu", "-o", "json")).stdout);

  await server.stop();
  await paddock("restore", backup, "--data-dir", dataDir, "--replace");
  await server.start();
  for (const { id, fencingToken, resources } of leases) {
    const back = { phase: "LEASE_PHASE_HELD", fencingToken };
    await eventually(async () =>
      expect((await leasing.getLease({ id })).lease).toMatchObject(back),
    );
    const [{ name, userData }] = resources;
    expect((await leasing.getResource({ name })).resource.userData).toEqual(userData);
  }
  expect((await paddock("lease", "reclaim", byHand.receipt)).stdout).toContain(byHand.id);
  expect((await paddock("lease", "finish-recovery")).stdout).toBe("Leasing grants again.\n");
  expect(leases.map(({ signal }) => signal.aborted)).toEqual([false, false]);
  await leases[0].release();
  expect((await leasing.acquire(board)).fencingToken).toBeGreaterThan(Number(byHand.fencingToken));
});

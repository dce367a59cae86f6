import { eventually } from "@paddock/testing";
import { refusal } from "@paddock/testing/services";
import { describe, expect, test } from "vitest";
import { HOUR, MINUTE, seconds } from "../testing/calls.ts";
import { ENGINES, startLeasing } from "../testing/harness.ts";

const FLEET = "resources: [{type: board, names: [b-1, b.2, b0]}, {type: rack, names: [r1]}]";
const ttl = seconds(3600);

describe.each(ENGINES)("on %s", (engine) => {
  /** Minute 0 to 2: ann has every board. Bob waits from 1, and has one from 2 to 5. Cy holds on. */
  async function withHistory(flags = {}) {
    const server = await startLeasing(FLEET, { engine, flags });
    const startMs = server.clock.now();
    const ann = await server.acquire({ type: "board", count: 3 }, { owner: "ann", ttl });
    await server.advance(MINUTE);
    const waiter = await server.queue({ name: "b0" }, { owner: "bob", ttl });
    await refusal(server.acquire("board", { owner: "never" }));
    await server.advance(MINUTE);
    await server.release(ann);
    const bob = await waiter.outcome;
    await server.advance(3 * MINUTE);
    await server.rpc.revokeLease({ id: bob.id });
    await server.boskos.take("rack", "cy");
    await server.acquire({ name: "b0" }, { owner: "ann", ttl });
    await server.restart(MINUTE);
    return { server, bob, minute: (count) => new Date(startMs + count * MINUTE) };
  }

  test("a history longer than one slice is listed and summed whole", async () => {
    const names = Array.from({ length: 900 }, (_, index) => `n${index}`);
    const server = await startLeasing(`resources: [{type: many, names: [${names.join()}]}]`, {
      engine,
    });
    for (const owner of ["first", "b", "c", "d", "e"]) {
      await server.release(await server.acquire({ type: "many", count: 900 }, { owner }));
    }
    const { holds } = await server.rpc.listHolds({ owner: "first", pageSize: 1000 });
    expect(holds).toHaveLength(900);
    const { usage } = await server.rpc.listUsage({});
    expect(usage.map((each) => each.holds)).toEqual([900, 900, 900, 900, 900]);
  });

  test("holds say who had what and when, latest first, by any filter and in pages", async () => {
    const { server, bob, minute } = await withHistory();
    const brief = ({ holds }) => holds.map(({ owner, resource }) => `${owner} ${resource}`);
    const list = async (filter) => brief(await server.rpc.listHolds(filter));
    const all = ["ann b0", "cy r1", "bob b0", "ann b0", "ann b.2", "ann b-1"];
    expect(await list({})).toEqual(all);
    expect(await list({ resource: "b0" })).toEqual(["ann b0", "bob b0", "ann b0"]);
    expect(await list({ type: "rack" })).toEqual(["cy r1"]);
    expect(await list({ startTime: minute(3), endTime: minute(4) })).toEqual(["bob b0"]);
    expect((await server.rpc.listHolds({ owner: "bob" })).holds).toMatchObject([
      {
        leaseId: bob.id,
        fencingToken: bob.fencingToken,
        createTime: minute(1),
        grantTime: minute(2),
        endTime: minute(5),
        endReason: "END_REASON_REVOKED",
      },
    ]);

    let pageToken = "";
    for (const hold of all) {
      const page = await server.rpc.listHolds({ pageSize: 1, pageToken });
      expect(brief(page)).toEqual([hold]);
      pageToken = page.nextPageToken;
    }
    expect(pageToken).toBe("");
  });

  test("usage sums ended and present holds by type and owner", async () => {
    const { server } = await withHistory();
    const row = (type, owner, holds, ...minutes) => {
      const [totalHold, longestHold, totalWait] = minutes.map((count) => seconds(count * 60));
      return { type, owner, holds, totalHold, longestHold, totalWait, longestWait: totalWait };
    };
    const first = await server.rpc.listUsage({ pageSize: 2 });
    expect(first.usage).toEqual([row("board", "ann", 4, 7, 2, 0), row("board", "bob", 1, 3, 3, 1)]);
    const second = await server.rpc.listUsage({ pageToken: first.nextPageToken });
    expect(second.usage).toEqual([row("rack", "cy", 1, 1, 1, 0)]);
  });

  test("an ended lease can be read until --leasing-history has passed", async () => {
    const { server, bob } = await withHistory({ leasingHistory: "1h" });
    expect(await server.lease(bob)).toMatchObject({ owner: "bob", resources: [{ name: "b0" }] });
    await server.restart(HOUR);
    await eventually(async () =>
      expect((await refusal(server.lease(bob))).reason).toBe("LEASE_NOT_FOUND"),
    );
  });

  test("a repeated request id gives its first answer and changes nothing, across a restart", async () => {
    const server = await startLeasing(FLEET, { engine });
    const { id } = await server.acquire("board");
    await server.acquire("rack");
    const calls = Object.entries({
      createResource: { resource: { name: "mine", type: "rig" } },
      updateResource: { resource: { name: "mine", state: "quarantined" } },
      liftQuarantine: { name: "mine" },
      deleteResource: { name: "mine" },
      createDynamicType: { dynamicType: { name: "vm", minCount: 1, maxCount: 1 } },
      updateDynamicType: { dynamicType: { name: "vm", maxCount: 2 } },
      deleteDynamicType: { name: "vm" },
      resetResources: { type: "rack", state: "busy", idleFor: seconds(0) },
      releaseLease: { id, state: "dirty" },
    });
    const callAll = async () => {
      const answers = [];
      for (const [method, request] of calls) {
        answers.push(await server.rpc[method]({ ...request, requestId: "r" }));
      }
      return { answers, cursor: (await server.rpc.listLeases({})).cursor };
    };
    const first = await callAll();
    await server.restart(MINUTE);
    expect(await callAll()).toEqual(first);
    const other = server.rpc.releaseLease({ id, state: "free", requestId: "r" });
    expect((await refusal(other)).reason).toBe("REQUEST_ID_REUSED");
  });
});

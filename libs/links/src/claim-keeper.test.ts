import { cleanUp, eventually, ManualClock } from "@paddock/testing";
import { expect, test } from "vitest";
import { ClaimKeeper } from "./claim-keeper.ts";

/** A keeper between two sets: what is wanted, and what a neighbour with room for two holds. */
function start({ wanted = [], held = [] }) {
  const clock = new ManualClock();
  const link = {
    wanted: new Set(wanted),
    held: new Set(held),
    /** Put, and neither granted nor listed. */
    pending: new Set(),
    said: new Map(),
    down: false,
    clock,
  };
  const reach = () => {
    if (link.down) throw new Error("connection refused");
  };
  const keeper = new ClaimKeeper({
    neighbour: "quota",
    clock,
    log: { info() {}, warn() {} },
    calls: {
      async put(claims) {
        const answers = claims.map(({ name }) => {
          if (name.startsWith("pending")) link.pending.add(name);
          else if (link.held.size < 2) link.held.add(name);
          return link.held.has(name) ? { granted: true } : { blocker: { reason: "FULL" } };
        });
        // Only the answer is lost.
        reach();
        return answers;
      },
      async release(names) {
        reach();
        for (const name of names) for (const set of [link.held, link.pending]) set.delete(name);
      },
      async *list() {
        reach();
        for (const name of link.held) yield { name };
      },
    },
    intents: {
      names: async () => link.wanted,
      read: async (names) =>
        names
          .filter((name) => link.wanted.has(name))
          .map((name) => ({ claim: { name }, settled: link.said.get(name) === "granted" })),
      async record(outcomes) {
        for (const { claim, granted, blocker } of outcomes) {
          link.said.set(claim.name, granted ? "granted" : blocker.reason);
        }
      },
    },
  });
  const stop = new AbortController();
  const running = keeper.run(stop.signal);
  cleanUp(() => (stop.abort(), running));
  const set = (name, isWanted) => {
    link.wanted[isWanted ? "add" : "delete"](name);
    keeper.stir(name);
  };
  return Object.assign(link, { set });
}

const soon = (check) => eventually(check, { intervalMs: 1 });

test("a new term releases what no intent names, which makes room for what one does", async () => {
  const link = start({ wanted: ["a", "b"], held: ["old", "older"] });
  await soon(() => expect([...link.held]).toEqual(["a", "b"]));
});

test("a refused claim is granted in the round that releases another", async () => {
  const link = start({ wanted: ["a", "b", "c"] });
  await soon(() => expect(link.said.get("c")).toBe("FULL"));
  link.set("c", true);
  link.set("a", false);
  await soon(() => expect([...link.held]).toEqual(["b", "c"]));
});

test("a claim whose answer was lost says why it waits, and is released once unwanted", async () => {
  const link = start({ wanted: ["a"] });
  await soon(() => expect(link.said.get("a")).toBe("granted"));
  link.down = true;
  link.set("b", true);
  await soon(() => expect([...link.said.values()]).toEqual(["granted", "QUOTA_UNAVAILABLE"]));
  expect(link.held).toContain("b");

  link.wanted.delete("b");
  link.down = false;
  await soon(() => {
    link.clock.advance(100);
    expect([...link.held]).toEqual(["a"]);
  });
});

test("a claim that a failed call left pending is released too, though no list shows it", async () => {
  const link = start({ wanted: ["a"] });
  await soon(() => expect(link.said.get("a")).toBe("granted"));
  link.down = true;
  link.set("pending pin", true);
  await soon(() => expect(link.said.get("pending pin")).toBe("QUOTA_UNAVAILABLE"));
  expect(link.pending.size).toBe(1);

  link.set("pending pin", false);
  link.down = false;
  await soon(() => {
    link.clock.advance(100);
    expect(link.pending.size).toBe(0);
  });
});

test("an audit puts back what the neighbour lost, and removes an earlier leader's late put", async () => {
  const link = start({ wanted: ["a"] });
  await soon(() => expect(link.said.get("a")).toBe("granted"));
  link.held = new Set(["late"]);
  await soon(() => {
    link.clock.advance(20_000);
    expect([...link.held]).toEqual(["a"]);
  });
});

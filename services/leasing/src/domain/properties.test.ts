import { Memory } from "@paddock/store/memory";
import { expect, test } from "vitest";
import { Dice } from "../testing/dice.ts";
import { couldBeServed, isExactly, mostMet, passesOver, suits } from "../testing/fairness.ts";
import { grpcRequest, World } from "../testing/world.ts";
import { acquire, attach, detach } from "./acquiring.ts";
import { poll } from "./boskos.ts";
import { Fleet } from "./fleet.ts";
import { release, renew, reset, revoke } from "./holding.ts";
import { updateResource } from "./inventory.ts";
import { Matching, seated } from "./matching.ts";
import { EVERY_LEASE } from "./reach.ts";

const SEEDS = [1, 2, 3, 4];
const STEPS = 1500;

test("a matching seats as many as brute force can, each suitably, and unseats nobody", () => {
  const dice = new Dice(1);
  for (let round = 0; round < 1000; round++) {
    const things = Array.from({ length: dice.below(8) }, (_, index) => ({
      name: `r${index + 1}`,
      type: dice.type(),
      labels: { zone: dice.pick(["a", "b"]) },
    }));
    const clauses = [...dice.clauses(), ...dice.clauses(), ...dice.clauses()];
    const matching = new Matching((clause) => things.filter((thing) => suits(clause, thing)));
    const seats = clauses.map((clause) => matching.seat(clause));

    const filled = clauses.map((clause, at) => ({ ...clause, count: seats[at].length }));
    const counts = clauses.map((_, last) => seats.slice(0, last + 1).flat().length);
    const most = clauses.map((_, last) => mostMet(clauses.slice(0, last + 1), things));
    expect(counts, `round ${round}`).toEqual(most);
    expect(isExactly(filled, seats.flat().map(seated)), `round ${round}`).toBe(true);
  }
});

function play(world, dice) {
  const { fleet } = world;
  const decide = (decision) => world.decide(decision);
  const id = dice.pick([...fleet.leaseIds]) ?? "";
  const heldId = dice.pick([...fleet.leases.values()].filter(({ token }) => token))?.id ?? "";
  const [type, name] = [dice.type(), dice.name()];
  const moves = {
    ask() {
      const request = grpcRequest(dice.clauses(), dice.pick([0, 0, 0, 1, -1]));
      const more = { state: dice.oneIn(10) ? "dirty" : "free", askedTtlMs: 60_000 };
      const requestKey = dice.oneIn(5) ? undefined : `key ${dice.below(2 ** 30)}`;
      const presence = { kind: "attached", member: "m" };
      decide((tx) => acquire(tx, { ...request, ...more, requestKey }, presence));
    },
    poll() {
      const requestId = dice.pick([undefined, "a", "b"]);
      decide((tx) => poll(tx, { type, state: "free", heldState: "busy", owner: "o", requestId }));
    },
    cancel: () => decide((tx) => release(tx, id)),
    release: () =>
      decide((tx) => release(tx, heldId, dice.pick(["free", "free", "free", "dirty"]))),
    clean: () => decide((tx) => updateResource(tx, name, "", { state: "free" })),
    renew: () => decide((tx) => renew(tx, id, undefined)),
    revoke: () => decide((tx) => revoke(tx, id, dice.pick([0, 3000]), "")),
    reset: () =>
      decide((tx) => reset(tx, { type, state: "busy", idleMs: 5000 }, "free", EVERY_LEASE)),
    detach: () => decide((tx) => detach(tx, id, "m")),
    attach: () =>
      fleet.leases.get(id)?.source.kind === "grpc" && decide((tx) => attach(tx, id, "m")),
    wait: () => world.advance(dice.pick([1, 2000, 5000, 26_000])),
    configure: () => world.configure(dice.config()),
  };
  const common = {
    ask: 8,
    poll: 3,
    release: 7,
    cancel: 3,
    clean: 5,
    detach: 3,
    attach: 2,
    wait: 2,
  };
  moves[dice.weighted({ ...common, renew: 1, revoke: 1, reset: 1, configure: 1 })]();
}

const idleIn = (fleet, state) =>
  [...fleet.resources.values()].filter((each) => !each.holder && each.state === state);

const aheadOf = (fleet, { state, priority }, arrival) =>
  [...fleet.leases.values()]
    .filter((each) => each.phase === "waiting" && each.presence.kind !== "absent")
    .filter((each) => each.state === state)
    .filter((each) => (each.priority - priority || arrival - each.arrival) > 0)
    .toSorted((a, b) => b.priority - a.priority || a.arrival - b.arrival)
    .map(({ clauses }) => clauses);

/** What is wrong with a fleet between decisions. */
function* faultsOf(fleet) {
  const holders = new Map();
  for (const lease of fleet.leases.values()) {
    for (const { name } of lease.resources ?? []) {
      if (holders.has(name)) yield `${name} has two holders`;
      holders.set(name, lease.id);
    }
    if (lease.presence?.kind !== "attached") continue;
    const ahead = aheadOf(fleet, lease, lease.arrival);
    if (couldBeServed(ahead, lease.clauses, idleIn(fleet, lease.state))) yield `${lease.id} waits`;
  }
  const resources = [...fleet.resources.values()];
  for (const { name, holder } of resources) {
    if (holder?.leaseId !== holders.get(name)) yield `${name} and its lease disagree`;
  }
  for (const { name, lifeCycle, removing } of fleet.dynamicTypes.values()) {
    const own = resources.filter(({ type }) => type === name);
    const [least, most] = removing ? [1, 0] : [lifeCycle.minCount, lifeCycle.maxCount];
    if (own.length < least) yield `${name} is under its minimum, or should be gone`;
    if (own.length > most && own.some(({ holder }) => !holder)) yield `${name} is over its maximum`;
  }
}

test.each(SEEDS)("seed %i: every grant is whole and fair, and nobody waits in vain", (seed) => {
  const [world, dice] = [new World(), new Dice(seed)];
  const { fleet } = world;
  const arrivals = new Map();
  const faults = [];
  let handOvers = 0;
  world.onEvent = ({ verb, lease, resources }) => {
    if (verb === "queued") arrivals.set(lease.id, lease.arrival);
    if (verb !== "granted") return;
    if (arrivals.has(lease.id)) handOvers++;
    const ahead = aheadOf(fleet, lease, arrivals.get(lease.id) ?? Infinity);
    if (passesOver(ahead, idleIn(fleet, lease.state), resources))
      faults.push(`${lease.id} pushed in`);
    if (!isExactly(lease.clauses, resources)) faults.push(`${lease.id} got the wrong resources`);
  };
  world.configure(dice.config());
  for (let step = 0; step < STEPS; step++) {
    play(world, dice);
    expect([...faults, ...faultsOf(fleet)], `step ${step}`).toEqual([]);
  }
  expect(handOvers).toBeGreaterThan(50);
});

const sorted = (items) => Array.from(items, (item) => JSON.stringify(item)).toSorted();
const rowsOf = (memory) =>
  memory.tables.map((table) => sorted(Array.from(table.keys(), (key) => table.get(key))));

function indexesOf(fleet) {
  const names = (resources) => Array.from(resources, ({ name }) => name);
  const ids = (leases) => Array.from(leases, ({ id }) => id);
  const stocks = fleet.typeNames().map((type) => {
    const stock = fleet.stock(type);
    const pools = ["free", "dirty"].flatMap((state) =>
      [undefined, "zone=a"].map((selector) =>
        names(fleet.idle({ type, selector, count: 1 }, state)),
      ),
    );
    return [type, ...[stock.names, stock.states, stock.owners].map(sorted), stock.dynamic, pools];
  });
  const lines = ["board", "rack", "vm", undefined].map((type) =>
    sorted(Array.from(fleet.queue.linesFor([type]), ({ waiters }) => ids(waiters))),
  );
  const keyed = [...fleet.leases.values()].flatMap(({ requestKey }) => requestKey ?? []);
  return JSON.stringify({
    stocks,
    lines,
    waiting: fleet.queue.size,
    resourceNames: [...fleet.resourceNames],
    leaseIds: [...fleet.leaseIds],
    deadlines: [...fleet.leaseDeadlines],
    retirements: [...fleet.retirements],
    attached: sorted(fleet.attachments.get("m")),
    byRequest: sorted(keyed.map((key) => fleet.leaseByRequest(key)?.id)),
  });
}

function rebuilt(from) {
  const memory = new Memory();
  const fleet = new Fleet(memory);
  for (const [index, table] of from.tables.entries()) {
    for (const key of [...table.keys()].toReversed()) {
      memory.tables[index].install(key, JSON.parse(JSON.stringify(table.get(key))));
    }
  }
  return fleet;
}

test.each(SEEDS)("seed %i: undo restores the rows, and the indexes equal a rebuild", (seed) => {
  const [world, dice] = [new World(), new Dice(seed)];
  const { memory, fleet } = world;
  world.configure(dice.config());
  for (let batch = 0; batch < STEPS / 5; batch++) {
    memory.keep();
    const before = rowsOf(memory);
    for (let step = 0; step < 5; step++) play(world, dice);
    if (dice.oneIn(2)) {
      memory.undo(0);
      expect(rowsOf(memory), `batch ${batch}`).toEqual(before);
    }
    expect(indexesOf(fleet), `batch ${batch}`).toBe(indexesOf(rebuilt(memory)));
  }
});

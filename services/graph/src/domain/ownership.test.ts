import { Memory } from "@paddock/store/memory";
import { expect, test } from "vitest";
import { configMap, namespace, stepsFor, valid } from "../testing/objects.ts";
import { Ledger } from "./ledger.ts";
import { cancelRun, finishRun, queueRun, recordProgress, startRun } from "./lifecycle.ts";
import { SHARE } from "./limits.ts";
import { Sparing } from "./sparing.ts";

const cluster = { server: "https://cluster.example" };
const callerOf = (name) => ({ name, groups: [] });
const setOf = (...objects) => ({ kind: "APPLY", steps: valid(stepsFor(objects)) });

function world() {
  const ledger = new Ledger(new Memory());
  let number = 0;
  const nothing = () => {};
  const tx = { ledger, nowMs: 0, nextNumber: () => ++number, emit: nothing, archive: nothing };
  const queue = (
    user,
    name,
    { work = setOf(), inputBytes = 1, manages = false, ...options } = {},
  ) => {
    const caller = callerOf(user);
    const about = { id: `${number}`, name, cluster, warnings: [], trace: {} };
    return queueRun(tx, {
      ...about,
      caller,
      standing: { caller, manages },
      work,
      inputBytes,
      options,
    });
  };
  /** If it is `written`, each object has its id for a UID. */
  const apply = (user, name, work, { written = true } = {}) => {
    const { run, pruning } = startRun(tx, valid(queue(user, name, { work })), work);
    const applied = written ? work.steps.map(({ id }) => [id, { uid: id }]) : [];
    finishRun(tx, recordProgress(tx, run, { changes: [], applied }), []);
    return pruning;
  };
  return { tx, ledger, queue, apply };
}

test("a name is taken from the moment that a run of it is queued, until it holds nothing", () => {
  const { tx, queue } = world();
  const first = queue("ann", "shop", { work: { kind: "GRAPH", steps: [] } });
  expect(queue("eve", "shop").reason).toBe("NOT_OWNER");
  cancelRun(tx, first.id, first);
  expect(queue("eve", "shop").state).toBe("QUEUED");
});

test("a graph that shares its run does not share the set of its name", () => {
  const { queue, apply } = world();
  apply("ann", "shop", setOf());
  valid(queue("ann", "shop", { work: { kind: "GRAPH", steps: [] }, owners: ["user:bob"] }));
  expect(queue("bob", "shop").reason).toBe("NOT_OWNER");
});

test("one caller's runs leave room for another's", () => {
  const { ledger, queue } = world();
  for (let n = 0; n < SHARE.unfinishedRuns; n++) valid(queue("eve", ""));
  expect(queue("eve", "").message).toContain("251 unfinished runs of yours");
  const other = valid(queue("ann", ""));
  expect(ledger.due()).toHaveLength(SHARE.runningRuns + 1);
  expect(ledger.due()).toContain(other);
  expect(queue("eve", "", { manages: true }).state).toBe("QUEUED");
});

test("one caller's large runs go one at a time, and hold up nobody else's", () => {
  const { ledger, queue } = world();
  const [first] = [1, 2, 3, 4].map(() => queue("eve", "", { inputBytes: SHARE.runningBytes * 2 }));
  const other = queue("ann", "");
  expect(ledger.due()).toEqual([first, other]);
});

test("one caller's sets cannot fill the inventory", () => {
  const { queue, apply } = world();
  apply("eve", "small", setOf(configMap("x")));
  const work = { kind: "APPLY", steps: Array(SHARE.inventoryObjects).fill({ id: "x" }) };
  expect(queue("eve", "large", { work }).reason).toBe("LIMIT_EXCEEDED");
  expect(queue("ann", "large", { work }).state).toBe("QUEUED");
});

test.each([
  { rule: "merely listing an object keeps no namespace", written: false, want: undefined },
  {
    rule: "a written one does, unnamed",
    written: true,
    want: "another caller's set still needs it",
  },
  {
    rule: "and listing a stranger's object does not doom it",
    written: false,
    claimed: ["ConfigMap/shop/x"],
    want: "ConfigMap/shop/x, which is in no set, would go with it",
  },
])("in another caller's set, $rule", ({ written, claimed, want }) => {
  const { ledger, apply } = world();
  apply("ann", "a", setOf(namespace("shop")));
  apply("eve", "e", setOf(configMap("x")), { written });
  const [step] = apply("ann", "a", setOf());
  const live = { metadata: { uid: step.id }, claimed };
  expect(new Sparing("a", [], cluster, callerOf("ann")).reason(step, live, ledger.inventory)).toBe(
    want,
  );
});

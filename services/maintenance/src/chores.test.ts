import { describe, expect, test } from "vitest";
import { bundleProblem, fitProblem } from "./domain/chores/checking.ts";
import { resume } from "./domain/requests/steering.ts";
import { assign } from "./domain/requests/work.ts";
import { CAUSE, Simulation } from "./testing/simulation.ts";

const object = (name: string, rest = {}) => ({
  json: JSON.stringify({ apiVersion: "batch/v1", kind: "Job", metadata: { name }, ...rest }),
});
const run = [object("flash-${paddock.name}")];
const verify = [object("check-${paddock.name}")];

const started = () => new Simulation().link("leasing", "graph").addNodes("a").start();
const end = (sim: Simulation, job: string, failure?: string) =>
  sim.act(`${job} ${failure ? "fails" : "succeeds"}`, () => sim.others.endRun(job, failure));

function expectNothingLeft({ others, store: { ledger } }: Simulation): void {
  const left = [others.sets, others.leaseClaims, ledger.chores, ledger.book.bundles, ledger.slots];
  expect(left.map(({ size }) => size)).toEqual([0, 0, 0, 0, 0]);
}

test("a run completes the node and a verification returns it, across failovers", async () => {
  const sim = await started();
  await sim.request("r", ["a"], { run, verify });
  expect(await sim.explain("a")).toEqual(["RUN_UNDER_WAY run/1: waiting for flash-a"]);
  await expect(sim.complete("r", "a")).rejects.toThrow("runs its own bundle");
  const assigning = { request: "r", nodes: ["a"], worker: "w" };
  expect(await sim.store.decide((tx) => assign(tx, assigning, 1000))).toEqual([]);
  await sim.start();
  await end(sim, "flash-a");
  await sim.start();
  await end(sim, "check-a");
  expect(sim.transcript()).toMatchInlineSnapshot(`
    "
    0s      > request r for a
    0s      a: leasing grants
    0s      a: slot taken
    0s      a: cordoned
    0s      a: drain started
    0s      a: drain finished
    0s      a: drained for r
    0s      graph applies flash-a as dana
    0s      > r completes a
    0s      > flash-a succeeds
    0s      a: verifying for r
    0s      graph deletes flash-a
    0s      graph applies check-a as dana
    0s      > check-a succeeds
    0s      graph deletes check-a
    0s      a: uncordoned
    0s      a: slot freed
    0s      a: succeeded for r
    0s      a: released in leasing
    "
  `);
  expectNothingLeft(sim);
  expect(JSON.stringify(sim.changes)).not.toContain("batch/v1");
});

test("a failed verification keeps the node, its claim and its Job; a repair is verified too", async () => {
  const sim = await started();
  await sim.request("r", ["a"], { verify });
  await sim.complete("r", "a");
  await end(sim, "check-a", "exit code 1");
  await sim.pass("1m");
  expect([sim.cordoned(), sim.others.claimed(), sim.others.sets.size]).toEqual([["a"], ["a"], 1]);
  expect(sim.store.ledger.book.get("r", "a")?.failure?.reason).toBe("VERIFICATION_FAILED");
  await sim.complete("r", "a");
  await end(sim, "check-a");
  expect(sim.transcript()).toMatchInlineSnapshot(`
    "
    0s      > request r for a
    0s      a: leasing grants
    0s      a: slot taken
    0s      a: cordoned
    0s      a: drain started
    0s      a: drain finished
    0s      a: drained for r
    0s      > r completes a
    0s      a: verifying for r
    0s      graph applies check-a as dana
    0s      > check-a fails
    0s      a: quarantined for r
    1m      > r completes a
    1m      a: verifying for r
    1m      graph deletes check-a
    1m      graph applies check-a as dana
    1m      > check-a succeeds
    1m      graph deletes check-a
    1m      a: uncordoned
    1m      a: slot freed
    1m      a: succeeded for r
    1m      a: released in leasing
    "
  `);
  expectNothingLeft(sim);
});

test("a failed verification is named as one, with only the advice that applies", async () => {
  const sim = await started();
  await sim.request("r", ["a"], { verify });
  await sim.complete("r", "a");
  const advice = "to run it again, delete it (`kubectl delete job check-a -n x`) and apply again";
  await end(sim, "check-a", `exit code 1; ${advice}`);
  expect(await sim.explain("a")).toEqual([
    "QUARANTINED request/r: the verification of request r failed (exit code 1): `paddock maintenance complete a` brings it back, once it is verified",
  ]);
});

test("resuming runs a new Job", async () => {
  const sim = await started();
  await sim.request("r", ["a"], { run });
  await end(sim, "flash-a", "exit code 1");
  await sim.decide("resume", (tx) =>
    resume(tx, tx.book.requestOf({ request: "r" }), CAUSE, { skipFailed: false }),
  );
  await end(sim, "flash-a");
  expect(sim.transcript().match(/graph applies/g)).toHaveLength(2);
  expectNothingLeft(sim);
});

test("a cancelled request keeps its node until the Job has ended and gone", async () => {
  const sim = await started();
  await sim.request("r", ["a"], { verify });
  await sim.complete("r", "a");
  await sim.cancel("r");
  await sim.pass("1m");
  expect(await sim.explain("a")).toEqual([expect.stringContaining("the deletion of set")]);
  expect(sim.cordoned()).toEqual(["a"]);
  await end(sim, "check-a");
  expect(sim.transcript()).toContain("a: cancelled for r");
  expectNothingLeft(sim);
});

test("with no graph service no node is drained, and an outage only delays the run", async () => {
  const sim = await new Simulation().addNodes("a").start();
  await sim.request("r", ["a"], { run });
  expect(await sim.explain("a")).toEqual([expect.stringMatching(/^GRAPH_NOT_LINKED/)]);
  expect(sim.cordoned()).toEqual([]);
  sim.others.down.add("graph");
  await sim.link("graph").start();
  expect(await sim.explain("a")).toEqual([expect.stringMatching(/^GRAPH_UNAVAILABLE/)]);
  sim.others.down.clear();
  await sim.pass("5s");
  await end(sim, "flash-a");
  expectNothingLeft(sim);
});

test("a set that cannot be deleted holds no node, and is deleted later", async () => {
  const sim = await started();
  sim.others.undeletable = "forbidden";
  await sim.request("r", ["a"], { run });
  await end(sim, "flash-a");
  expect([sim.cordoned(), sim.others.sets.size]).toEqual([[], 1]);
  await sim.start();
  sim.others.undeletable = undefined;
  await sim.pass("10s");
  expectNothingLeft(sim);
});

test("a run may delete its node, and fails on one that has lost a label", async () => {
  const sim = await started();
  await sim.request("r", ["a"], { run });
  await sim.act("a is deleted", () => sim.cluster.deleteNode("a"));
  await end(sim, "flash-a");
  await sim.addNodes("b").request("s", ["b"], { run: [object("${paddock.labels.rack}")] });
  expect(sim.transcript()).toMatch(/a: succeeded for r[^]*b: quarantined for s/);
  expect(sim.others.sets.size).toBe(0);
});

describe("a bundle is refused", () => {
  const secret = { apiVersion: "v1", kind: "Secret", stringData: { token: "hunter2" } };
  test.each([
    ["is a Secret", [object("s", secret)]],
    ["is a List", [object("l", { kind: "List", items: [secret] })]],
    ["object 2: is not a JSON object", [...run, { json: '{"token": hunter2' }]],
    ["${paddock.node} is not one of", [object("${paddock.node}")]],
    ["the limit is 1048576", [object("a", { data: "x".repeat(2 ** 20) })]],
  ])("with %s", (words, manifests) => {
    expect(bundleProblem(manifests)).toContain(words);
    expect(bundleProblem(manifests)).not.toContain("hunter2");
  });

  test("if a node lacks a label, or nodes would share an object", () => {
    const nodes = [
      { name: "a", labels: { rack: "1" } },
      { name: "b", labels: {} },
    ];
    expect(fitProblem([object("${paddock.labels.rack}")], nodes, false)).toMatch(/^b has no value/);
    expect(fitProblem([object("job-${paddock.id}")], nodes, true)).toMatch(/would share/);
    expect(fitProblem([object("job")], nodes, false)).toBeUndefined();
    expect(fitProblem(run, nodes, true)).toBeUndefined();
  });
});

import { Memory } from "@paddock/store/memory";
import { expect, test } from "vitest";
import * as make from "../testing/objects.ts";
import { Ledger } from "./ledger.ts";
import { cancelRun, finishRun, queueRun, recordProgress, startRun } from "./lifecycle.ts";
import { LIMITS } from "./limits.ts";
import { isClaimed, Sparing } from "./sparing.ts";

const { annotated, configMap, stepsFor, valid, withMetadata } = make;
const cause = { caller: { name: "local", groups: [] }, trace: {} };
const cluster = { server: "https://cluster.example" };

function world() {
  const ledger = new Ledger(new Memory());
  let number = 0;
  const nothing = () => {};
  const tx = {
    ledger,
    nowMs: 0,
    nextNumber: () => ++number,
    emit: nothing,
    record: nothing,
    archive: nothing,
  };
  const workOf = (objects) => ({ kind: "APPLY", steps: valid(stepsFor(objects)) });
  const queue = (name, work = workOf([]), inputBytes = 1) =>
    queueRun(tx, {
      ...cause,
      cluster,
      id: `${name}${number}`,
      name,
      work,
      inputBytes,
      warnings: [],
      options: {},
      standing: { ...cause, manages: true },
    });
  /** Starts a run, in which every object is written with its id for a UID. */
  const apply = (name, objects) => {
    const work = workOf(objects);
    const { run, pruning } = startRun(tx, queue(name, work), work);
    const applied = work.steps.map(({ id }) => [id, { uid: id }]);
    const running = recordProgress(tx, run, { changes: [], applied });
    const sparing = new Sparing(name, work.steps, cluster, cause.caller);
    return {
      pruning,
      sparing,
      finish: (released = []) => finishRun(tx, running, released),
      reason: (step, metadata = {}) =>
        sparing.reason(step, { metadata: { uid: step.id, ...metadata } }, ledger.inventory),
    };
  };
  const ids = (name) => [...ledger.inventory.members(name)].map(({ id }) => id);
  return { tx, ledger, queue, apply, ids };
}

test("one run of each name is due, and the next says which it waits for", () => {
  const { tx, ledger, queue } = world();
  const [first, second, other, unnamed, alsoUnnamed] = ["a", "a", "b", "", ""].map((n) => queue(n));
  expect(ledger.due()).toEqual([first, other, unnamed, alsoUnnamed]);
  expect(ledger.blocker(second)).toMatchObject({ reason: "EARLIER_RUN", ref: `run/${first.id}` });
  cancelRun(tx, first.id, cause);
  expect(ledger.due()).toContain(second);
});

test("runs wait their turn while memory is taken", () => {
  const { ledger, queue } = world();
  const large = ["a", "b"].map((name) => queue(name, undefined, LIMITS.runningBytes * 0.6));
  const small = queue("c");
  expect(ledger.due()).toEqual([large[0]]);
  expect(ledger.blocker(small).reason).toBe("RUNNER_BUSY");
});

test("the queue and the inventory are bounded", () => {
  const { queue } = world();
  for (let n = 0; n < LIMITS.unfinishedRunsPerName; n++) valid(queue("a"));
  expect(queue("a").reason).toBe("QUEUE_FULL");
  const steps = Array(LIMITS.inventoryObjects / 2).fill({ id: "x" });
  const fill = (name) => queue(name, { kind: "APPLY", steps }).reason;
  expect(["b", "c", "d"].map(fill)).toEqual([undefined, undefined, "LIMIT_EXCEEDED"]);
});

test.each([
  ["cli-utils.sigs.k8s.io/on-remove", "keep"],
  ["client.lifecycle.config.k8s.io/deletion", "detach"],
  ["kustomize.toolkit.fluxcd.io/prune", "disabled"],
  ["argocd.argoproj.io/sync-options", "Validate=false, Prune=false"],
  ["kapp.k14s.io/delete-strategy", "orphan"],
  ["helm.sh/resource-policy", "keep"],
  ["config.k8s.io/owning-inventory", "theirs"],
  ["applyset.kubernetes.io/part-of", "applyset-x-v1"],
])("%s: %s spares an object", (key, value) => {
  const { apply } = world();
  apply("a", [configMap("x")]).finish();
  const { pruning, reason } = apply("a", []);
  expect(reason(pruning[0])).toBeUndefined();
  expect(reason(pruning[0], { annotations: { [key]: value } })).toContain(key);
});

test("a mark of ownership that the manifest itself had is not someone else's", () => {
  const { apply } = world();
  const annotations = { "meta.helm.sh/release-name": "shop" };
  apply("a", [annotated(configMap("x"), annotations)]).finish();
  const { pruning, reason } = apply("a", []);
  expect(reason(pruning[0], { annotations })).toBeUndefined();
  const ownerReferences = [{ kind: "Widget", name: "w", controller: true }];
  expect(reason(pruning[0], { ownerReferences })).toMatch(/another owner: controller Widget w/);
});

test("an object is spared if it was replaced, never written, or has a second id", () => {
  const { apply } = world();
  apply("a", [configMap("x")]).finish();
  const { pruning, reason, sparing } = apply("a", []);
  const unwritten = { ...pruning[0], uid: undefined };
  expect(reason(pruning[0], { uid: "other" })).toMatch(/replaced/);
  expect(reason(unwritten, { managedFields: [{ manager: "kubectl" }] })).toMatch(/never wrote/);
  expect(reason(unwritten, { managedFields: [{ manager: "paddock/a" }] })).toBeUndefined();
  sparing.applied("ConfigMap.new/shop/x", pruning[0].id);
  expect(reason(pruning[0])).toMatch(/still in the set/);
});

test("a namespace or definition stays, and stays recorded, until its contents go", () => {
  const { apply, ids } = world();
  const widget = make.object("example.com/v1", "Widget", "w");
  apply("a", [make.namespace("shop"), make.definition("example.com", "Widget"), widget]).finish();
  const second = apply("a", [widget]);
  const needed = "Widget.example.com/shop/w still needs it";
  expect(second.pruning.map((step) => second.reason(step))).toEqual([needed, needed]);
  second.finish(second.pruning.map(({ id }) => id));
  expect(ids("a")).toHaveLength(3);

  const third = apply("a", [withMetadata(configMap("x"), { namespace: "other" })]);
  expect(third.pruning.map((step) => third.reason(step))).toEqual(Array(3).fill(undefined));
  third.finish(third.pruning.map(({ id }) => id));
  expect(ids("a")).toEqual(["ConfigMap/other/x"]);
});

test("what another set holds or lives in is spared, unless that set is letting go too", () => {
  const { apply } = world();
  apply("a", [configMap("x"), make.namespace("shop")]).finish();
  apply("b", [configMap("x")]).finish();
  const { pruning, reason } = apply("a", []);
  expect(pruning.map((step) => reason(step))).toEqual([
    "it is also in the set b",
    "ConfigMap/shop/x, in the set b, still needs it",
  ]);
  apply("b", []);
  expect(pruning.map((step) => reason(step))).toEqual([undefined, undefined]);
});

test("an object is spared once another set has written it, before that is recorded", () => {
  const { tx, queue, apply } = world();
  apply("a", [configMap("x")]).finish();
  const work = { kind: "APPLY", steps: valid(stepsFor([configMap("x")])) };
  startRun(tx, queue("b", work), work);
  const { pruning, reason } = apply("a", []);
  expect(reason(pruning[0])).toBeUndefined();
  expect(reason(pruning[0], { managedFields: [{ manager: "paddock/b" }] })).toMatch(/the set b/);
});

test("the cluster's own namespaces are spared", () => {
  const { apply } = world();
  apply("a", [make.namespace("default")]).finish();
  const { pruning, reason } = apply("a", []);
  expect(reason(pruning[0])).toBe("it belongs to the cluster");
});

const by = (manager, operation = "Update") => ({ managedFields: [{ manager, operation }] });

test.each([
  ["made by a controller", by("kube-controller-manager"), false, true],
  ["made with kubectl", by("kubectl-create"), true, true],
  ["applied by any tool", by("terraform", "Apply"), true, true],
  ["labelled by another tool", { labels: { "kapp.k14s.io/app": "1" } }, true, true],
  ["with an owner", { ...by("kubectl"), ownerReferences: [{}] }, false, false],
  ["that is terminating", { ...by("kubectl"), deletionTimestamp: "now" }, false, false],
])("whether an object %s keeps its namespace and definition", (_, metadata, ...want) => {
  const content = withMetadata(configMap("x"), metadata);
  expect([isClaimed(content, "namespace"), isClaimed(content, "definition")]).toEqual(want);
});

test("an object is spared once another manager has applied it and the set has no field left", () => {
  const { apply } = world();
  apply("a", [configMap("x")]).finish();
  const { pruning, reason } = apply("a", []);
  const appliedBy = (...managers) =>
    reason(pruning[0], {
      managedFields: managers.map((manager) => ({ manager, operation: "Apply" })),
    });
  expect(appliedBy("paddock/a", "kubectl")).toBeUndefined();
  expect(appliedBy("kubectl")).toMatch(/the field manager kubectl/);
});

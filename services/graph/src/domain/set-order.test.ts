import { findCycle } from "@paddock/dag/order";
import fc from "fast-check";
import { expect, test } from "vitest";
import * as make from "../testing/objects.ts";
import { drawingLines } from "./drawing.ts";
import { dependenciesOf, stepsOf } from "./plan.ts";
import { planOf } from "./planning.ts";

const { after, configMap, deployment, inWave, object, stepsFor, valid } = make;
const RBAC = "rbac.authorization.k8s.io/v1";

const plan = (objects) => planOf({ kind: "APPLY", steps: valid(stepsFor(objects)) }, []);
const pruning = (objects, from = 0) =>
  valid(stepsFor(objects)).map((step) => ({ ...step, type: "prune", index: from + step.index }));
const edgeCount = (nodes) => nodes.reduce((sum, node) => sum + dependenciesOf(node).length, 0);

/** The names of all that must come before the named object. */
function before(nodes, name) {
  const found = new Set(dependenciesOf(nodes.find(({ step }) => step?.ref.name === name)));
  for (const node of found) for (const next of dependenciesOf(node)) found.add(next);
  return stepsOf([...found])
    .map(({ ref }) => ref.name)
    .toSorted();
}

const webhook = object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "hook");
const binding = (name) =>
  object(RBAC, "RoleBinding", name, {
    roleRef: { kind: "Role", name: "role" },
    subjects: [{ kind: "ServiceAccount", name: "account" }],
  });
const reading = (name, ...maps) =>
  deployment(name, { volumes: maps.map((each) => ({ configMap: { name: each } })) });

test("a workload follows what it uses, and nothing else", () => {
  const web = deployment(
    "web",
    {
      serviceAccountName: "account",
      priorityClassName: "urgent",
      volumes: [
        { projected: { sources: [{ configMap: { name: "settings" } }] } },
        { persistentVolumeClaim: { claimName: "disk" } },
      ],
    },
    { env: [{ name: "PIN", valueFrom: { secretKeyRef: { name: "pin" } } }] },
  );
  const used = [
    object("v1", "ServiceAccount", "account"),
    binding("binding-a"),
    binding("binding-b"),
    object("v1", "PersistentVolumeClaim", "disk", { spec: { storageClassName: "fast" } }),
    object("storage.k8s.io/v1", "StorageClass", "fast"),
    object("v1", "LimitRange", "limits"),
    make.secret("pin", {}),
    object(RBAC, "Role", "role"),
    configMap("settings"),
    make.namespace("shop"),
    object("scheduling.k8s.io/v1", "PriorityClass", "urgent"),
  ];
  const nodes = valid(plan([web, configMap("unused"), ...used]));
  expect(before(nodes, "web")).toEqual(used.map(({ metadata }) => metadata.name));
  // A claim may bind only once its pod exists, so none of these is waited for.
  expect(nodes.filter(({ awaited }) => awaited)).toEqual([]);
});

test("an instance awaits its definition, and a webhook goes last", () => {
  const crd = make.definition("example.com", "Widget");
  const nodes = valid(plan([webhook, object("example.com/v1", "Widget", "one"), crd]));
  expect(nodes[1].needs).toEqual([nodes[2]]);
  expect(nodes[2].awaited).toBe(true);
  expect(before(nodes, "hook")).toEqual(["one", "widgets.example.com"]);
});

test("waves ascend as numbers, and take along a namespace that has none", () => {
  const waves = [10, 2, -1].map((wave) => inWave(wave, configMap(`w${wave}`)));
  const nodes = valid(plan([...waves, configMap("w0"), make.namespace("shop")]));
  expect(before(nodes, "w-1")).toEqual(["shop"]);
  expect(before(nodes, "w2")).toEqual(["shop", "w-1", "w0"]);
  expect(before(nodes, "w10")).toContain("w2");
});

test("only the soft edge that closes a cycle is dropped", () => {
  const web = reading("web", "late", "early");
  const nodes = valid(
    plan([
      after(configMap("late"), "shop", web),
      web,
      configMap("early"),
      webhook,
      after(configMap("last"), "", webhook),
    ]),
  );
  expect(before(nodes, "web")).toEqual(["early"]);
  expect(before(nodes, "hook")).toEqual(["early", "late", "web"]);
  expect(before(nodes, "last")).toContain("hook");
});

test("more soft cycles than are broken singly still give a plan", () => {
  const objects = Array.from({ length: 40 }, (_, n) => reading(`web${n}`, `map${n}`)).flatMap(
    (web, n) => [web, after(configMap(`map${n}`), "shop", web)],
  );
  const nodes = valid(plan(objects));
  expect(findCycle(nodes, dependenciesOf)).toBeUndefined();
  expect(before(nodes, "map39")).toEqual(["web39"]);
});

test("a cycle is refused with its path, through waves too", () => {
  const [a, b] = [configMap("a"), configMap("b")];
  expect(plan([configMap("c"), after(a, "shop", b), inWave(1, b)])).toMatchObject({
    reason: "DEPENDENCY_CYCLE",
    message:
      "app.yaml:2: each of these waits for the next, in a cycle: " +
      "ConfigMap/shop/a -> ConfigMap/shop/b -> sync wave 0 -> ConfigMap/shop/a",
  });
});

test("two waves of 2,500 objects need 5,000 edges, not 6.25 million", () => {
  const objects = Array.from({ length: 5000 }, (_, n) => inWave(n % 2, configMap(`c${n}`)));
  const nodes = valid(plan(objects));
  expect(edgeCount(nodes)).toBe(5000);
  expect(before(nodes, "c1")).toHaveLength(2500);
});

test("many workloads with many bindings need few edges", () => {
  const objects = Array.from({ length: 300 }, (_, n) => [
    deployment(`web${n}`, { serviceAccountName: "account" }),
    binding(`binding${n}`),
  ]).flat();
  expect(edgeCount(valid(plan(objects)))).toBe(600);
});

test("pruning follows every apply, in reverse", () => {
  const gone = pruning([make.namespace("shop"), configMap("old"), reading("web", "old")], 1);
  const steps = valid(stepsFor([configMap("new")]));
  const nodes = valid(planOf({ kind: "APPLY", steps }, gone));
  expect(stepsOf(nodes).map(({ index }) => index)).toEqual([0, 1, 2, 3]);
  expect(before(nodes, "web")).toEqual(["new"]);
  expect(before(nodes, "shop")).toEqual(["new", "old", "web"]);
});

test("leftovers that disagree about their order can still be deleted", () => {
  const [a, b] = [configMap("a"), configMap("b")];
  const gone = pruning([after(a, "shop", b), after(b, "shop", a), make.namespace("shop")]);
  expect(before(valid(planOf({ kind: "DELETE" }, gone)), "shop")).toEqual(["a", "b"]);
});

test("on random sets, hard edges and waves hold, and deletion reverses them", () => {
  const entry = fc.record({
    step: fc.constantFrom(0, 0, 0, 1),
    kind: fc.constantFrom("map", "map", "workload", "workload", "webhook"),
    needs: fc.array(fc.nat(), { maxLength: 2 }),
    reads: fc.array(fc.nat(30), { maxLength: 4 }),
  });
  const property = fc.property(fc.array(entry, { maxLength: 30, size: "max" }), (entries) => {
    let wave = -1;
    const made = [];
    for (const [n, { step, kind, needs, reads }] of entries.entries()) {
      const base = {
        map: configMap(`o${n}`),
        workload: reading(`o${n}`, ...reads.map((each) => `o${each}`)),
        webhook: make.withMetadata(webhook, { name: `o${n}` }),
      }[kind];
      const targets = n === 0 ? [] : needs.map((each) => made[each % n]);
      const hard = targets.filter((each) => each.kind !== "webhook");
      wave += step;
      const whole = inWave(wave, after(base, "shop", ...hard.map((each) => each.whole)));
      made.push({ name: `o${n}`, kind, wave, hard, whole });
    }
    const objects = made.map(({ whole }) => whole).toReversed();
    const forward = valid(plan(objects));
    const backward = valid(planOf({ kind: "DELETE" }, pruning(objects)));
    expect(findCycle(forward, dependenciesOf)).toBeUndefined();
    for (const each of made) {
      const earlier = before(forward, each.name);
      const demanded = [...each.hard, ...made.filter((other) => other.wave < each.wave)];
      expect(earlier).toEqual(expect.arrayContaining(demanded.map(({ name }) => name)));
      for (const name of earlier) expect(before(backward, name)).toContain(each.name);
    }
  });
  fc.assert(property, { seed: 4, numRuns: 60 });
});

test("a drawing shows both kinds of edge, and keeps names as text", () => {
  const role = object(RBAC, "Role", 'a"]<b>\\');
  const nodes = valid(plan([make.namespace("shop"), inWave(1, role)]));
  expect([...drawingLines(nodes, "dot")].slice(3)).toEqual([
    '  n0 [label="Namespace/shop"];',
    '  n1 [label="Role.rbac.authorization.k8s.io/shop/a\\"]<b>\\\\"];',
    '  n2 [label="sync wave 0", shape=oval];',
    "  n2 -> n1;",
    "  n0 -> n1 [style=dashed];",
    "  n0 -> n2;",
    "}",
  ]);
  expect([...drawingLines(nodes, "mermaid")]).toEqual([
    "flowchart LR",
    '  n0["Namespace/shop"]',
    '  n1["Role.rbac.authorization.k8s.io/shop/a#34;]#60;b#62;#92;"]',
    '  n2(["sync wave 0"])',
    "  n2 --> n1",
    "  n0 -.-> n1",
    "  n0 --> n2",
  ]);
});

import { describe, expect, test } from "vitest";
import {
  anchorStep,
  checkAnchorDeletion,
  checkNamespaceDeletion,
  checkNewAnchor,
} from "./anchors.ts";
import {
  checkManagedMetadata,
  checkNamespaceEdit,
  checkParentField,
  CONFIGURATION_SUBJECT,
} from "./edits.ts";
import { checkMove, consentsFor } from "./moves.ts";
import { HOLDER_LABEL, LIMITED_LABEL } from "./names.ts";
import { idleNameWarnings, loosens, quantityProblems, shadowWarnings } from "./quota-checks.ts";
import { quotaStatus } from "./quota-status.ts";
import { rulesOf } from "./rules.ts";
import { anchor, configure, DELETED, forestOf, namespace, subnamespace } from "./testing.ts";

describe("a move", () => {
  const forest = forestOf(
    "org x<org y<org x1<x x2<x leaf<x1 other o1<other lone orphan<gone under<orphan c<d d<c",
  );
  const move = (name, to) => ({ name, from: forest.parentOf(name), to });

  test.each([
    ["to itself", "x", "x", 409, '"x" cannot be set as its own parent'],
    ["below itself", "x", "leaf", 409, "current ancestry is leaf -> x1 -> x"],
    ["into a cycle", "lone", "c", 409, "in or under a cycle"],
    ["to an excluded namespace", "x", "kube-system", 403, "is not managed"],
    ["from under a halted ancestor", "under", "org", 403, 'ancestor "orphan"'],
  ])("%s is refused", (_, name, to, code, text) => {
    const denial = checkMove(forest, move(name, to), CONFIGURATION_SUBJECT);
    expect(denial).toEqual({ code, message: expect.stringContaining(text) });
  });

  test.each([
    ["orphan", "org"],
    ["c", undefined],
  ])("that mends %s is legal", (name, to) => {
    expect(checkMove(forest, move(name, to), CONFIGURATION_SUBJECT)).toBeUndefined();
  });

  test.each([
    ["of a root into a tree", "lone", "x", ["x"]],
    ["that makes a root", "leaf", undefined, ["org"]],
    ["between siblings", "leaf", "x2", ["x"]],
    ["between cousins", "leaf", "y", ["org"]],
    ["between trees", "leaf", "o1", ["org", "o1"]],
    ["of an orphan to nowhere", "orphan", undefined, []],
    ["of an orphan into a tree", "orphan", "x", ["x"]],
  ])("%s needs the right consents", (_, name, to, want) => {
    expect(consentsFor(forest, move(name, to)).map(({ namespace }) => namespace)).toEqual(want);
  });

  test("of an orphan needs the consent of the quota that it leaves", () => {
    const asked = (to) =>
      consentsFor(forest, move("orphan", to), ["org"]).map(({ namespace }) => namespace);
    expect([asked(undefined), asked("o1"), asked("x")]).toEqual([["org"], ["org", "o1"], ["x"]]);
  });

  test("of an orphan needs the consent of a lower quota, though it stays under the highest", () => {
    const consents = consentsFor(forest, move("orphan", "y"), ["org", "x"]);
    expect(consents.map(({ namespace }) => namespace)).toEqual(["x", "y"]);
  });

  test("from under a parent that has lost its configuration needs the old tree's consent", () => {
    const consents = consentsFor(forest, move("o1", undefined), ["org", "other", "o1"]);
    expect(consents.map(({ namespace }) => namespace)).toEqual(["org", "other"]);
  });

  test("of a subnamespace or of another manager's root is refused", () => {
    const managed = namespace("a", { annotations: { "hnc.x-k8s.io/managed-by": "acme" } });
    expect(checkParentField(subnamespace("a", "org"), { parent: "org" }, {}).code).toBe(409);
    expect(
      checkParentField(subnamespace("a", "org"), undefined, { parent: "org" }),
    ).toBeUndefined();
    expect(checkParentField(managed, undefined, { parent: "org" }).code).toBe(403);
  });
});

describe("an anchor", () => {
  test.each([
    ["fresh", undefined],
    ["lost", undefined],
    ["taken", 409],
    ["kube-system", 403],
    ["has.dots", 422],
  ])("named %s gets %s", (name, code) => {
    const forest = forestOf("org taken<org");
    forest.setNamespace("lost", subnamespace("lost", "org"));
    expect(checkNewAnchor(forest, "org", name)?.code).toBe(code);
  });

  test.each([
    ["fresh", { kind: "create-namespace" }],
    ["taken", { kind: "record", state: "Conflict", finalized: true }],
    ["kube-system", { kind: "record", state: "Forbidden", finalized: false }],
  ])("stored as %s leads to %o", (name, step) => {
    const forest = forestOf("org taken");
    forest.setNamespace("org", namespace("org", { labels: { [HOLDER_LABEL]: "true" } }));
    forest.setAnchor("org", name, { metadata: { name } });
    expect(anchorStep(forest, "org", name)).toEqual(step);
  });

  test("guards its holder against deletion before it makes a namespace", () => {
    const forest = forestOf("org");
    forest.setAnchor("org", "a", { metadata: { name: "a" } });
    expect(anchorStep(forest, "org", "a").kind).toBe("wait");
    expect(checkNamespaceDeletion(forest, namespace("org")).code).toBe(403);
  });

  test("takes a leaf with it, and waits until that is gone", () => {
    const forest = forestOf("org a<<org");
    expect(anchorStep(forest, "org", "a").kind).toBe("wait");
    forest.setAnchor("org", "a", anchor("a", DELETED));
    expect(anchorStep(forest, "org", "a").kind).toBe("delete-namespace");
    forest.setNamespace("a", subnamespace("a", "org", DELETED));
    expect(anchorStep(forest, "org", "a").kind).toBe("wait");
    forest.setNamespace("a", undefined);
    expect(anchorStep(forest, "org", "a")).toMatchObject({ kind: "record", finalized: false });
  });

  test.each([
    ["that has children", "org a<<org b<a", () => {}],
    ["that is not its own", "org a", () => {}],
    [
      "whose parent was deleted past the webhook",
      "org a<<org",
      (forest) => forest.setNamespace("org", namespace("org", DELETED)),
    ],
  ])("spares a namespace %s", (_, words, arrange) => {
    const forest = forestOf(words);
    arrange(forest);
    forest.setAnchor("org", "a", anchor("a", DELETED));
    expect(anchorStep(forest, "org", "a")).toMatchObject({ kind: "record", finalized: false });
  });

  test("of a non-leaf, or its holder, is deleted only if an ancestor allows cascading", () => {
    const forest = forestOf("org team<org a<<team b<<a");
    const codes = () => [
      checkAnchorDeletion(forest, "team", "a")?.code,
      checkNamespaceDeletion(forest, namespace("team"))?.code,
    ];
    expect(codes()).toEqual([403, 403]);
    configure(forest, "org", { allowCascadingDeletion: true });
    expect(codes()).toEqual([undefined, undefined]);
  });

  test("is the only way to delete its namespace, until it is missing", () => {
    const forest = forestOf("org a<<org");
    expect(checkNamespaceDeletion(forest, subnamespace("a", "org")).code).toBe(403);
    forest.setAnchor("org", "a", undefined);
    expect(checkNamespaceDeletion(forest, subnamespace("a", "org"))).toBeUndefined();
  });
});

describe("an edit", () => {
  const tree = { "org.tree.hnc.x-k8s.io/depth": "1" };
  const ours = { [LIMITED_LABEL]: "true" };
  const external = { annotations: { "hnc.x-k8s.io/managed-by": "acme" } };
  test.each([
    ["drops our label under a quota", "a", { labels: ours }, {}, true, 403],
    ["drops our label elsewhere", "a", { labels: ours }, {}, false, undefined],
    ["adds our label", "a", {}, { labels: ours }, true, undefined],
    ["drops the mark of a holder", "org", { labels: { [HOLDER_LABEL]: "true" } }, {}, false, 403],
    ["adds a tree label", "a", {}, { labels: tree }, false, 403],
    ["drops a tree label", "a", { labels: tree }, {}, false, 403],
    ["gives a child to another manager", "a", {}, external, false, 403],
    ["gives a root to another manager", "org", {}, { ...external, labels: tree }, false, undefined],
  ])("that %s", (_, name, before, after, limited, code) => {
    const edit = { before: namespace(name, before), after: namespace(name, after), limited };
    expect(checkNamespaceEdit(forestOf("org a<org s<<org"), edit)?.code).toBe(code);
  });

  test("of managed labels names each new bad entry", () => {
    const old = { key: "legacy", value: "x" };
    const labels = [old, { key: "environment", value: "x" }, { key: "env", value: "not valid" }];
    const { message } = checkManagedMetadata(
      rulesOf({ managedLabels: "env" }),
      { labels },
      { labels: [old] },
    );
    expect(message.match(/spec\.labels\[\d\]\.\w+/g)).toEqual([
      "spec.labels[1].key",
      "spec.labels[2].value",
    ]);
  });
});

describe("a quota", () => {
  const hrq = (spec, metadata = {}) => ({
    metadata: { name: "budget", namespace: "org", ...metadata },
    spec,
  });
  const audited = { annotations: { "paddock.dev/audit": "true" } };

  test.each([
    ["a higher limit", hrq({ hard: { cpu: "1001m" } }), true],
    ["a dropped limit", hrq({ hard: {} }), true],
    ["a new scope", hrq({ hard: { cpu: 1 }, scopes: ["Terminating"] }), true],
    ["audit mode", hrq({ hard: { cpu: 1 } }, audited), true],
    ["deletion", undefined, true],
    ["an owner", hrq({ hard: { cpu: 1 } }, { ownerReferences: [{ uid: "gone" }] }), true],
    ["another spelling", hrq({ hard: { cpu: "1000m" } }), false],
    ["a lower limit and a new one", hrq({ hard: { cpu: 0.5, pods: 9 } }), false],
  ])("is loosened or not by %s", (_, after, want) => {
    expect(loosens(hrq({ hard: { cpu: "1" } }), after)).toBe(want);
  });

  test("may hold a fraction, but only quantities", () => {
    const problems = quantityProblems({ cpu: 1.5, memory: "1 GB", pods: { max: 1 } });
    expect(problems.map((problem) => problem.split(":")[0])).toEqual([
      "spec.hard[memory]",
      "spec.hard[pods]",
    ]);
  });

  test("is warned of the tightest ancestor that covers it, by either name", () => {
    const above = [
      hrq({ hard: { "requests.cpu": "4", pods: "10" } }, { namespace: "team" }),
      hrq({ hard: { "requests.cpu": "2" } }),
      hrq({ hard: { pods: "1" }, scopes: ["BestEffort"] }),
    ];
    expect(shadowWarnings({ hard: { cpu: "8", pods: "10" } }, above)).toEqual([
      'cpu: 8 is above the 2 that "budget" in ancestor "org" allows, which still applies',
    ]);
  });

  test.each([
    ["count/podz", 'no namespaced resource is called "podz"'],
    ["count/deployments", "write count/deployments.apps"],
    ["limits.nvidia.com/gpu", "write requests.nvidia.com/gpu"],
    ["nvidia.com/gpu", "write requests.nvidia.com/gpu"],
  ])("is warned that %s limits nothing", (key, hint) => {
    expect(idleNameWarnings({ hard: { [key]: 1 } }, new Set(["deployments.apps"]))).toEqual([
      expect.stringContaining(hint),
    ]);
  });

  test("is not warned of names that are counted", () => {
    const keys = [
      "pods",
      "count/pods",
      "limits.cpu",
      "requests.nvidia.com/gpu",
      "leases.paddock.dev/gpu",
      "gold.storageclass.storage.k8s.io/requests.storage",
    ];
    const hard = Object.fromEntries(keys.map((key) => [key, 1]));
    expect(idleNameWarnings({ hard }, new Set(["pods"]))).toEqual([]);
  });

  test("sums up requests and limits apart, sorted", () => {
    const hard = { "requests.memory": "1Gi", "limits.cpu": 1.5, pods: "3" };
    expect(quotaStatus(hard, new Map([["requests.memory", 768n * 2n ** 20n * 1000n]]))).toEqual({
      hard: { "limits.cpu": "1500m", pods: "3", "requests.memory": "1Gi" },
      used: { "limits.cpu": "0", pods: "0", "requests.memory": "768Mi" },
      requestsSummary: "pods: 0/3, requests.memory: 768Mi/1Gi",
      limitsSummary: "limits.cpu: 0/1500m",
    });
  });
});

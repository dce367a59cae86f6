import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { conditionsOf, configurationChange } from "./configuration.ts";
import { markChanges, subnamespaceMarks } from "./marks.ts";
import { HOLDER_FINALIZER, HOLDER_LABEL, INCLUDED_LABEL, LIMITED_LABEL } from "./names.ts";
import { anchor, configure, DELETED, forestOf, namespace, subnamespace } from "./testing.ts";

const depth = (name) => `${name}.tree.hnc.x-k8s.io/depth`;
const reasons = (forest, name) => conditionsOf(forest, name).map(({ reason }) => reason);
const EXTERNAL = { "hnc.x-k8s.io/managed-by": "acme" };

describe("a parent", () => {
  const labels = { parent: "by-label" };
  const cases = [
    ["comes from the label", namespace("a", { labels }), undefined, "by-label"],
    ["in the configuration beats the label", namespace("a", { labels }), "by-spec", "by-spec"],
    ["in the annotation beats both", subnamespace("a", "owner", { labels }), "by-spec", "owner"],
    [
      "is not a namespace that labels itself",
      namespace("a", { labels: { parent: "a" } }),
      undefined,
      undefined,
    ],
    [
      "is not set under another manager",
      namespace("a", { annotations: EXTERNAL }),
      "by-spec",
      undefined,
    ],
  ];
  test.each(cases)("%s", (_, object, parent, want) => {
    const forest = forestOf("org", { parentLabel: "parent" });
    forest.setNamespace("a", object);
    configure(forest, "a", { parent });
    expect(forest.parentOf("a")).toBe(want);
  });

  test("is not set for an excluded namespace", () => {
    expect(forestOf("org kube-system<org").childrenOf("org").size).toBe(0);
  });
});

describe("a change", () => {
  test("of parent concerns the subtree and both parents, and nothing else", () => {
    const forest = forestOf("old new mid<old leaf<mid stay<old");
    expect(configure(forest, "mid", { parent: "new" })).toEqual(["mid", "leaf", "old", "new"]);
  });

  test("of a parent's status or labels does not concern its children", () => {
    const forest = forestOf("org a<org b<org");
    const status = { children: ["a", "b"] };
    expect(forest.setConfiguration("org", { metadata: { name: "hierarchy" }, status })).toEqual([
      "org",
    ]);
    expect(forest.setNamespace("org", namespace("org", { labels: { a: "b" } }))).toEqual(["org"]);
  });

  test("names every namespace whose marks or configuration it alters", () => {
    const name = fc.constantFrom("a", "b", "c", "d", "e");
    const step = fc.tuple(fc.nat(5), name, name);
    const outcome = (forest, each) =>
      JSON.stringify([markChanges(forest, each, false), configurationChange(forest, each, 0)]);
    const property = fc.property(fc.array(step, { maxLength: 30, size: "max" }), (steps) => {
      const forest = forestOf("a b c d e", { managedLabels: "env" });
      for (const [kind, x, y] of steps) {
        const before = new Map(Array.from("abcde", (each) => [each, outcome(forest, each)]));
        const affected = [
          () => configure(forest, x, { parent: y, labels: [{ key: "env", value: x }] }),
          () => forest.setConfiguration(x, undefined),
          () => forest.setNamespace(x, undefined),
          () => forest.setNamespace(x, subnamespace(x, y)),
          () => forest.setAnchor(y, x, anchor(x)),
          () => forest.setAnchor(y, x, undefined),
        ][kind]();
        const altered = [...before].filter(([each, was]) => outcome(forest, each) !== was);
        expect(affected).toEqual(expect.arrayContaining(altered.map(([each]) => each)));
      }
    });
    fc.assert(property, { seed: 7, numRuns: 40 });
  });
});

describe("conditions", () => {
  test("mark each member of a cycle and all below it, until it is broken", () => {
    const forest = forestOf("a<b b<a leaf<a other");
    const all = () => ["a", "b", "leaf", "other"].map((name) => reasons(forest, name));
    expect(all()).toEqual([["InCycle"], ["InCycle"], ["AncestorHaltActivities"], []]);
    configure(forest, "b", {});
    expect(all()).toEqual([[], [], [], []]);
  });

  test.each([
    ["a<a", "InCycle"],
    ["a<gone", "ParentMissing"],
    ["kube-system a<kube-system", "IllegalParent"],
  ])("of %s say %s", (words, reason) => {
    expect(reasons(forestOf(words), "a")).toEqual([reason]);
  });

  test("name a missing anchor and a key that is not managed", () => {
    const forest = forestOf("org a<<org");
    forest.setAnchor("org", "a", undefined);
    configure(forest, "a", { labels: [{ key: "env", value: "x" }] });
    expect(reasons(forest, "a")).toEqual(["SubnamespaceAnchorMissing", "IllegalManagedLabel"]);
  });
});

describe("marks", () => {
  test("give each ancestor's depth, and drop those of an old tree", () => {
    const forest = forestOf("org team<org a<team");
    forest.setNamespace("a", namespace("a", { labels: { [depth("old")]: "1", mine: "kept" } }));
    expect(markChanges(forest, "a", true)).toEqual({
      labels: {
        [LIMITED_LABEL]: "true",
        [INCLUDED_LABEL]: "true",
        [depth("a")]: "0",
        [depth("team")]: "1",
        [depth("org")]: "2",
        [depth("old")]: null,
      },
    });
  });

  test("stop at the first halted namespace", () => {
    const { labels } = markChanges(forestOf("mid<gone leaf<mid"), "leaf", false);
    expect(Object.keys(labels)).toEqual([INCLUDED_LABEL, depth("leaf"), depth("mid")]);
  });

  test("continue another manager's tree, and leave its own labels alone", () => {
    const forest = forestOf("root a<root");
    const labels = { [depth("corp")]: "2" };
    forest.setNamespace("root", namespace("root", { annotations: EXTERNAL, labels }));
    expect(markChanges(forest, "a", false).labels[depth("corp")]).toBe("3");
    expect(markChanges(forest, "root", false).labels).not.toHaveProperty([depth("corp")]);
  });

  test("pass managed keys down, the ancestor's value first, and never our own", () => {
    const forest = forestOf("org a<org", { managedLabels: ".*", managedAnnotations: ".*" });
    const subnamespaceOf = { key: "hnc.x-k8s.io/subnamespace-of", value: "x" };
    configure(forest, "org", { labels: [{ key: "env", value: "prod" }] });
    configure(forest, "a", {
      parent: "org",
      labels: [{ key: "env", value: "dev" }],
      annotations: [subnamespaceOf],
    });
    const changes = markChanges(forest, "a", false);
    expect(changes.labels.env).toBe("prod");
    expect(changes.annotations).toBeUndefined();
  });

  test("leave out a stored label that the API server would refuse", () => {
    const forest = forestOf("org", { managedLabels: "env" });
    configure(forest, "org", { labels: [{ key: "env", value: "not valid" }] });
    expect(markChanges(forest, "org", true).labels).not.toHaveProperty("env");
  });

  test("are only our own label beside HNC", () => {
    const forest = forestOf("org a<org", { besideHnc: true });
    forest.setNamespace(
      "a",
      namespace("a", { labels: { [depth("old")]: "1", [INCLUDED_LABEL]: "true" } }),
    );
    expect(markChanges(forest, "a", false)).toBeUndefined();
    expect(markChanges(forest, "a", true)).toEqual({ labels: { [LIMITED_LABEL]: "true" } });
  });

  test("of a new subnamespace need no second write", () => {
    const forest = forestOf("org team<org", { managedLabels: "env" });
    forest.setAnchor("team", "dev", {
      ...anchor("dev"),
      spec: { labels: [{ key: "env", value: "dev" }] },
    });
    const marks = subnamespaceMarks(forest, { parent: "team", name: "dev", limited: true });
    forest.setNamespace("dev", namespace("dev", marks));
    expect(marks.labels).toMatchObject({ env: "dev", [LIMITED_LABEL]: "true" });
    expect(markChanges(forest, "dev", true)).toBeUndefined();
    expect(markChanges(forest, "team", true).labels[HOLDER_LABEL]).toBe("true");
  });
});

describe("a configuration", () => {
  test("is not made for a namespace that stands alone", () => {
    expect(configurationChange(forestOf("a"), "a", 0)).toBeUndefined();
  });

  test("lists sorted children, and is held while there are anchors", () => {
    const forest = forestOf("org b<<org a<org");
    const want = { children: ["a", "b"], finalizers: [HOLDER_FINALIZER] };
    expect(configurationChange(forest, "org", 0)).toMatchObject(want);
    expect(configurationChange(forest, "b", 0).spec.parent).toBe("org");
  });

  test("is not written again as time passes", () => {
    const forest = forestOf("a<gone");
    const { spec, conditions } = configurationChange(forest, "a", 0);
    forest.setConfiguration("a", { metadata: { name: "hierarchy" }, spec, status: { conditions } });
    expect(configurationChange(forest, "a", 60_000)).toBeUndefined();
  });

  test("may be deleted alone, but outlasts the anchors of a terminating namespace", () => {
    const forest = forestOf("org a<<org");
    const metadata = { name: "hierarchy", finalizers: [HOLDER_FINALIZER], ...DELETED };
    forest.setConfiguration("org", { metadata });
    expect(configurationChange(forest, "org", 0).finalizers).toEqual([]);
    forest.setNamespace("org", namespace("org", DELETED));
    expect(configurationChange(forest, "org", 0)).toBeUndefined();
    forest.setAnchor("org", "a", undefined);
    expect(configurationChange(forest, "org", 0).finalizers).toEqual([]);
  });
});

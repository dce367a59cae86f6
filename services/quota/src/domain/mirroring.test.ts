import { describe, expect, test } from "vitest";
import { podAt, stored, World } from "../testing/world.ts";
import { putClaims, releaseClaims } from "./claiming.ts";
import { isMirrored } from "./mirroring.ts";
import { planCount } from "./planning.ts";
import { allowancesOf, depthFirst, overrunsAfterMove, placeOf, quotasAfter } from "./reports.ts";

const CHAIN = { org: "", mid: "org", leaf: "mid", other: "" };
const parentOf = (world, name) => world.ledger.namespaces.get(name)?.parent;
const quotasOver = (world, name) => world.ledger.quotasOver(name).map((quota) => quota.name);

test("a move takes the whole subtree's usage along at once, even past a limit", () => {
  const world = new World(CHAIN).limit("org/q", { pods: 2 }).limit("other/q", { pods: 1 });
  for (const path of ["leaf/1", "leaf/2"]) world.create(podAt(path));
  const warnings = [expect.stringContaining("other/q is over its limit on pods, with 2 of 1")];
  expect(overrunsAfterMove(world.ledger, "mid", "other")).toEqual(warnings);
  world.news();

  world.place({ mid: "other" });
  expect([world.used("org/q"), world.used("other/q")]).toEqual([{ pods: "0" }, { pods: "2" }]);
  expect(overrunsAfterMove(world.ledger, "mid", "other")).toEqual(warnings);
  expect(world.events[0]).toMatchObject({ verb: "moved", namespace: "mid", oldParent: "org" });
});

test("a new limit on what a lower quota already tracks counts all of it", () => {
  const world = new World(CHAIN).limit("leaf/q", { pods: 9 });
  for (const path of ["leaf/1", "leaf/2", "leaf/3"]) world.create(podAt(path));
  expect(world.limit("org/q", { pods: 3 }).create(podAt("mid/4"))).toContain("used: pods=3");
});

test("saying the same again writes and announces nothing", () => {
  const world = new World(CHAIN).limit("org/q", { pods: 1, cpu: "1.5" });
  world.memory.keep();
  world.news();
  world.place(CHAIN).limit("org/q", { cpu: "1500m", pods: "1" });
  expect([world.memory.changedKeys().size, world.news()]).toEqual([0, []]);
});

test("a namespace needs no mirroring only if it is alive and where the cluster has it", () => {
  const { ledger } = new World(CHAIN).place({ leaf: "ghost" });
  const mid = { name: "mid", uid: "mid", parent: "org", terminating: false };
  const changes = [
    { uid: "new" },
    { parent: undefined },
    { terminating: true },
    { name: "leaf", uid: "leaf", parent: "mid" },
  ];
  expect(isMirrored(ledger, mid)).toBe(true);
  expect(changes.filter((change) => isMirrored(ledger, { ...mid, ...change }))).toEqual([]);
});

test("a complete set removes what it does not name", () => {
  const world = new World(CHAIN).limit("org/q", { pods: 1 });
  world.mirror({ complete: true, namespaces: [{ name: "org", uid: "org", terminating: false }] });
  expect([world.ledger.namespaces.size, world.ledger.quotas.size]).toEqual([1, 0]);
});

test("a stored limit that makes no sense allows nothing", () => {
  const world = new World().limit("org/q", { pods: "-1", cpu: "lots" });
  expect(world.ledger.quotas.get("org/q").hard).toEqual({ cpu: "0", pods: "0" });
});

describe("nobody is freed from a limit", () => {
  test("by a cycle, and the wanted parent is taken once the cycle is broken", () => {
    const world = new World(CHAIN).limit("org/q", { pods: 0 }).place({ mid: "leaf" });
    expect(world.ledger.namespaces.get("mid")).toMatchObject({
      parent: "org",
      wantedParent: "leaf",
    });
    expect(world.create(podAt("leaf/x"))).toContain("exceeded");
    world.place({ leaf: "org" });
    expect(world.ledger.lineage("mid")).toEqual(["mid", "leaf", "org"]);
    expect(world.ledger.misplaced.size).toBe(0);
  });

  test("by a parent that does not exist, until it does", () => {
    const world = new World(CHAIN).place({ mid: "ghost" });
    expect(parentOf(world, "mid")).toBe("org");
    expect(parentOf(world.place({ ghost: "" }), "mid")).toBe("ghost");
  });

  test("by naming a deleted namespace as its parent", () => {
    const world = new World({ ...CHAIN, orphan: "other" }).mirror({ goneNamespaces: ["other"] });
    expect(parentOf(world.place({ mid: "other" }), "mid")).toBe("org");
  });

  test("by the deletion of a middle namespace, whose quotas last until its children leave", () => {
    const world = new World(CHAIN).limit("org/top", { pods: 5 }).limit("mid/own", { pods: 1 });
    world.place({ mid: "" }, true).mirror({ goneQuotas: [{ namespace: "mid", name: "own" }] });
    world.mirror({ goneNamespaces: ["mid"] }).place({ leaf: "mid" });
    expect(quotasOver(world, "leaf")).toEqual(["top", "own"]);
    expect(world.create(podAt("mid/x"))).toBe("NAMESPACE_NOT_FOUND");

    world.place({ leaf: "org" });
    expect([world.ledger.namespaces.get("mid"), world.ledger.quotas.size]).toEqual([undefined, 1]);
  });

  test("by a label that comes to name another parent as a middle namespace is deleted", () => {
    const world = new World(CHAIN).limit("org/top", { pods: 5 }).place({ mid: "other" }, true);
    expect(quotasOver(world, "leaf")).toEqual(["top"]);
  });

  describe("by making its deleted parent again in another tree", () => {
    const usurped = () =>
      new World(CHAIN)
        .limit("org/top", { pods: 5 })
        .mirror({ goneNamespaces: ["mid"] })
        .mirror({ namespaces: [{ name: "mid", uid: "new", parent: "other", terminating: false }] })
        .place({ leaf: "mid" });

    test("which is not limited itself", () => {
      const world = usurped();
      expect([quotasOver(world, "leaf"), quotasOver(world, "mid")]).toEqual([["top"], []]);
    });

    test("until that parent is back under the quota, the quota goes, or the child is moved", () => {
      const back = { name: "mid", uid: "new", parent: "org", terminating: false };
      const mended = [
        usurped().mirror({ namespaces: [back] }),
        usurped().mirror({ goneQuotas: [{ namespace: "org", name: "top" }] }),
        usurped().place({ leaf: "" }).place({ leaf: "mid" }),
      ];
      expect(mended.map((world) => parentOf(world, "leaf"))).toEqual(["mid", "mid", "mid"]);
    });
  });

  test("but a new namespace of the same name does not inherit the old one's quotas", () => {
    const world = new World(CHAIN).limit("mid/own", { pods: 1 });
    world.mirror({ goneNamespaces: ["mid"], goneQuotas: [{ namespace: "mid", name: "own" }] });
    world.mirror({ namespaces: [{ name: "mid", uid: "new", parent: "org", terminating: false }] });
    expect(quotasOver(world, "leaf")).toEqual([]);
  });
});

test("a deleted namespace's pods and claims count until they are known to be gone", () => {
  const world = new World().limit("org/q", { pods: 9 });
  const pod = world.see(stored(podAt("a/x"), 1));
  world.run((tx) => putClaims(tx, "me", [{ name: "c", namespace: "a", amounts: { pods: "2" } }]));
  world.mirror({ goneNamespaces: ["a"] });
  expect(world.used("org/q")).toEqual({ pods: "3" });
  expect(planCount(world.ledger, ["a"], 0).reread.pods).toEqual(new Set(["a"]));
  world.seeGone(pod);
  expect(world.ledger.childrenOf("org")).toContain("a");
  world.run((tx) => releaseClaims(tx, "me", ["c"]));
  expect(world.ledger.childrenOf("org")).toEqual(["b"]);
});

test("each threshold is announced once as it is crossed, by usage or by a new limit", () => {
  const world = new World().limit("org/q", { pods: 5, secrets: 0 });
  world.news();
  const pods = [1, 2, 3, 4, 5].map((at) => podAt(`a/${at}`));
  const news = pods.map((pod) => world.create(pod) && world.news().join());
  expect(news).toEqual(["", "", "", "threshold.reached pods 80", "threshold.reached pods 100"]);
  world.see(stored(pods[0], 1));
  expect(world.news()).toEqual([]);
  expect(world.limit("org/q", { pods: 50 }).news()).toEqual([
    "quota.updated",
    "threshold.cleared pods 100",
    "threshold.cleared pods 80",
  ]);
});

test("the binding quota is the enforced one with the least left", () => {
  const world = new World(CHAIN)
    .limit("org/top", { pods: 3, secrets: 1 })
    .limit("mid/own", { pods: 2, secrets: 1 })
    .limit("leaf/trial", { pods: 0 }, { audit: true });
  const binding = () => allowancesOf(world.ledger, "leaf").map((each) => each.quota.name);
  expect(binding()).toEqual(["own", "top"]);
  for (const path of ["org/1", "org/2"]) world.create(podAt(path));
  expect(binding()).toEqual(["top", "top"]);
});

const TREES = { a: "", "a-b": "", z: "a", c: "a", d: "c", y: "a-b", lone: "" };

test.each([
  { root: "", all: false, names: ["a", "c", "d", "z", "a-b", "y"] },
  { root: "", all: true, names: ["a", "c", "d", "z", "a-b", "y", "lone"] },
  { root: "c", all: false, names: ["c", "d"] },
])("a listing is depth first, and goes on from any entry: $names", ({ names, ...scope }) => {
  const { ledger } = new World(TREES);
  const listed = [...depthFirst(ledger, scope)];
  expect(listed.map(({ row }) => row.name)).toEqual(names);
  for (const [at, { path }] of listed.entries()) {
    expect([...depthFirst(ledger, scope, path)]).toEqual(listed.slice(at + 1));
  }
});

test("a listing goes on from a namespace that has moved, and finds it in its new place", () => {
  const world = new World(TREES).place({ c: "y" });
  const paths = Array.from(world.listed("a c "), ({ path }) => path.trim());
  expect(paths).toEqual(["a z", "a-b", "a-b y", "a-b y c", "a-b y c d", "lone"]);
});

test("quotas are listed by namespace and name, from any entry", () => {
  const world = new World(TREES);
  for (const key of ["z/q", "a-b/q", "a/r", "a/q", "c/q"]) world.limit(key, { pods: 1 });
  const { ledger } = world.mirror({ goneQuotas: [{ namespace: "c", name: "q" }] });
  const places = ["a q", "a r", "a-b q", "z q"];
  for (const [at, after] of [undefined, ...places].entries()) {
    expect(Array.from(quotasAfter(ledger, "", after), placeOf)).toEqual(places.slice(at));
  }
  expect(Array.from(quotasAfter(ledger, "a", "a q"), placeOf)).toEqual(["a r"]);
});

test("an admission visits the same few rows among 10 namespaces as among 10,000", () => {
  const rowsVisited = (count) => {
    const children = Array.from({ length: count }, (_, at) => [`n${at}`, "org"]);
    const world = new World({ org: "", ...Object.fromEntries(children) }).limit("org/q", {
      pods: 5,
    });
    let visited = 0;
    const { ledger } = world;
    for (const table of [ledger.namespaces, ledger.quotas, ledger.charges]) {
      const get = table.get.bind(table);
      table.get = (key) => (visited++, get(key));
      table.values = () => expect.unreachable("a scan");
    }
    ledger.subtree = ledger.childrenOf = () => expect.unreachable("a walk");
    expect(world.create(podAt("n3/x"))).toBe("ok");
    return visited;
  };
  expect(rowsVisited(10_000)).toBe(rowsVisited(10));
});

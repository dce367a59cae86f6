import { formatVector } from "@paddock/resources";
import { describe, expect, test } from "vitest";
import { podAt, singleton, stored, World } from "../testing/world.ts";
import { observe } from "./charging.ts";
import { SYNCED } from "./ledger.ts";
import { planCount, planResync } from "./planning.ts";
import { podCost } from "./pods.ts";
import { baselineOf, forgetIfUnlimited, markCounted, recount } from "./recounting.ts";
import { resourceKind } from "./resources.ts";
import { scopingProblems } from "./scopes.ts";
import { sightPod, sightStoredPod } from "./sightings.ts";
import { singletonLimits } from "./singleton.ts";

const cpu = (amount) => ({ requests: { cpu: amount } });
const withCpu = (amount) => ({ spec: { containers: [{ name: "main", resources: cpu(amount) }] } });
const DENIED = expect.stringContaining("exceeded hierarchical quota");

describe("a new pod", () => {
  test("may reach a limit that siblings share, and is then denied in upstream's words", () => {
    const world = new World().limit("org/budget", { pods: 2 });
    expect(["a/1", "b/2", "org/3"].map((path) => world.create(podAt(path)))).toEqual([
      "ok",
      "ok",
      'exceeded hierarchical quota in namespace "org": "budget", requested: pods=1, used: pods=2, limited: pods=2',
    ]);
    expect(world.used("org/budget")).toEqual({ pods: "2" });
  });

  test("is told of every exceeded resource, by name", () => {
    const world = new World().limit("org/q", { "requests.memory": "1Gi", cpu: 1.5 });
    world.create(podAt("a/big", { requests: { cpu: "1", memory: "768Mi" } }));
    expect(world.create(podAt("b/more", { requests: { cpu: "600m", memory: "300M" } }))).toBe(
      'exceeded hierarchical quota in namespace "org": "q", requested: cpu=600m, used: cpu=1, limited: cpu=1500m, requested: requests.memory=300M, used: requests.memory=768Mi, limited: requests.memory=1Gi',
    );
  });

  test("is denied by the highest quota, and there by the first name", () => {
    const world = new World();
    for (const key of ["a/a", "org/z", "org/m"]) world.limit(key, { pods: 0 });
    expect(world.create(podAt("a/x"))).toContain('namespace "org": "m"');
  });

  test("passes an exceeded limit on what it does not take", () => {
    const world = new World().limit("org/q", { cpu: "2" });
    world.create(podAt("a/big", cpu("2")));
    world.limit("org/q", { cpu: "1" });
    expect(world.create(podAt("a/free", cpu("0")))).toBe("ok");
    expect(world.create(podAt("a/tiny", cpu("1m")))).toEqual(DENIED);
  });

  test("must declare limited CPU and memory in each container, or for the whole pod", () => {
    const world = new World().limit("org/q", {
      cpu: "1",
      "limits.memory": "1Gi",
      "requests.x.io/gpu": 1,
    });
    expect(world.create(podAt("a/bare", cpu("1"), { initContainers: [{ name: "init" }] }))).toBe(
      'failed hierarchical quota in namespace "org": "q": must specify cpu for: init; limits.memory for: init,main',
    );
    const resources = { requests: { cpu: "1" }, limits: { memory: "1Gi" } };
    expect(world.create(podAt("a/whole", {}, { resources }))).toBe("ok");
    expect(world.used("org/q")).toMatchObject({ cpu: "1", "limits.memory": "1Gi" });
  });

  test("counts once with others of its name, at the largest", () => {
    const world = new World().limit("org/q", { pods: 1, cpu: "3" });
    const first = podAt("a/x", cpu("1"));
    for (const pod of [first, podAt("a/x", cpu("3")), podAt("a/x", cpu("2"))]) {
      expect(world.create(pod)).toBe("ok");
    }
    expect(world.create(podAt("a/x", cpu("4")))).toContain("requested: cpu=1, used: cpu=3");
    world.seeGone(world.see(stored(first, 1)));
    expect(world.used("org/q")).toEqual({ pods: "1", cpu: "3" });
  });

  test("that is admitted just before a quota arrives counts towards it", () => {
    const world = new World();
    world.create(podAt("a/early"));
    world.run((tx) => forgetIfUnlimited(tx, "a", world.nowMs - 1));
    expect(world.limit("org/q", { pods: 1 }).create(podAt("b/late"))).toEqual(DENIED);
  });

  test("cannot break the ledger with an absurd quantity", () => {
    const world = new World().limit("org/q", { pods: 5 });
    // Each is the most that a quantity can be, so their sum is more.
    const largest = cpu("9".repeat(100));
    for (const at of ["a/w", "a/x"]) expect(world.create(podAt(at, largest))).toBe("ok");
    expect(() => world.create(podAt("a/y", cpu("1e100")))).toThrow("too large");
    expect(() => world.create(podAt("a/y", cpu("1e999")))).toThrow("exponent");
    expect(sightStoredPod(podAt("a/y", cpu("1e999")), 0).amounts).toMatchObject({ pods: "1" });
  });
});

describe("growth waits", () => {
  const quotas = [{ namespace: "org", name: "q", spec: { hard: { pods: 9 } }, audit: false }];

  test("while the ledger is unsynced, or lacks the namespace", () => {
    const world = new World().limit("org/q", { pods: 9 });
    expect(world.create(podAt("ghost/x"))).toBe("NAMESPACE_NOT_FOUND");
    world.ledger.marks.delete(SYNCED.name);
    expect(world.create(podAt("a/x"))).toBe("NOT_SYNCED");
    expect(world.ledger.charges.size).toBe(0);
  });

  test("in a new quota's whole subtree until all of it is counted", () => {
    const world = new World().mirror({ quotas });
    world.run((tx) => markCounted(tx, "a"));
    expect(world.create(podAt("a/x"))).toBe("COUNTING");
    expect(world.count().create(podAt("a/x"))).toBe("ok");
  });

  test("in a namespace that joins, but not in the tree that it joins", () => {
    const world = new World().mirror({ quotas }).count().place({ c: "org" });
    expect([world.create(podAt("c/x")), world.create(podAt("a/x"))]).toEqual(["COUNTING", "ok"]);
  });
});

describe("a resize", () => {
  const running = () => {
    const world = new World().limit("org/q", { cpu: "3" });
    world.see(stored(podAt("b/other", cpu("1")), 1));
    return { world, pod: world.see(stored(podAt("a/x", cpu("1")), 9)) };
  };

  test("is charged its growth", () => {
    const { world, pod } = running();
    expect(world.resize(pod, cpu("2001m"))).toContain("requested: cpu=1001m, used: cpu=2");
    expect(world.resize(pod, cpu("2"))).toBe("ok");
    expect(world.used("org/q")).toEqual({ cpu: "3" });
  });

  test("is not undone by a view from before it, and is settled by any later one", () => {
    const { world, pod } = running();
    world.resize(stored(pod, 11), cpu("2"));
    for (const version of [10, 11]) world.see(stored(pod, version));
    expect(world.used("org/q")).toEqual({ cpu: "3" });
    world.see(stored(pod, 12));
    expect(world.used("org/q")).toEqual({ cpu: "2" });
  });

  test("that a fresh read has shown is not undone by the informer catching up", () => {
    const { world, pod } = running();
    world.see(stored(pod, 100, withCpu("2")));
    world.see(stored(pod, 99));
    expect(world.used("org/q")).toEqual({ cpu: "3" });
  });

  test("downwards frees nothing until the node has carried it out", () => {
    const { world, pod } = running();
    const status = { containerStatuses: [{ name: "main", resources: cpu("1") }] };
    world.see(stored(pod, 10, { ...withCpu("500m"), status }));
    expect(world.used("org/q")).toEqual({ cpu: "2" });
    world.see(stored(pod, 11, withCpu("500m")));
    expect(world.used("org/q")).toEqual({ cpu: "1500m" });
  });
});

describe("other objects", () => {
  const raise = (world, namespace, version, from, to) =>
    world.admit({
      stored: singleton(namespace, version, from),
      wanted: singleton(namespace, version, to),
    });

  test("are charged by their absolute count, so a retried update costs nothing more", () => {
    const world = new World().limit("org/q", { secrets: 2, pods: 0 });
    const twice = [1, 2].map(() => raise(world, "a", 5, { secrets: 0 }, { secrets: 2, pods: 7 }));
    expect(twice).toEqual(["ok", "ok"]);
    expect(raise(world, "b", 6, { secrets: 0 }, { secrets: 1 })).toContain(
      "requested: secrets=1, used: secrets=2, limited: secrets=2",
    );
    expect(world.used("org/q")).toEqual({ secrets: "2", pods: "0" });
  });

  test("are freed by a later count, and not by an earlier one", () => {
    const world = new World().limit("org/q", { secrets: 2 });
    raise(world, "a", 10, { secrets: 1 }, { secrets: 2 });
    const see = (version) =>
      world.run((tx) => observe(tx, singleton("a", version, { secrets: 0 })));
    see(9);
    expect(world.used("org/q")).toEqual({ secrets: "2" });
    see(12);
    expect(world.used("org/q")).toEqual({ secrets: "0" });
  });

  test("keep their count while the singleton is missing, or says nothing of them", () => {
    const world = new World().limit("org/q", { secrets: 2 });
    world.run((tx) => observe(tx, singleton("a", 1, { secrets: 2, services: 1 })));
    world.run((tx) => observe(tx, singleton("a", 2, {})));
    const baseline = baselineOf(world.ledger, "singletons", ["a"], world.nowMs);
    world.run((tx) => recount(tx, baseline, "a", []));
    expect(formatVector(world.ledger.subtreeUsage("org"))).toEqual({ secrets: "2" });
  });
});

describe("a fresh read", () => {
  const TTL_MS = 65_000;
  /** Starts a read of namespace a, and returns the function that applies what it found. */
  const startRead = (world) => {
    const baseline = baselineOf(world.ledger, "pods", ["a"], world.nowMs - TTL_MS);
    return (...pods) =>
      world.run((tx) =>
        recount(
          tx,
          baseline,
          "a",
          pods.map((pod) => sightPod(pod, world.nowMs)),
        ),
      );
  };

  test("lapses a reservation only if it was sent after the reservation's time was up", () => {
    const world = new World().limit("org/q", { pods: 1 });
    world.create(podAt("a/never"));
    world.nowMs += TTL_MS - 1;
    expect(planCount(world.ledger, [], world.nowMs - TTL_MS).reread.pods).toEqual(new Set());
    const tooEarly = startRead(world);
    world.nowMs += 1;
    expect(tooEarly()).toEqual({ lapsed: 0, corrected: 0 });
    expect(planCount(world.ledger, [], world.nowMs - TTL_MS).reread.pods).toEqual(new Set(["a"]));
    expect(startRead(world)()).toEqual({ lapsed: 1, corrected: 0 });
    expect(world.used("org/q")).toEqual({ pods: "0" });
  });

  test("confirms an overdue reservation whose pod the informer has not reported", () => {
    const world = new World().limit("org/q", { pods: 1 });
    const pod = podAt("a/slow");
    world.create(pod);
    world.nowMs += TTL_MS;
    startRead(world)(stored(pod, 1));
    expect([world.used("org/q"), world.ledger.reservedCharges.size]).toEqual([{ pods: "1" }, 0]);
  });

  test("repairs drift both ways, but frees nothing that was charged after it began", () => {
    const world = new World().limit("org/q", { cpu: "99" });
    world.see(stored(podAt("a/vanished", cpu("1")), 1));
    const finish = startRead(world);
    world.see(stored(podAt("a/newer", cpu("2")), 3));
    finish(stored(podAt("a/missed", cpu("4")), 2));
    expect(world.used("org/q")).toEqual({ cpu: "6" });
    expect(planResync(world.ledger).reread.pods).toEqual(new Set(["org", "a", "b"]));
  });

  test("lets the informer be heard again after the cluster was restored to lower versions", () => {
    const world = new World().limit("org/q", { pods: 1 });
    const pod = world.see(stored(podAt("a/x"), 900));
    startRead(world)(stored(pod, 7));
    world.see(stored(pod, 8, { status: { phase: "Failed" } }));
    expect(world.used("org/q")).toEqual({ pods: "0" });
  });
});

describe("a pod's cost", () => {
  const costOf = (pod, nowMs = 0) => formatVector(podCost(pod, nowMs).usage);

  test("has extended resources and huge pages as requests only", () => {
    const amounts = { "x.io/gpu": "1", "hugepages-2Mi": "4Mi", "ephemeral-storage": "1Gi" };
    expect(costOf(podAt("a/x", { requests: amounts, limits: amounts }))).toEqual({
      "count/pods": "1",
      pods: "1",
      "requests.x.io/gpu": "1",
      "requests.hugepages-2Mi": "4Mi",
      "requests.ephemeral-storage": "1Gi",
      "limits.ephemeral-storage": "1Gi",
    });
  });

  test("is only its count once it has finished, or has outstayed its deletion", () => {
    const pod = podAt("a/x", cpu("1"));
    expect(costOf({ ...pod, status: { phase: "Succeeded" } })).toEqual({ "count/pods": "1" });
    const metadata = { deletionTimestamp: "1970-01-01T00:01:00Z", deletionGracePeriodSeconds: 30 };
    expect(costOf({ ...pod, metadata }, 90_000)).toHaveProperty("pods");
    expect(costOf({ ...pod, metadata }, 90_001)).toEqual({ "count/pods": "1" });
  });

  test.each([
    ["pod", ["cpu", "count/pods", "hugepages-1Gi", "limits.memory", "requests.x.io/gpu"]],
    [
      "object",
      [
        "secrets",
        "count/jobs.batch",
        "requests.storage",
        "ssd.storageclass.storage.k8s.io/requests.storage",
      ],
    ],
    ["claim", ["leases.paddock.dev/gpu", "x.io/gpu", "limits.x.io/gpu", "constructor"]],
  ])("sets apart %s resources", (kind, names) => {
    expect(names.map(resourceKind)).toEqual(names.map(() => kind));
  });
});

describe("scopes", () => {
  const priority = (operator, ...values) => ({
    scopeSelector: { matchExpressions: [{ scopeName: "PriorityClass", operator, values }] },
  });
  const elsewhere = { podAffinityTerm: { namespaceSelector: {} } };
  const pods = {
    plain: podAt("a/plain", {}, { overhead: { cpu: "1" } }),
    timed: podAt("a/timed", cpu("1"), { activeDeadlineSeconds: 0 }),
    high: podAt("a/high", { limits: { memory: "1" } }, { priorityClassName: "high" }),
    low: podAt("a/low", {}, { priorityClassName: "low" }),
    nosy: podAt("a/nosy", cpu("1"), {
      affinity: {
        podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [elsewhere] },
      },
    }),
  };

  test.each([
    [{ scopes: ["Terminating"] }, "timed"],
    [{ scopes: ["NotTerminating"] }, "plain high low nosy"],
    [{ scopes: ["BestEffort"] }, "plain low"],
    [{ scopes: ["NotBestEffort", "NotTerminating"] }, "high nosy"],
    [{ scopes: ["CrossNamespacePodAffinity"] }, "nosy"],
    [{ scopes: ["PriorityClass"] }, "high low"],
    [priority("In", "high"), "high"],
    [priority("NotIn", "high"), "plain timed low nosy"],
    [{ scopes: ["BestEffort"], ...priority("DoesNotExist") }, "plain"],
  ])("%j selects %s", (scoping, selected) => {
    const world = new World().limit("org/q", { pods: 0 }, scoping);
    const denied = Object.keys(pods).filter((name) => world.create(pods[name]) !== "ok");
    expect(denied.join(" ")).toBe(selected);
    for (const pod of Object.values(pods)) world.see(stored(pod, 1));
    expect(world.used("org/q")).toEqual({ pods: `${denied.length}` });
  });

  test("a namesake outside the scope does not let a pod in", () => {
    const world = new World().limit("org/q", { pods: 0 }, priority("In", "high"));
    world.create(podAt("a/x"));
    expect(world.create(podAt("a/x", {}, { priorityClassName: "high" }))).toEqual(DENIED);
  });

  test("those that could limit nothing are reported", () => {
    expect(
      scopingProblems({ hard: { "count/secrets": 1 }, scopes: ["VolumeAttributesClass"] }),
    ).toEqual([
      expect.stringContaining('scope "VolumeAttributesClass" is not one of'),
      expect.stringContaining("spec.hard[count/secrets]"),
    ]);
    expect(scopingProblems({ hard: { secrets: 1 } })).toEqual([]);
  });
});

test("a quota that audits records and charges what it would deny, and lets no other off", () => {
  const world = new World()
    .limit("org/trial", { pods: 0 }, { audit: true })
    .limit("a/q", { pods: 1 });
  world.news();
  expect(world.create(podAt("a/1"))).toBe("ok");
  expect(world.create(podAt("a/2"))).toContain('namespace "a"');
  expect(world.news().filter((type) => type.startsWith("denial"))).toEqual([
    "denial.audited",
    "denial.enforced",
  ]);
  expect(world.used("org/trial")).toEqual({ pods: "1" });
});

test("a singleton holds the least of each enforced, unscoped limit", () => {
  const { ledger } = new World()
    .limit("org/q", { pods: 5, secrets: 2, "requests.memory": "1Gi" })
    .limit("a/q", { pods: 3, secrets: 9, "requests.memory": "1100M" })
    .limit("a/scoped", { pods: 1 }, { scopes: ["BestEffort"] })
    .limit("a/trial", { cpu: 1, secrets: 0, services: 0 }, { audit: true });
  const objects = { secrets: "2", services: "1E" };
  expect(singletonLimits(ledger, "a", true)).toEqual({
    pods: "3",
    "requests.memory": "1Gi",
    ...objects,
  });
  expect(singletonLimits(ledger, "a", false)).toEqual(objects);
  expect(
    singletonLimits(new World().limit("org/q", { pods: 1 }).ledger, "a", false),
  ).toBeUndefined();
});

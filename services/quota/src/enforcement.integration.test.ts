// The service behind a real API server, with Kubernetes' own quota and workload controllers.
import { Informer, refOf } from "@paddock/kube";
import { dumpStore, loadStore } from "@paddock/store";
import { cleanUp, eventually, tempDir, testCluster } from "@paddock/testing";
import { refusal } from "@paddock/testing/services";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { RESOURCE_QUOTA, SINGLETON_NAME } from "./domain/hierarchy/names.ts";
import { quotaSchemas } from "./store/schema.ts";
import { SkippingClock } from "./testing/clock.ts";
import { startQuota } from "./testing/harness.ts";
import { pod, tenant } from "./testing/index.ts";
import { MUTATING, VALIDATING } from "./webhook/configurations.ts";

const PATIENCE = { timeoutMs: 60_000 };
const DENIED = expect.stringMatching(/^403 .*exceeded hierarchical quota/);
const SIBLINGS = { org: "", a: "org", b: "org" };
const GPU = "leases.paddock.dev/gpu";

const cpu = (amount) => ({ requests: { cpu: amount } });
const secret = (name) => ({ apiVersion: "v1", kind: "Secret", metadata: { name } });
const times = (length, make) => Promise.all(Array.from({ length }, (_, at) => make(at)));
const admitted = (outcomes) => outcomes.filter((outcome) => outcome === "ok").length;
const deployment = (replicas, resources = {}) => ({
  apiVersion: "apps/v1",
  kind: "Deployment",
  metadata: { name: "web" },
  spec: {
    replicas,
    selector: { matchLabels: { app: "web" } },
    template: { metadata: { labels: { app: "web" } }, spec: pod("", resources).spec },
  },
});

let cluster;
let service;

beforeAll(async () => {
  cluster = await testCluster({ controllerManager: true });
});

async function team(parents, hard?) {
  const t = await tenant(cluster);
  await t.tree(parents);
  if (hard) await t.limit("org", hard);
  const usage = (short) => service.rpc.getUsage({ namespace: t.ns(short) });
  const used = async (short = "org") => (await usage(short)).namespace.quotas[0].used;
  const settlesAt = (wanted, short?) =>
    eventually(async () => expect(await used(short)).toEqual(wanted), PATIENCE);
  return { ...t, usage, used, settlesAt };
}

describe("with pods left out of the singletons", () => {
  const clock = new SkippingClock();
  beforeAll(async () => {
    service = await startQuota(cluster, { clock, flags: { quotaPodSingletons: "false" } });
  });
  afterAll(() => service.stop());

  test("case 1: a subtree that moves takes its usage along at once", async () => {
    const t = await team({ org: "", mid: "org", leaf: "mid", next: "" }, { pods: "2" });
    await t.limit("next", { pods: "1" });
    await times(2, (at) => t.create("leaf", pod(`p${at}`)));
    const move = { name: t.ns("mid"), parent: t.ns("next") };
    const warnings = [expect.stringContaining("over its limit on pods, with 2 of 1")];
    expect(await service.rpc.moveNamespace({ ...move, validateOnly: true })).toMatchObject({
      namespace: { parent: t.ns("org") },
      warnings,
    });
    expect((await service.rpc.moveNamespace(move)).warnings).toEqual(warnings);
    expect([await t.used("org"), await t.used("next")]).toEqual([{ pods: "0" }, { pods: "2" }]);
    expect(await t.attempt("next", pod("more"))).toEqual(DENIED);
  });

  test("case 3: parent and child both show what is used, what is left and what binds", async () => {
    const t = await team(SIBLINGS, { "requests.cpu": "2" });
    await t.create("a", pod("x", cpu("1")));
    const [parent, child] = [await t.usage("org"), await t.usage("a")];
    const binding = { quotaNamespace: t.ns("org"), quotaName: "budget" };
    const allowance = {
      resource: "requests.cpu",
      hard: "2",
      used: "1",
      remaining: "1",
      ...binding,
    };
    expect([parent.namespace.allowances, child.namespace.allowances]).toEqual([
      [allowance],
      [allowance],
    ]);
    const { namespaces } = await service.rpc.listNamespaces({ root: t.ns("org") });
    expect(namespaces.map((each) => each.allowances)).toEqual([
      [allowance],
      [allowance],
      [allowance],
    ]);
    expect(parent.namespace.used).toEqual({});
    expect(child).toMatchObject({ ancestors: [t.ns("org")], namespace: { used: { pods: "1" } } });
    const labels = `namespace="${t.ns("org")}",quota="budget",resource="requests.cpu"`;
    expect(await service.metrics()).toMatch(new RegExp(`^paddock_quota_used{${labels}.*} 1$`, "m"));
  });

  test("case 4: a child's limit above its parent's gets a warning, and the parent's binds", async () => {
    const t = await team(SIBLINGS, { secrets: "2" });
    const large = { namespace: t.ns("a"), name: "large", hard: { secrets: "10" } };
    expect((await service.rpc.setQuota(large)).warnings).toEqual([
      expect.stringContaining("secrets"),
    ]);
    // Kubernetes refuses a kind until its controller has counted it.
    for (const short of ["a", "b"]) await eventually(() => t.create(short, secret("s")), PATIENCE);
    expect(await t.attempt("a", secret("third"))).toBe(
      '403 admission webhook "resourcesquotasstatus.hnc.x-k8s.io" denied the request: exceeded hierarchical quota in namespace "org": "budget", requested: secrets=1, used: secrets=2, limited: secrets=2',
    );
    await t.kube.delete({ ...refOf(secret("s")), namespace: t.ns("b") });
    await t.settlesAt({ secrets: "1" });
    expect(await t.attempt("a", secret("third"))).toBe("ok");
  });

  test("case 5: scoped quotas of one name in parent and child both hold", async () => {
    const t = await team(SIBLINGS);
    for (const name of ["high", "low"]) {
      const object = {
        apiVersion: "scheduling.k8s.io/v1",
        kind: "PriorityClass",
        metadata: { name },
      };
      await t.kube.create(refOf(object), { ...object, value: 1 });
    }
    const high = { scopeName: "PriorityClass", operator: "In", values: ["high"] };
    await t.limit("org", { pods: "3" }, { scopeSelector: { matchExpressions: [high] } }, "gpu");
    await t.limit("a", { pods: "1" }, { scopeSelector: { matchExpressions: [high] } }, "gpu");
    const attempt = (short, name, priorityClassName) =>
      t.attempt(short, pod(name, {}, { priorityClassName }));
    expect(await attempt("a", "first", "high")).toBe("ok");
    expect(await attempt("a", "second", "high")).toContain('namespace "a": "gpu"');
    expect(admitted(await times(4, (at) => attempt("a", `low${at}`, "low")))).toBe(4);
    expect(admitted(await times(4, (at) => attempt("b", `high${at}`, "high")))).toBe(2);
  });

  test("case 7: creates during deletions meet no conflict", async () => {
    const t = await team(SIBLINGS, { pods: "1k", secrets: "5" });
    await times(30, (at) => t.create("a", pod(`old${at}`)));
    const [outcomes] = await Promise.all([
      times(100, (at) => t.attempt("a", pod(`new${at}`))),
      times(30, (at) => t.deletePod("a", `old${at}`)),
    ]);
    expect(new Set(outcomes)).toEqual(new Set(["ok"]));
    await t.settlesAt({ pods: "100", secrets: "0" });
  });

  test("case 9: under churn the live pods never pass the limit", async () => {
    const t = await team(SIBLINGS, { pods: "20" });
    const live = new Set();
    let most = 0;
    const pods = new Informer(t.kube, pod(""), {
      metadataOnly: true,
      onChange({ type, key, object }) {
        // A deletion with no grace is two writes, and the pod has ended at the first.
        const ended = type === "deleted" || object.metadata.deletionGracePeriodSeconds === 0;
        if (key.startsWith(t.ns(""))) live[ended ? "delete" : "add"](key);
        most = Math.max(most, live.size);
      },
    });
    const watching = new AbortController();
    cleanUp(() => watching.abort());
    void pods.run(watching.signal);
    await pods.untilSynced();

    const made = [];
    const creator = async (who) => {
      const short = who % 2 ? "a" : "b";
      for (let at = 0; made.length < 45; at++) {
        const name = `p${who}-${at}`;
        if ((await t.attempt(short, pod(name))) === "ok") made.push([short, name]);
      }
    };
    const deleter = async () => {
      for (let at = 0; at < 25; at++) {
        await eventually(() => expect(made.length).toBe(at + 20), PATIENCE);
        await t.deletePod(...made[at]);
      }
    };
    await Promise.all([times(8, creator), deleter()]);
    await eventually(() => expect(live).toContain(t.ns(made[44].join("/"))));
    expect(most).toBe(20);
  });

  test("a resize is charged its growth, and a dry run is judged but not charged", async () => {
    const t = await team(SIBLINGS, { "requests.cpu": "3" });
    await t.create("b", pod("other", cpu("1")));
    const ref = refOf(await t.create("a", pod("x", cpu("1"))));
    const resize = (amount, dryRun = false) => {
      const patch = { spec: { containers: [{ name: "main", resources: cpu(amount) }] } };
      return t.outcome(
        t.kube.patch(ref, patch, { type: "strategic", subresource: "resize", dryRun }),
      );
    };
    expect(await resize("2", true)).toBe("ok");
    expect(await t.attempt("b", pod("dry", cpu("1")), { dryRun: true })).toBe("ok");
    expect(await t.attempt("b", pod("dry", cpu("2")), { dryRun: true })).toEqual(DENIED);
    expect(await t.used()).toEqual({ "requests.cpu": "2" });
    expect((await service.rpc.listDenials({ namespace: t.ns("org") })).denials).toEqual([]);

    expect(await resize("2500m")).toContain("requested: requests.cpu=1500m, used: requests.cpu=2");
    expect(await resize("2")).toBe("ok");
    expect(await t.used()).toEqual({ "requests.cpu": "3" });
    await t.kube.patch(ref, { status: { phase: "Succeeded" } }, { subresource: "status" });
    await t.settlesAt({ "requests.cpu": "1" });
  });

  test("a new subnamespace is limited from its first moment", async () => {
    const t = await team({ org: "" }, { pods: "0" });
    const request = { requestId: "once", name: t.ns("sub"), parent: t.ns("org") };
    const creating = service.rpc.createNamespace(request);
    const spec = { serviceAccountName: "default", automountServiceAccountToken: false };
    const first = await eventually(async () => {
      const outcome = await t.attempt("sub", pod("early", {}, spec));
      expect(outcome).not.toMatch(/not found/);
      return outcome;
    }, PATIENCE);
    expect(first).toEqual(DENIED);
    const created = await creating;
    expect(await service.rpc.createNamespace(request)).toEqual(created);
    const reused = service.rpc.createNamespace({ ...request, name: t.ns("other") });
    expect((await refusal(reused)).reason).toBe("REQUEST_ID_REUSED");
  });

  test("the API sets, audits, lists and deletes quotas, and reports what they deny", async () => {
    const t = await team(SIBLINGS);
    const { rpc } = service;
    const key = { namespace: t.ns("org"), name: "budget" };
    await t.create("a", pod("before"));
    const { cursor } = await rpc.listQuotas({});
    await rpc.setQuota({ ...key, hard: { pods: "1", [GPU]: "1" }, validateOnly: true });
    expect((await rpc.listQuotas({ namespace: key.namespace })).quotas).toEqual([]);
    await rpc.setQuota({ ...key, hard: { pods: "1", [GPU]: "1" }, audit: true });
    await t.limit("org", { pods: "1" });
    const warnings = [];
    await t.create("a", pod("audited"), { onWarning: (text) => warnings.push(text) });
    expect(warnings).toEqual([expect.stringMatching(/^audit: exceeded hierarchical quota/)]);

    const { quota } = await rpc.setQuota({ ...key, remove: [GPU], audit: false });
    expect([quota.hard, quota.used, quota.audit]).toEqual([{ pods: "1" }, { pods: "2" }, false]);
    await eventually(async () =>
      expect(await t.attempt("b", pod("no"), { dryRun: true })).toEqual(DENIED),
    );
    expect(await t.attempt("b", pod("no"))).toEqual(DENIED);
    const newest = await rpc.listDenials({ namespace: key.namespace, pageSize: 1 });
    const older = await rpc.listDenials({
      namespace: key.namespace,
      pageToken: newest.nextPageToken,
    });
    expect([...newest.denials, ...older.denials]).toMatchObject([
      { namespace: t.ns("b"), subject: "pod/no", violation: { enforced: true } },
      { namespace: t.ns("a"), subject: "pod/audited", violation: { enforced: false } },
    ]);
    expect((await rpc.listDenials({ namespace: t.ns("b") })).denials).toEqual(newest.denials);

    const page = await rpc.listNamespaces({ root: key.namespace, pageSize: 2 });
    const rest = await rpc.listNamespaces({ root: key.namespace, pageToken: page.nextPageToken });
    expect([...page.namespaces, ...rest.namespaces]).toMatchObject([
      { name: t.ns("org"), depth: 0, childCount: 2, quotas: [{ name: "budget" }] },
      { name: t.ns("a"), depth: 1, state: "NAMESPACE_STATE_LIMITED" },
      { name: t.ns("b"), depth: 1 },
    ]);
    await rpc.deleteQuota(key);
    expect(await t.attempt("b", pod("no"))).toBe("ok");

    const seen = [];
    for await (const { metadata, event } of rpc.watch({ cursor })) {
      if (!metadata?.subject.startsWith(t.ns(""))) continue;
      seen.push(metadata.type.replace("paddock.quota.v1.", ""));
      if (seen.at(-1) === "denial.enforced") expect(event.denial).toEqual(newest.denials[0]);
      if (seen.at(-1) === "quota.deleted") break;
    }
    expect(seen.filter((type) => !/^(namespace|edit|quota.updated)/.test(type))).toEqual([
      "quota.created",
      "threshold.reached",
      "threshold.reached",
      "denial.audited",
      "denial.enforced",
      "quota.deleted",
    ]);
  });

  test("claims share a tree's limits, and a check says what would fit", async () => {
    const t = await team(SIBLINGS, { [GPU]: "2", "requests.cpu": "2" });
    const { rpc } = service;
    const claim = (name, short) => ({
      name,
      namespace: t.ns(short),
      amounts: { [GPU]: "1", cpu: "500m" },
    });
    const claims = [
      claim("1", "a"),
      { ...claim("2", "b"), ttl: { seconds: 600 } },
      claim("3", "b"),
    ];
    const decided = [true, true, false].map((granted) => ({ granted }));
    expect((await rpc.putClaims({ claims, validateOnly: true })).results).toMatchObject(decided);
    expect((await rpc.listClaims({})).claims).toEqual([]);
    const first = await rpc.putClaims({ claims, requestId: "claims" });
    expect(first.results).toMatchObject(decided);
    expect(first.results[2].blocker).toMatchObject({
      reason: "QUOTA_EXCEEDED",
      ref: `quota/${t.ns("org")}/budget`,
    });
    expect(await rpc.putClaims({ claims, requestId: "claims" })).toEqual(first);
    expect((await rpc.listClaims({ owner: "local" })).claims).toEqual([
      first.results[0].claim,
      first.results[1].claim,
    ]);

    const limits = [{ type: "Container", defaultRequest: { cpu: "400m" } }];
    await t.create("a", {
      apiVersion: "v1",
      kind: "LimitRange",
      metadata: { name: "d" },
      spec: { limits },
    });
    const check = () =>
      rpc.check({ namespace: t.ns("a"), manifestsJson: [JSON.stringify(deployment(3))] });
    expect(await check()).toMatchObject({
      fits: false,
      requested: { "count/deployments.apps": "1", "requests.cpu": "1200m" },
      objects: [{ kind: "Deployment", name: "web", pods: 3, fittingPods: 2 }],
    });
    await rpc.releaseClaims({ names: ["1", "unknown"] });
    expect((await check()).fits).toBe(true);
    expect((await rpc.check({ namespace: t.ns("a"), amounts: { [GPU]: "2" } })).fits).toBe(false);
    const shop = { apiVersion: "v1", kind: "Namespace", metadata: { name: t.ns("shop") } };
    const web = { ...deployment(9), metadata: { name: "web", namespace: t.ns("shop") } };
    expect(
      await rpc.check({ manifestsJson: [shop, web].map((each) => JSON.stringify(each)) }),
    ).toMatchObject({
      fits: true,
      objects: [{ namespace: "" }, { namespace: t.ns("shop"), fittingPods: 9 }],
    });
    clock.skip(600_000);
    await t.settlesAt({ [GPU]: "0", "requests.cpu": "0" });
  });

  test("a pod that a later step rejects is charged only until its reservation lapses", async () => {
    const t = await team(SIBLINGS, { pods: "1" });
    const plain = { ...RESOURCE_QUOTA, metadata: { name: "plain" }, spec: { hard: { pods: "0" } } };
    await t.create("a", plain);
    await eventually(async () => {
      expect(await t.attempt("a", pod("x"), { dryRun: true })).toContain("exceeded quota: plain");
    }, PATIENCE);
    expect(await t.attempt("a", pod("x"))).toContain("exceeded quota: plain");
    expect(await t.attempt("b", pod("y"))).toEqual(DENIED);
    clock.skip(65_000);
    await t.settlesAt({ pods: "0" });
    expect(await t.attempt("b", pod("y"))).toBe("ok");
  });

  test("bad requests are refused by name", async () => {
    const t = await team(SIBLINGS);
    const { rpc } = service;
    const [org, ghost] = [t.ns("org"), t.ns("ghost")];
    const claim = (change) =>
      rpc.putClaims({ claims: [{ name: "c", namespace: org, amounts: { pods: "1" }, ...change }] });
    const check = (manifest) => rpc.check({ namespace: org, manifestsJson: [manifest] });
    expect((await rpc.check({ namespace: "kube-system", amounts: { pods: "9" } })).fits).toBe(true);
    const cases = [
      [
        () => claim({ amounts: { pods: "-1" } }),
        "INVALID_FIELD",
        'claims[0].amounts["pods"]: must not be negative',
      ],
      [() => claim({ amounts: { "a b": "1" } }), "INVALID_FIELD", 'amounts["a b"]'],
      [() => claim({ amounts: {} }), "INVALID_FIELD", "claims[0].amounts: is required"],
      [() => claim({ name: "a\tb" }), "INVALID_FIELD", "control characters"],
      [() => claim({ ttl: { seconds: 0 } }), "INVALID_FIELD", "claims[0].ttl"],
      [() => check("{hunter2"), "INVALID_FIELD", "manifests_json[0]: is not JSON"],
      [() => check(JSON.stringify(deployment(1, cpu("lots")))), "INVALID_FIELD", "requests[cpu]"],
      [() => check(JSON.stringify(deployment(2 ** 31))), "INVALID_FIELD", "asks for over"],
      [() => rpc.check({ namespace: org }), "INVALID_FIELD", "amounts: is required"],
      [
        () => rpc.setQuota({ namespace: "kube-system", name: "q", hard: { pods: "1" } }),
        "INVALID_FIELD",
        "is excluded",
      ],
      [
        () => rpc.setQuota({ namespace: org, name: "typo", audit: true }),
        "QUOTA_NOT_FOUND",
        "typo",
      ],
      [() => rpc.getUsage({ namespace: ghost }), "NAMESPACE_NOT_FOUND", ghost],
      [
        () => rpc.setQuota({ namespace: ghost, name: "q", hard: { pods: "1" } }),
        "NAMESPACE_NOT_FOUND",
        ghost,
      ],
      [
        () => rpc.setQuota({ namespace: org, name: "q", hard: { podz: "1" } }),
        "CLUSTER_REFUSED",
        "podz",
      ],
      [() => rpc.deleteQuota({ namespace: org, name: "q" }), "QUOTA_NOT_FOUND", '"q"'],
      [() => rpc.moveNamespace({ name: org, parent: org }), "CLUSTER_REFUSED", "own parent"],
    ];
    for (const [call, reason, text] of cases) {
      expect(await refusal(call())).toMatchObject({
        reason,
        message: expect.stringContaining(text),
      });
    }
  });
});

describe("with the singletons that HNC would have", () => {
  beforeAll(async () => {
    service = await startQuota(cluster);
  });
  afterAll(() => service.stop());

  test("case 6: two Deployments that scale together get exactly the limit", async () => {
    const t = await team(SIBLINGS, { pods: "10" });
    await Promise.all(["a", "b"].map((short) => t.create(short, deployment(10))));
    await eventually(async () => {
      expect(await t.livePods()).toBe(10);
      expect((await service.rpc.listDenials({ namespace: t.ns("org") })).denials).not.toEqual([]);
    }, PATIENCE);
    expect([await t.livePods(), await t.used()]).toEqual([10, { pods: "10" }]);
  });

  test("case 8: creating one pod five times charges it once, and a sibling is admitted", async () => {
    const t = await team(SIBLINGS, { pods: "5" });
    const outcomes = [];
    for (let at = 0; at < 5; at++) outcomes.push(await t.attempt("a", pod("same")));
    expect(outcomes.slice(1)).toEqual(Array(4).fill(expect.stringContaining("already exists")));
    expect(await t.used()).toEqual({ pods: "1" });
    expect(await t.attempt("b", pod("sibling"))).toBe("ok");
  });

  test("a burst gets all the room there is, and its denials charge no plain quota", async () => {
    const t = await team(SIBLINGS, { pods: "10" });
    const plain = {
      ...RESOURCE_QUOTA,
      metadata: { name: "plain" },
      spec: { hard: { pods: "99" } },
    };
    const ref = refOf(await t.create("b", plain));
    await eventually(
      async () => expect((await t.kube.get(ref)).status.used).toBeDefined(),
      PATIENCE,
    );
    expect(admitted(await times(30, (at) => t.attempt("a", pod(`p${at}`))))).toBe(10);
    expect(await t.attempt("b", pod("late"))).toEqual(DENIED);
    expect((await t.kube.get(ref)).status.used).toEqual({ pods: "0" });

    await t.kube.delete({ ...RESOURCE_QUOTA, namespace: t.ns("b"), name: SINGLETON_NAME });
    expect(await t.attempt("b", pod("while-there-is-no-singleton"))).toEqual(DENIED);
  });
});

test("it fails closed while down, and counts what happened meanwhile before it admits", async () => {
  service = await startQuota(cluster, { flags: { quotaPodSingletons: "false" } });
  const t = await team({ ...SIBLINGS, free: "" }, { pods: "3" });
  await times(2, (at) => t.create("a", pod(`p${at}`)));
  // A pod that goes before it is confirmed would stay charged until its reservation lapsed.
  await eventually(async () => {
    expect(await service.metrics()).toMatch(/^paddock_quota_reservations\S* 0$/m);
  }, PATIENCE);
  await service.stop();
  expect(await t.attempt("a", pod("down"))).toMatch(/^500 .*failed calling webhook/);
  expect(await t.attempt("free", pod("down"))).toBe("ok");
  await t.deletePod("a", "p0");

  for (const ref of [VALIDATING, MUTATING]) await t.kube.delete(ref);
  await times(2, (at) => eventually(() => t.create("b", pod(`unseen${at}`))));
  service = await startQuota(cluster, { flags: service.flags, ready: false });
  const firstAnswer = await eventually(() => t.used(), { ...PATIENCE, intervalMs: 5 });
  expect(firstAnswer).toEqual({ pods: "3" });
  await eventually(async () => {
    expect(await t.attempt("a", pod("more"), { dryRun: true })).toEqual(DENIED);
  }, PATIENCE);
});

test("a restored ledger counts the pods that its backup lacks, and awaits the claims", async () => {
  const flags = { quotaPodSingletons: "false", quotaRecovery: "1h" };
  service = await startQuota(cluster, { flags });
  const t = await team(SIBLINGS, { pods: "2", [GPU]: "2" });
  const claim = async (name, more = {}) => {
    const claims = [{ name, namespace: t.ns("a"), amounts: { [GPU]: "1" }, ...more }];
    const [{ granted, blocker }] = (await service.rpc.putClaims({ claims })).results;
    return granted ? "granted" : blocker.reason;
  };
  const [lines, dataDir] = [[], tempDir()];
  const place = { service: "quota", dataDir: service.flags.dataDir };
  await dumpStore(place, quotaSchemas, (line) => void lines.push(line));
  await times(2, (at) => t.create("a", pod(`later${at}`)));
  expect(await claim("lost")).toBe("granted");
  await service.stop();

  await loadStore({ ...place, dataDir }, quotaSchemas, lines, Date.now());
  const clock = new SkippingClock();
  service = await startQuota(cluster, {
    clock,
    flags: { ...service.flags, dataDir },
    ready: false,
  });
  const refusedAtFirst = eventually(async () => {
    const outcome = await t.attempt("b", pod("more"));
    expect(outcome).not.toMatch(/^50[03] /);
    return outcome;
  }, PATIENCE);
  const firstAnswer = await eventually(() => t.used(), { ...PATIENCE, intervalMs: 5 });
  expect([firstAnswer, await refusedAtFirst]).toEqual([{ pods: "2", [GPU]: "0" }, DENIED]);

  expect([await claim("new"), await claim("lost", { held: true })]).toEqual([
    "RECOVERING",
    "granted",
  ]);
  clock.skip(3_600_000);
  await eventually(async () => expect(await claim("new")).toBe("granted"), PATIENCE);
  expect(await claim("third", { held: true })).toBe("QUOTA_EXCEEDED");
});

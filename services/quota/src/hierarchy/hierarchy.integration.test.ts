import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createAuthority, issueCertificate } from "@paddock/certificates";
import { refOf } from "@paddock/kube";
import { tempDir } from "@paddock/testing";
import { beforeAll, describe, expect, test } from "vitest";
import { HRQ, LIMITED_LABEL } from "../domain/hierarchy/names.ts";
import { rulesOf } from "../domain/hierarchy/rules.ts";
import { MOST_PARENTS } from "../reconcilers/free-parents.ts";
import { AUTHORITY_SECRET, sharedAuthorities } from "../webhook/authorities.ts";
import { MUTATING, VALIDATING } from "../webhook/configurations.ts";
import { publishBundle, publishFreeParents } from "../webhook/registration.ts";
import { ANCHOR_CRD } from "./crds.ts";
import { HNC_WEBHOOKS } from "./hnc.ts";
import { hierarchySite, outcome, PARENT_LABEL, refs, soon } from "./testing.ts";
import { createSubnamespace, deleteQuota, moveNamespace, setQuota } from "./writes.ts";

const OVER = /^403 .*exceeded (hierarchical )?quota/;
const UNREACHABLE = /^500 .*failed calling webhook/;
const CONFIGURATIONS = ["hierarchyconfigurations"];
const OWNED = {
  metadata: { ownerReferences: [{ apiVersion: "v1", kind: "ConfigMap", name: "x", uid: "gone" }] },
};

let site: Awaited<ReturnType<typeof hierarchySite>>;
const gone = (ref) => soon(async () => expect(await site.kube.find(ref)).toBeUndefined());
const label = (name, labels, client = site.kube, options = {}) =>
  outcome(client.patch(refs.namespace(name), { metadata: { labels } }, options));
const secret = (namespace, name) =>
  outcome(site.create({ apiVersion: "v1", kind: "Secret", metadata: { namespace, name } }));

beforeAll(async () => {
  site = await hierarchySite();
  await site.start({ quotaManagedLabels: "env" });
});

// Each has trees of its own, and several wait five seconds for the namespace controller.
describe.concurrent("without HNC", () => {
  test("an anchor makes a subnamespace that is limited from its first moment, and deletes it", async () => {
    const { kube } = site;
    await site.tree("born");
    await site.limit("born", { pods: "0" });
    const spec = { labels: [{ key: "env", value: "dev" }] };
    const { namespace, name, ...type } = refs.anchor("born", "born-sub");
    await site.create({ ...type, metadata: { namespace, name }, spec });
    const first = await soon(async () => {
      const answer = await site.pod("born-sub");
      expect(answer).not.toMatch(/^404/);
      return answer;
    });
    expect(first).toMatch(OVER);
    expect(await site.labels("born-sub")).toMatchObject({
      env: "dev",
      "born.tree.hnc.x-k8s.io/depth": "1",
    });
    await soon(async () => {
      expect((await kube.get(refs.anchor("born", "born-sub"))).status).toEqual({ status: "Ok" });
      expect((await kube.get(refs.configuration("born"))).status.children).toEqual(["born-sub"]);
      expect((await kube.get(refs.configuration("born-sub"))).spec).toEqual({
        parent: "born",
        ...spec,
      });
      expect(await outcome(kube.delete(refs.namespace("born"), { dryRun: true }))).toMatch(
        /^403 .*contains subnamespaces/,
      );
    });

    await kube.delete(refs.anchor("born", "born-sub"));
    await gone(refs.anchor("born", "born-sub"));
    expect(await kube.find(refs.namespace("born-sub"))).toBeUndefined();
  });

  test("deletion cascades once it is allowed", async () => {
    const { kube } = site;
    await site.tree("fall fall-a<<fall fall-b<<fall-a");
    expect(await outcome(kube.delete(refs.anchor("fall", "fall-a")))).toMatch(/^403 .*not a leaf/);
    await soon(() =>
      kube.patch(refs.configuration("fall"), { spec: { allowCascadingDeletion: true } }),
    );
    await soon(() => kube.delete(refs.anchor("fall", "fall-a")));
    await soon(async () =>
      expect((await kube.find(refs.namespace("fall-b")))?.status.phase).not.toBe("Active"),
    );
  });

  test("deleting a middle namespace frees nobody, even from its own quota", async () => {
    await site.tree("top mid<top low<mid");
    await site.limit("top", { pods: "1" });
    await site.limit("mid", { secrets: "0" });
    const tenant = await site.grant("orphan", "low", CONFIGURATIONS);
    expect(await site.pod("top")).toBe("ok");

    await site.kube.delete(refs.namespace("mid"));
    await soon(async () => expect(await site.reasons("low")).toEqual(["ParentMissing"]));
    expect(await site.pod("low")).toMatch(OVER);
    expect((await site.singleton("low")).spec.hard).toEqual({ pods: "1", secrets: "0" });
    expect(await outcome(moveNamespace(tenant, { name: "low", parent: undefined }))).toMatch(
      /^401 .*subtree of top/,
    );

    await moveNamespace(site.kube, { name: "low", parent: undefined });
    await gone(refs.singleton("low"));
    await soon(async () => expect(await site.labels("low")).not.toHaveProperty([LIMITED_LABEL]));
  });

  test("a tenant cannot leave a tree, by any door", async () => {
    await site.tree("corp corp-dev<corp");
    await site.limit("corp", { pods: "1" });
    const dev = await site.grant("dev", "corp-dev", [
      ...CONFIGURATIONS,
      "namespaces",
      "namespaces/status",
    ]);
    const refusal =
      /^401 .*User dev is not authorized to modify the subtree of corp, which is the current root ancestor$/;
    const leave = (options?) =>
      outcome(moveNamespace(dev, { name: "corp-dev", parent: undefined }, options));
    expect(await leave()).toMatch(refusal);
    expect(await leave({ fieldManager: "paddock-quota" })).toMatch(refusal);
    expect(await outcome(dev.delete(refs.configuration("corp-dev")))).toMatch(refusal);
    const annotations = { "hnc.x-k8s.io/subnamespace-of": "default" };
    expect(
      await outcome(dev.patch(refs.namespace("corp-dev"), { metadata: { annotations } })),
    ).toMatch(refusal);
    const unlabelled = { [LIMITED_LABEL]: null };
    expect(await label("corp-dev", unlabelled, dev)).toMatch(/^403 .*while a quota applies/);
    expect(await label("corp-dev", unlabelled, dev, { subresource: "status" })).toMatch(
      /^403 .*while a quota applies/,
    );
    expect(await label("corp-dev", { "corp.tree.hnc.x-k8s.io/depth": null }, dev)).toMatch(
      /^403 .*tree label/,
    );
    expect(await label("corp-dev", { own: "x" }, dev)).toBe("ok");
    expect(await outcome(dev.patch(refs.configuration("corp-dev"), OWNED))).toMatch(refusal);
    // Else it could drop the label and the configuration at once, each on the other's strength.
    expect(await label("corp-dev", { [PARENT_LABEL]: "corp" }, dev)).toBe("ok");
    expect(await label("corp-dev", { [PARENT_LABEL]: null }, dev)).toMatch(refusal);
    expect(await label("corp-dev", { [PARENT_LABEL]: null })).toBe("ok");

    await site.grant("dev", "corp", CONFIGURATIONS);
    expect(await leave()).toBe("ok");
  });

  test("a tenant may tighten its own quota, and only its parent's admin may loosen it", async () => {
    await site.tree("firm firm-a<firm");
    await site.limit("firm-a", { pods: "2" });
    const tenant = await site.grant("tenant", "firm-a", ["hierarchicalresourcequotas"]);
    const budget = { namespace: "firm-a", name: "budget" };
    const set = (change) => outcome(setQuota(tenant, { ...budget, hard: {}, ...change }));
    const refusal = /^403 .*to loosen or delete it/;
    expect(await set({ hard: { pods: "3" } })).toMatch(refusal);
    expect(await set({ audit: true })).toMatch(refusal);
    expect(await outcome(deleteQuota(tenant, budget))).toMatch(refusal);
    expect(await set({ hard: { pods: "1" } })).toBe("ok");

    await site.grant("tenant", "firm", ["hierarchicalresourcequotas"]);
    expect(await set({ hard: { pods: "3" } })).toBe("ok");
    expect(await deleteQuota(tenant, budget)).toBe(true);
  });

  test("a quota takes a fraction, warns, and fills its columns", async () => {
    await site.tree("warn warn-a<warn");
    const spec = { hard: { cpu: 1.5, "limits.memory": "1Gi" } };
    await site.create({ ...HRQ, metadata: { namespace: "warn", name: "budget" }, spec });
    await soon(async () => {
      const table = await site.cluster.kubectl(["get", "hrq", "-n", "warn"]);
      expect(table).toMatch(/NAME +REQUEST +LIMIT\nbudget +cpu: 0\/1500m +limits.memory: 0\/1Gi/);
    });
    const child = { namespace: "warn-a", name: "budget" };
    const hard = { cpu: "10", "count/podz": "1", "count/deployments.apps": "1" };
    expect((await setQuota(site.kube, { ...child, hard })).warnings).toEqual([
      expect.stringContaining('cpu: 10 is above the 1500m that "budget" in ancestor "warn" allows'),
      expect.stringContaining("count/podz limits nothing"),
    ]);
    const refused = (change) => outcome(setQuota(site.kube, { ...child, hard: {}, ...change }));
    expect(await refused({ hard: { cpu: "lots" } })).toMatch(
      /^422 .*spec.hard\[cpu\]: "lots" is not a quantity/,
    );
    expect(await refused({ scopes: ["Sometimes"] })).toMatch(/^422 .*Sometimes/);
  });

  test("a singleton is restored when edited or deleted, and never forgets what exists", async () => {
    const { kube } = site;
    await site.tree("mend");
    expect(await secret("mend", "one")).toBe("ok");
    await site.limit("mend", { secrets: "1", pods: "0" });
    const restored = () =>
      soon(async () => {
        expect(await site.singleton("mend")).toMatchObject({
          metadata: {
            labels: { "hnc.x-k8s.io/hrq": "true" },
            annotations: { "propagate.hnc.x-k8s.io/none": "true" },
          },
          status: { hard: { secrets: "1" } },
        });
        expect((await site.singleton("mend")).spec).toEqual({ hard: { pods: "0", secrets: "1" } });
      });
    await kube.patch(refs.singleton("mend"), {
      metadata: { labels: null },
      spec: { hard: { secrets: "9", services: "1" } },
    });
    await restored();
    await kube.delete(refs.singleton("mend"));
    expect(await site.pod("mend")).toMatch(OVER);
    await restored();
    expect(await secret("mend", "two")).toMatch(/^403 /);
  });

  test("a singleton that cannot be written raises a warning on the quota", async () => {
    await site.tree("stuck");
    const metadata = { namespace: "stuck", name: "no-more-quotas" };
    await site.create({
      apiVersion: "v1",
      kind: "ResourceQuota",
      metadata,
      spec: { hard: { resourcequotas: "1" } },
    });
    await soon(async () =>
      expect(
        (await site.kube.get({ ...refs.singleton("stuck"), ...metadata })).status.used,
      ).toBeDefined(),
    );
    await site.limit("stuck", { pods: "0" });
    await soon(async () => {
      const { items } = await site.kube.list(
        { apiVersion: "v1", kind: "Event" },
        { namespace: "stuck" },
      );
      expect(items).toMatchObject([
        { type: "Warning", reason: "CannotWriteResourceQuota", involvedObject: { name: "budget" } },
      ]);
    });
    expect(await site.pod("stuck")).toMatch(OVER);
  });

  test("namespaces that name a parent by label share its limit from their creation", async () => {
    await site.tree("org");
    await site.limit("org", { pods: "3" });
    for (const name of ["org-a", "org-b"]) {
      const made = await site.namespace(name, { labels: { [PARENT_LABEL]: "org" } });
      expect(made.metadata.labels[LIMITED_LABEL]).toBe("true");
    }
    for (const name of ["org-a", "org-b", "org-a"]) expect(await site.pod(name)).toBe("ok");
    expect(await site.pod("org-b")).toContain(
      'exceeded hierarchical quota in namespace "org": "budget"',
    );

    const tenant = await site.grant("labeller", "org-b", ["namespaces"]);
    expect(await label("org-b", { [PARENT_LABEL]: null }, tenant)).toMatch(/^401 /);
    expect(await label("org", { [PARENT_LABEL]: "org-a" })).toMatch(/^409 .*cycle/);
  });

  test("replicas that start together agree on one authority", async () => {
    const ask = () => sharedAuthorities(site.kube, "replicas", new AbortController().signal);
    const answers = await Promise.all([ask(), ask(), ask()]);
    expect(new Set(answers.map(({ current }) => current.cert)).size).toBe(1);
    await site.kube.patch(
      { apiVersion: "v1", kind: "Secret", namespace: "replicas", name: AUTHORITY_SECRET },
      { data: { "ca.key": "AAAA" } },
    );
    expect((await ask()).current.cert).not.toBe(answers[0].current.cert);
  });
});

describe("while the service is down", () => {
  let maker;
  beforeAll(async () => {
    await site.tree("down down-a<down down-b<down down-sub<<down free doomed");
    await site.limit("down", { pods: "5", secrets: "5" });
    await site.limit("down-b", { pods: "5" });
    for (const name of ["old", "held"]) expect(await site.pod("down-a", name)).toBe("ok");
    await soon(async () => expect(await secret("down-a", "old")).toBe("ok"));
    await soon(async () =>
      expect(JSON.stringify(await site.kube.get(VALIDATING))).toContain("doomed"),
    );
    const rbac = "rbac.authorization.k8s.io";
    const [apiVersion, metadata] = [`${rbac}/v1`, { name: "maker" }];
    const rules = [{ apiGroups: [""], resources: ["namespaces"], verbs: ["create"] }];
    await site.create({ apiVersion, kind: "ClusterRole", metadata, rules });
    await site.create({
      apiVersion,
      kind: "ClusterRoleBinding",
      metadata,
      roleRef: { apiGroup: rbac, kind: "ClusterRole", name: "maker" },
      subjects: [{ apiGroup: rbac, kind: "User", name: "maker" }],
    });
    maker = await site.grant("maker", "doomed", CONFIGURATIONS);
    await site.stop();
    return () => site.start();
  });

  test("growth under a quota is refused, and so is a change to the hierarchy", async () => {
    const { kube } = site;
    expect(await site.pod("down-a")).toMatch(UNREACHABLE);
    expect(await secret("down-a", "new")).toMatch(UNREACHABLE);
    expect(await label("down-a", { [LIMITED_LABEL]: null })).toMatch(UNREACHABLE);
    expect(await outcome(moveNamespace(kube, { name: "down-a", parent: undefined }))).toMatch(
      UNREACHABLE,
    );
    expect(
      await outcome(site.namespace("down-new", { labels: { [PARENT_LABEL]: "down" } })),
    ).toMatch(UNREACHABLE);
    expect(await outcome(kube.delete(refs.namespace("down-sub")))).toMatch(UNREACHABLE);
  });

  test("other namespaces go on, and system ones even if they are labelled", async () => {
    await site.namespace("fresh");
    expect(await label("down-a", { own: "x" })).toBe("ok");
    for (const name of ["kube-system", "paddock-system"])
      expect(await label(name, { [LIMITED_LABEL]: "true" })).toBe("ok");
    for (const name of ["free", "fresh", "kube-system", "paddock-system"]) {
      expect([await site.pod(name), await secret(name, "new")]).toEqual(["ok", "ok"]);
    }
  });

  test("a tree with no quota gains children, but only with its consent", async () => {
    const child = (name, metadata, client?) => outcome(site.namespace(name, metadata, client));
    const under = (parent, more = {}) => ({ labels: { [PARENT_LABEL]: parent, ...more } });
    const owned = (parent) => ({ annotations: { "hnc.x-k8s.io/subnamespace-of": parent } });
    await soon(async () => expect(await child("free-a", under("free"))).toBe("ok"));
    expect(await site.pod("free-a")).toBe("ok");
    expect(await child("free-b", owned("free"))).toBe("ok");
    await createSubnamespace(site.kube, { name: "free-c", parent: "free" });
    await soon(async () => expect(await child("made", under("doomed"), maker)).toBe("ok"));

    expect(await child("no", under("free"), maker)).toMatch(UNREACHABLE);
    expect(await child("no", { ...under("free"), ...owned("down") })).toMatch(UNREACHABLE);
    const forged = under("free", { "down.tree.hnc.x-k8s.io/depth": "1" });
    expect(await child("no", forged)).toMatch(UNREACHABLE);
  });

  test("the API server takes the longest list of such trees", async () => {
    const parents = Array.from({ length: MOST_PARENTS }, (_, at) => `${at}`.padStart(63, "n"));
    const rules = rulesOf({ parentLabel: PARENT_LABEL });
    await publishFreeParents(site.kube, { rules, parents }, new AbortController().signal);
    await soon(() => site.namespace("far", { labels: { [PARENT_LABEL]: parents.at(-1) } }));
  });

  test("deletions go through, and Kubernetes can record them", async () => {
    const { kube } = site;
    const inside = (kind, name) => ({ apiVersion: "v1", kind, namespace: "down-a", name });
    await kube.patch(inside("Pod", "held"), { metadata: { finalizers: ["example.com/hold"] } });
    for (const ref of [inside("Pod", "old"), inside("Pod", "held"), inside("Secret", "old")])
      await kube.delete(ref);
    await kube.patch(inside("Pod", "held"), { metadata: { finalizers: null } });
    await Promise.all(["doomed", "down-b"].map((name) => kube.delete(refs.namespace(name))));
    await soon(async () =>
      expect((await site.singleton("down-a")).status.used).toEqual({ pods: "0", secrets: "0" }),
    );
    await gone(refs.namespace("doomed"));
    await gone(refs.namespace("down-b"));
  });
});

test("a restart writes nothing that is right already", async () => {
  const settled = async () =>
    expect((await site.statusOf("down")).used).toEqual({ pods: "0", secrets: "0" });
  await soon(settled);
  const versions = () =>
    Promise.all(
      [
        refs.namespace("org-a"),
        refs.quota("org"),
        refs.singleton("org-a"),
        refs.configuration("org"),
        refs.anchor("down", "down-sub"),
        MUTATING,
      ].map(async (ref) => (await site.kube.get(ref)).metadata.resourceVersion),
    );
  const before = await versions();
  await site.start();
  await site.tree("later later-a<later");
  await site.limit("later", { pods: "1" });
  expect(await versions()).toEqual(before);
});

test("a stored cycle gets conditions, frees nobody, spares other trees and can be mended", async () => {
  await site.tree("ring ring-a<ring ring-b<ring-a ring-c<ring-b calm calm-a<calm");
  await site.limit("ring", { pods: "0" });
  await site.unregister();
  await soon(() => moveNamespace(site.kube, { name: "ring-a", parent: "ring-b" }));
  const reasons = () => Promise.all(["ring-a", "ring-b", "ring-c"].map(site.reasons));
  await soon(async () =>
    expect(await reasons()).toEqual([["InCycle"], ["InCycle"], ["AncestorHaltActivities"]]),
  );

  await site.start();
  for (const name of ["ring-a", "ring-b", "ring-c"]) expect(await site.pod(name)).toMatch(OVER);
  await site.limit("calm", { pods: "1" });
  expect([await site.pod("calm-a"), await site.pod("calm")]).toEqual([
    "ok",
    expect.stringMatching(OVER),
  ]);

  await moveNamespace(site.kube, { name: "ring-a", parent: "ring" });
  await soon(async () => expect(await reasons()).toEqual([[], [], []]));
});

test("removing the anchor CRD leaves the subnamespaces", async () => {
  await site.tree("stay stay-sub<<stay");
  await soon(async () =>
    expect((await site.kube.get(refs.anchor("stay", "stay-sub"))).status).toBeDefined(),
  );
  await site.kube.delete(refOf(ANCHOR_CRD));
  await gone(refs.anchor("stay", "stay-sub"));
  expect(
    (await site.kube.get(refs.namespace("stay-sub"))).metadata.deletionTimestamp,
  ).toBeUndefined();
});

test("it does not take over a hierarchy that HNC still serves", async () => {
  const { name, ...type } = HNC_WEBHOOKS;
  await site.stop();
  await site.create({ ...type, metadata: { name } });
  await site.launch();
  await soon(async () => expect(await site.readiness()).toContain("pass --quota-beside-hnc"));
});

describe("beside HNC, with a certificate from files and no pod singletons", () => {
  beforeAll(async () => {
    const [dir, authority] = [tempDir(), await createAuthority("issuer")];
    const { cert, key } = await issueCertificate(authority, {
      name: "quota",
      hosts: ["127.0.0.1"],
    });
    for (const [file, pem] of Object.entries({
      "tls.crt": cert,
      "tls.key": key,
      "ca.crt": authority.cert,
    })) {
      writeFileSync(join(dir, file), pem);
    }
    await site.start({ quotaBesideHnc: true, quotaTlsDir: dir, quotaPodSingletons: "false" });
  });

  test("it follows the objects of HNC, adopts singletons, and writes no hierarchy", async () => {
    const { kube } = site;
    await Promise.all([site.namespace("hnc"), site.namespace("hnc-a")]);
    await moveNamespace(kube, { name: "hnc-a", parent: "hnc" });
    await site.limit("hnc", { pods: "1", secrets: "4" });
    const annotations = { "hnc.x-k8s.io/subnamespace-of": "hnc" };
    await site.namespace("hnc-sub", { annotations });

    expect([await site.pod("hnc-a"), await site.pod("hnc-sub")]).toEqual([
      "ok",
      expect.stringMatching(OVER),
    ]);
    await soon(async () =>
      expect((await site.singleton("hnc-a")).spec.hard).toEqual({ secrets: "4" }),
    );
    await soon(async () =>
      expect((await site.singleton("down-a")).spec.hard).toEqual({ secrets: "5" }),
    );
    await gone(refs.singleton("org-a"));
    expect(Object.keys(await site.labels("hnc-sub"))).toEqual([
      "kubernetes.io/metadata.name",
      LIMITED_LABEL,
    ]);
    expect(await kube.find(refs.configuration("hnc"))).toBeUndefined();
  });

  test("it still checks the deletion of a configuration", async () => {
    const tenant = await site.grant("tenant", "hnc-a", CONFIGURATIONS);
    expect(await outcome(tenant.delete(refs.configuration("hnc-a")))).toMatch(
      /^401 .*hierarchyconfigurations.quota.paddock.dev/,
    );
  });

  test("it checks what HNC would let through: an owner, and a move off a labelled parent", async () => {
    await site.namespace("hnc-b", { labels: { [PARENT_LABEL]: "hnc" } });
    await site.grant("mover", "free", CONFIGURATIONS);
    await site.grant("mover", "hnc-a", CONFIGURATIONS);
    const mover = await site.grant("mover", "hnc-b", CONFIGURATIONS);
    const refusal = /^401 .*subtree of hnc,/;
    expect(await outcome(moveNamespace(mover, { name: "hnc-b", parent: "free" }))).toMatch(refusal);
    expect(await outcome(mover.patch(refs.configuration("hnc-a"), OWNED))).toMatch(refusal);
  });

  test("a new bundle reaches every webhook", async () => {
    await site.stop();
    await publishBundle(site.kube, "bundle", new AbortController().signal);
    const { webhooks } = await site.kube.get(VALIDATING);
    expect(webhooks.map(({ clientConfig }) => atob(clientConfig.caBundle))).toEqual(
      Array(5).fill("bundle"),
    );
  });
});

// Leasing and graph are restored from a backup, while capacity and quota go on with what they have.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { connect } from "@paddock/client";
import { connect as connectToCluster, refOf } from "@paddock/kube";
import * as testing from "@paddock/testing";
import { expect, test } from "vitest";
import { addPool, addTeam, taintsOn, until } from "../support/fleet/index.ts";

const { cleanUp, freePortBase, runPaddock, startPaddock, tempDir } = testing;
const OWNER = "paddock-leasing";
const KEY = "leases.paddock.dev/gpu";
const CONFIG = `resources:
  - {type: gpu, paddock: {pool: gpu}}
  - type: note
    max-count: 1
    paddock: {setup: {manifests: note.yaml, service-account: default/steps}}`;
const NOTE = { apiVersion: "v1", kind: "ConfigMap" };
const STEPS_BINDING = {
  apiVersion: "rbac.authorization.k8s.io/v1",
  kind: "ClusterRoleBinding",
  metadata: { name: "steps" },
  roleRef: { kind: "ClusterRole", name: "cluster-admin" },
  subjects: [{ kind: "ServiceAccount", namespace: "default", name: "steps" }],
};

test("pins, charges and set-ups that a backup lacks are kept for their holders, and then put right", async () => {
  const cluster = await testing.testCluster({ cloud: true });
  const { kubeconfigPath: kubeconfig } = cluster;
  const kube = await connectToCluster({ kubeconfig });
  cleanUp(() => kube.close());
  const [dir, leasingPort, otherPort] = [tempDir(), await freePortBase(), await freePortBase()];
  const [config, backup, dataDir] = ["leasing.yaml", "backup", "data"].map((to) => join(dir, to));
  const metadata = { name: "${paddock.name}", namespace: "default" };
  writeFileSync(join(dir, "note.yaml"), JSON.stringify({ ...NOTE, metadata }));
  writeFileSync(config, CONFIG);
  await kube.create(refOf(STEPS_BINDING), STEPS_BINDING);
  const others = `127.0.0.1:${otherPort}`;
  const env = { PADDOCK_SERVER: others, PADDOCK_LEASING_SERVER: `127.0.0.1:${leasingPort}` };
  const paddock = connect({ env, retryForMs: 90_000 });
  cleanUp(() => paddock.close());
  const { leasing, capacity, quota } = paddock;

  const serve = (...args: string[]) => startPaddock(["serve", ...args], { cwd: dir });
  const serveLeasing = () =>
    serve(
      "leasing",
      "graph",
      `--kubeconfig=${kubeconfig}`,
      `--port-base=${leasingPort}`,
      `--leasing-config=${config}`,
      `--data-dir=${dataDir}`,
      `--capacity-server=${others}`,
      `--quota-server=${others}`,
    );
  await serve(
    "capacity",
    "quota",
    "--quota-install-crds",
    `--port-base=${otherPort}`,
    `--kubeconfig=${kubeconfig}`,
  );
  const fleet = { kube, paddock };
  const [nodes] = await Promise.all([
    addPool(fleet, "gpu", 3),
    addTeam(fleet, "vision", { hard: { [KEY]: "3" } }),
  ]);
  const server = await serveLeasing();

  /** Over the plain RPC, so that nothing reclaims by itself. */
  async function acquire(type = "gpu", namespace = "vision") {
    const request = { clauses: [{ type }], namespace };
    for await (const { lease } of leasing.acquireLease(request)) if (lease.grantTime) return lease;
    throw new Error("the wait ended with no grant");
  }
  const untilHeldFor = (...leases: { id: string }[]) =>
    until(async () => {
      const ids = leases.map(({ id }) => id).toSorted();
      const charges = (await quota.listClaims({ owner: OWNER })).claims.map(({ name }) => name);
      const { claims } = await capacity.listClaims({ owner: OWNER });
      const pins = claims.flatMap(({ pin }) => pin?.holder ?? []);
      const taints = (await Promise.all(nodes.map((node) => taintsOn(fleet, node)))).flat();
      const tainted = taints.map((taint) => taint.replace("paddock.dev/lease=", ""));
      expect([charges, pins, tainted].map((each) => each.toSorted())).toEqual([ids, ids, ids]);
    });

  await until(async () =>
    expect((await leasing.getTypeStatus({ type: "gpu" })).status.total).toBe(3),
  );
  const known = await acquire();
  expect((await runPaddock(["backup", backup, "--data-dir", dataDir])).code).toBe(0);
  const [reclaimed, forgotten] = [await acquire(), await acquire()];
  const noted = await acquire("note", "");
  server.signal("SIGKILL");
  await server.exited;
  expect((await runPaddock(["restore", backup, "--data-dir", dataDir, "--replace"])).code).toBe(0);

  // Once these are back, leasing has gone through what both neighbours hold for it.
  const { claims } = await capacity.listClaims({ owner: OWNER });
  const { name } = claims.find(({ pin }) => pin?.holder === known.id);
  await capacity.releaseClaims({ owner: OWNER, names: [name] });
  await quota.releaseClaims({ owner: OWNER, names: [known.id] });
  await serveLeasing();
  await untilHeldFor(known, reclaimed, forgotten);

  await leasing.reclaimLease({ receipt: reclaimed.receipt });
  await leasing.reclaimLease({ receipt: noted.receipt });
  await leasing.finishRecovery({});
  await untilHeldFor(known, reclaimed);

  const note = { ...NOTE, namespace: "default", name: noted.resources[0].name };
  await kube.get(note);
  await leasing.releaseLease({ id: noted.id });
  await until(async () =>
    expect((await leasing.getTypeStatus({ type: "note" })).status.total).toBe(0),
  );
  await expect(kube.get(note)).rejects.toMatchObject({ status: 404 });
});

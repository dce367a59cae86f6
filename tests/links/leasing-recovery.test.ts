// Leasing is restored from a backup, while capacity and quota go on with what they have.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { connect } from "@paddock/client";
import { connect as connectToCluster } from "@paddock/kube";
import * as testing from "@paddock/testing";
import { expect, test } from "vitest";
import { addPool, addTeam, taintsOn, until } from "../support/fleet/index.ts";

const { cleanUp, freePortBase, runPaddock, startPaddock, tempDir } = testing;
const OWNER = "paddock-leasing";
const KEY = "leases.paddock.dev/gpu";

test("pins and charges that a backup lacks are kept for their holders, and then put right", async () => {
  const cluster = await testing.testCluster({ cloud: true });
  const { kubeconfigPath: kubeconfig } = cluster;
  const kube = await connectToCluster({ kubeconfig });
  cleanUp(() => kube.close());
  const [dir, leasingPort, otherPort] = [tempDir(), await freePortBase(), await freePortBase()];
  const [config, backup, dataDir] = ["leasing.yaml", "backup", "data"].map((to) => join(dir, to));
  writeFileSync(config, "resources: [{type: gpu, paddock: {pool: gpu}}]");
  const others = `127.0.0.1:${otherPort}`;
  const env = { PADDOCK_SERVER: others, PADDOCK_LEASING_SERVER: `127.0.0.1:${leasingPort}` };
  const paddock = connect({ env, retryForMs: 90_000 });
  cleanUp(() => paddock.close());
  const { leasing, capacity, quota } = paddock;

  const serve = (...args: string[]) => startPaddock(["serve", ...args], { cwd: dir });
  const serveLeasing = () =>
    serve(
      "leasing",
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
  async function acquire() {
    const request = { clauses: [{ type: "gpu" }], namespace: "vision" };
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
  await leasing.finishRecovery({});
  await untilHeldFor(known, reclaimed);
});

// FIT_SEEDS=100 tries more clusters, and FIT_FIRST_SEED says where to start.
import { setTimeout as delay } from "node:timers/promises";
import { connect, type KubeClient, refOf } from "@paddock/kube";
import { cleanUp, testCluster } from "@paddock/testing";
import { beforeAll, expect, test } from "vitest";
import { readTemplate } from "../read/template.ts";
import { node, pod, snapshotOf } from "../testing.ts";
import { fit } from "./fit.ts";
import { Dice, NAMESPACES, randomCluster, randomPod } from "./testing/random.ts";

const FIRST_SEED = Number(process.env.FIT_FIRST_SEED ?? 1);
const SEEDS = Array.from(
  { length: Number(process.env.FIT_SEEDS ?? 5) },
  (_, at) => FIRST_SEED + at,
);
const PODS_PER_SEED = 8;

/** How the scheduler words each of our reasons. */
const WORDING = {
  CORDONED: /were unschedulable/,
  TAINT: /untolerated taint/,
  NODE_SELECTOR: /node affinity\/selector/,
  NODE_AFFINITY: /node affinity\/selector/,
  HOST_PORT: /free ports/,
  TOPOLOGY_SPREAD: /spread constraints$/,
  POD_AFFINITY: /match pod affinity/,
  POD_ANTI_AFFINITY: /match pod anti-affinity/,
  EXISTING_ANTI_AFFINITY: /existing pods anti-affinity/,
};

let client: KubeClient;

beforeAll(async () => {
  const cluster = await testCluster({ scheduler: true });
  client = await connect({ kubeconfig: cluster.kubeconfigPath });
  cleanUp(() => client.close());
  for (const [name, labels] of Object.entries(NAMESPACES)) {
    await create({ apiVersion: "v1", kind: "Namespace", metadata: { name, labels } });
    const metadata = { name: "default", namespace: name };
    await create({ apiVersion: "v1", kind: "ServiceAccount", metadata });
  }
});

test.each(SEEDS)("fit is what kube-scheduler binds, with seed %i", async (seed) => {
  const dice = new Dice(seed);
  await setUp(randomCluster(dice));
  const around = [...(await list("Node")), ...(await list("Namespace"))];
  const before = snapshotOf([...around, ...(await list("Pod"))]);

  for (let round = 0; round < PODS_PER_SEED; round++) {
    const manifest = randomPod(dice, `new-${round}`);
    const { template } = readTemplate(manifest);
    const answer = fit(before, template);
    const { all, bound, refusal } = await scheduleUntilRefused(manifest, answer.fits + 1);
    const context = JSON.stringify({ round, manifest, refusal });

    if (answer.unmodelled.length === 0) expect(bound.length, context).toBe(answer.fits);
    else {
      expect(answer.unmodelled.map(({ reason }) => reason)).toEqual(["PLACEMENT_ORDER"]);
      expect(bound.length, context).toBeGreaterThan(0);
    }
    // Whichever nodes it chose, the scheduler must have stopped where we would, and for our reasons.
    const after = fit(snapshotOf([...around, ...all]), template);
    expect(after.fits, context).toBe(0);
    expect(inSchedulersWords(after.nodes, refusal), context).toEqual(countsIn(refusal));

    // The refused go first, or they would take the room of the others.
    await remove(all.filter((each) => !each.spec.nodeName));
    await remove(bound);
  }
});

async function setUp({ nodes, pods }) {
  await remove(await list("Pod"));
  await remove(await list("Node"));
  await Promise.all(nodes.map(createNode));
  await Promise.all(pods.map(createBoundPod));
  // The scheduler sees nodes in order, and pods too: once it binds this pair, it has seen the rest.
  await createNode(node("last", { pods: "1" }, { labels: { last: "yes" } }));
  const spec = { nodeSelector: { last: "yes" }, containers: [{ name: "main", image: "main" }] };
  const last = pod("last", {}, { namespace: "red", spec });
  await create(last);
  while (!(await client.get<typeof last>(refOf(last))).spec.nodeName) await delay(10);
}

async function createNode(manifest) {
  await create(manifest);
  // Admission has tainted it as not ready.
  await client.patch(refOf(manifest), { spec: { taints: manifest.spec.taints } });
}

async function createBoundPod(manifest) {
  await create(manifest);
  const { phase } = manifest.status;
  if (phase === "Succeeded") {
    await client.patch(refOf(manifest), { status: { phase } }, { subresource: "status" });
  } else if (manifest.metadata.deletionTimestamp) await client.delete(refOf(manifest));
}

async function scheduleUntilRefused(manifest, atATime) {
  const prefix = `${manifest.metadata.name}-`;
  const refusalOf = (each) => each.status.conditions?.find((c) => c.reason === "Unschedulable");
  for (let made = 0; ;) {
    const names = Array.from({ length: atATime }, () => `${prefix}${made++}`);
    await Promise.all(
      names.map((name) => create({ ...manifest, metadata: { ...manifest.metadata, name } })),
    );
    for (;;) {
      const all = await list("Pod");
      const copies = all.filter((each) => each.metadata.name.startsWith(prefix));
      const bound = copies.filter((each) => each.spec.nodeName);
      const refusals = copies.flatMap((each) =>
        each.spec.nodeName ? [] : (refusalOf(each) ?? []),
      );
      if (bound.length === made) break;
      if (bound.length + refusals.length === made)
        return { all, bound, refusal: refusals[0].message };
      await delay(20);
    }
  }
}

/** Reads "0/3 nodes are available: 1 Insufficient cpu, 2 node(s) were unschedulable. preemption…". */
function countsIn(refusal) {
  const counts = {};
  const [, listed] = /available: (.*?)\.(?: |$)/.exec(refusal)!;
  for (const [, nodes, reason] of listed.matchAll(/(\d+) ([^,]+)/g)) {
    const key = reason.replace(/ \{.*/, "");
    counts[key] = (counts[key] ?? 0) + Number(nodes);
  }
  return counts;
}

function inSchedulersWords(nodes, refusal) {
  const said = Object.keys(countsIn(refusal));
  const counts = {};
  for (const { obstacle } of nodes) {
    const phrases = [...obstacle.short.keys()].map((name) =>
      name === "pods" ? "Too many pods" : `Insufficient ${name}`,
    );
    if (phrases.length === 0) {
      const wording = WORDING[obstacle.reason] ?? /missing required label/;
      phrases.push(said.find((phrase) => wording.test(phrase)) ?? obstacle.reason);
    }
    for (const phrase of phrases) counts[phrase] = (counts[phrase] ?? 0) + 1;
  }
  return counts;
}

function create(manifest) {
  const { name, namespace, labels } = manifest.metadata;
  return client.create(refOf(manifest), { ...manifest, metadata: { name, namespace, labels } });
}

async function list(kind) {
  return (await client.list({ apiVersion: "v1", kind })).items;
}

function remove(objects) {
  return Promise.all(objects.map((each) => client.delete(refOf(each), { gracePeriodSeconds: 0 })));
}

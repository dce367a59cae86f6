import { KubeConfig, KubernetesObjectApi, makeInformer } from "@kubernetes/client-node";
import { connect } from "paddock";
import { buildPlan, keyOf, type Reader, type Requeue } from "paddock/dag";
import { TRANSFORMERS } from "./transformers.ts";
import { WEBSITE, type Website } from "./website.ts";

const RETRY_MS = 1000;

const config = new KubeConfig();
config.loadFromDefault();
const cluster = KubernetesObjectApi.makeApiClient(config);
const paddock = connect();

const reader: Reader = {
  async list({ apiVersion, kind, namespace, labels }) {
    const selector = Object.entries(labels)
      .map((label) => label.join("="))
      .join();
    const unused = [undefined, undefined, undefined, undefined] as const;
    return (await cluster.list(apiVersion, kind, namespace, ...unused, selector)).items;
  },
};

/** One pass: build the graph, and have Paddock run it. */
async function reconcile(site: Website): Promise<Requeue | undefined> {
  const plan = await buildPlan({ site, reader, owned: new Map() }, TRANSFORMERS);
  // Runs with one name never overlap, even if two copies of the operator are running.
  const name = `website-${site.metadata.uid}`;
  await plan.execute((graph) => paddock.graph.execute(graph.toRequest({ name })));
  return plan.requeue;
}

const sites = makeInformer<Website>(config, `/apis/${WEBSITE.apiVersion}/websites`, () =>
  cluster.list<Website>(WEBSITE.apiVersion, WEBSITE.kind, ""),
);
const timers = new Map<string, NodeJS.Timeout>();
const busy = new Set<string>();

function enqueue(site: Website, afterMs = 0): void {
  clearTimeout(timers.get(keyOf(site)));
  timers.set(
    keyOf(site),
    setTimeout(() => void work(site), afterMs),
  );
}

async function work(seen: Website): Promise<void> {
  const key = keyOf(seen);
  timers.delete(key);
  if (busy.has(key)) return enqueue(seen, RETRY_MS);
  const site = sites.get(seen.metadata.name, seen.metadata.namespace);
  if (!site) return;

  busy.add(key);
  let afterMs: number | undefined = RETRY_MS;
  try {
    afterMs = (await reconcile(site))?.afterMs;
    console.log(`${key}: reconciled generation ${site.metadata.generation}`);
  } catch (error) {
    console.error(`${key}: ${String(error)}`);
  }
  busy.delete(key);
  if (afterMs !== undefined && !timers.has(key)) enqueue(site, afterMs);
}

sites.on("add", enqueue);
sites.on("update", enqueue);
sites.on("error", (error) => {
  console.error(`cannot watch websites: ${String(error)}`);
  setTimeout(() => void sites.start(), RETRY_MS);
});
await sites.start();

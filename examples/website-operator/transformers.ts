import {
  isDeleting,
  isOwnerOf,
  isPaused,
  keyOf,
  type KubernetesObject,
  parallel,
  PrematureStop,
  type Reader,
  readSnapshot,
  Requeue,
  type Transformer,
} from "paddock/dag";
import {
  CONFIG_MAP,
  DEPLOYMENT,
  labelsOf,
  pageName,
  pageOf,
  serverOf,
  type Website,
} from "./website.ts";

const RESYNC_MS = 30_000;

export interface Context {
  readonly site: Website;
  readonly reader: Reader;
  /** What the site owns now, by key. */
  readonly owned: Map<string, KubernetesObject>;
}

type Step = Transformer<Context>;

const stopIfIdle: Step = ({ site }) => {
  // The garbage collector deletes what a deleted site owned.
  if (isDeleting(site) || isPaused(site)) throw new PrematureStop();
};

/** Delayed, so the steps after it still run. */
const resync: Step = () => {
  throw new Requeue(RESYNC_MS, "to undo changes that others make", { delayed: true });
};

const readOwned: Step = async ({ site, reader, owned }) => {
  const snapshot = await readSnapshot(reader, site, labelsOf(site), [CONFIG_MAP, DEPLOYMENT]);
  for (const [key, object] of snapshot) if (isOwnerOf(site, object)) owned.set(key, object);
};

const page: Step = ({ site, owned }, graph) => {
  const wanted = pageOf(site);
  if (owned.has(keyOf(wanted))) graph.noop(wanted);
  else graph.create(wanted);
};

const server: Step = ({ site, owned }, graph) => {
  const wanted = serverOf(site);
  const live = owned.get(keyOf(wanted));
  if (live) graph.update(live, { ...live, spec: wanted.spec });
  else graph.create(wanted);
  graph.dependOn(wanted, pageOf(site));
};

/** An old page goes only when the rollout has ended, and no pod needs it. */
const prune: Step = ({ site, owned }, graph) => {
  for (const object of owned.values()) {
    if (graph.find(object)) continue;
    graph.delete(object);
    graph.dependOn(object, serverOf(site));
  }
};

/** The root is written last, so by then this is true. */
const reportServing: Step = ({ site }, graph) => {
  const status = { observedGeneration: site.metadata.generation, serving: pageName(site) };
  graph.root(site, { ...site, status }, "status");
};

export const TRANSFORMERS = [
  stopIfIdle,
  resync,
  readOwned,
  parallel(page, server),
  prune,
  reportServing,
];

import { isKubeError, refOf } from "@paddock/kube";
import { anchorStep } from "../domain/hierarchy/anchors.ts";
import { subnamespaceMarks } from "../domain/hierarchy/marks.ts";
import { ANCHOR, ANCHOR_FINALIZER, NAMESPACE } from "../domain/hierarchy/names.ts";
import type { Anchor, AnchorState, Namespace } from "../domain/hierarchy/objects.ts";
import { isTerminating } from "../domain/hierarchy/rules.ts";
import { ANCHOR_CRD } from "../hierarchy/crds.ts";
import { isLimited } from "../hierarchy/limited.ts";
import { splitKey } from "../hierarchy/view.ts";
import { isRace, type OwnWrite, Reconciler, type Workshop } from "./reconciler.ts";

/** Makes each anchor's namespace, and deletes it with the anchor. */
export function reconcileAnchors(shop: Workshop): Promise<void> {
  const { view, signal } = shop;
  const { forest } = view;
  // Keyed by the namespace to make, since anchors in two parents can want the same one.
  const reconciler: Reconciler = new Reconciler(shop, {
    what: "a subnamespace or its anchor",
    concurrency: 16,
    async work(name) {
      for (const holder of forest.holdersOf(name)) {
        const anchor = forest.anchor(holder, name);
        const step = anchorStep(forest, holder, name);
        if (!anchor || step.kind === "wait") continue;
        return reconciler.write(
          name,
          (options) => {
            if (step.kind === "create-namespace")
              return createNamespace(shop, anchor, holder, options);
            if (step.kind === "delete-namespace") return deleteNamespace(shop, anchor, options);
            return record(shop, anchor, step, options);
          },
          { urgent: step.kind === "create-namespace" },
        );
      }
    },
  });
  const wanted = (name: string) => forest.holdersOf(name).size > 0;
  view.during(signal, "affected", (name) => wanted(name) && reconciler.add(name));
  view.during(signal, "anchor", (key) => reconciler.seen(splitKey(key).name));
  view.during(signal, "namespace", (name) => {
    if (wanted(name)) reconciler.seen(name);
    for (const child of forest.anchorsIn(name)) reconciler.add(child);
  });
  for (const key of forest.anchorKeys()) reconciler.add(splitKey(key).name);
  return reconciler.run();
}

async function createNamespace(shop: Workshop, anchor: Anchor, parent: string, options: OwnWrite) {
  const { cluster, view, store } = shop;
  const { name } = anchor.metadata;
  const limited = await store.read((ledger) => isLimited(view, ledger, parent));
  const metadata = { name, ...subnamespaceMarks(view.forest, { parent, name, limited }) };
  let made: Namespace;
  try {
    made = await cluster.create<Namespace>(NAMESPACE, { ...NAMESPACE, metadata }, options);
  } catch (error) {
    if (!isRace(error) && anchor.status?.status !== "Missing") {
      await record(shop, anchor, { state: "Missing", finalized: true }, options);
    }
    throw error;
  }
  // The finalizer comes with the status, in one write. An anchor that went before it could be
  // held must still take its namespace along.
  await record(shop, anchor, { state: "Ok", finalized: true }, options).catch(
    async (error: unknown) => {
      if (!isKubeError(error, "NotFound")) throw error;
      await cluster.delete({ ...NAMESPACE, name }, { ...options, uid: made.metadata.uid });
    },
  );
}

async function deleteNamespace(shop: Workshop, anchor: Anchor, options: OwnWrite): Promise<void> {
  const { cluster, view } = shop;
  const { name } = anchor.metadata;
  const uid = view.forest.namespace(name)?.metadata.uid;
  // Removing the CRD deletes every anchor, which must not delete every subnamespace.
  const crd = await cluster.find(refOf(ANCHOR_CRD), { ...options, metadataOnly: true });
  if (!crd || isTerminating(crd))
    return record(shop, anchor, { state: "Ok", finalized: false }, options);
  await cluster.delete({ ...NAMESPACE, name }, { ...options, uid });
}

async function record(
  { cluster }: Workshop,
  { metadata }: Anchor,
  { state, finalized }: { state: AnchorState; finalized: boolean },
  options: OwnWrite,
): Promise<void> {
  const others = (metadata.finalizers ?? []).filter((each) => each !== ANCHOR_FINALIZER);
  const finalizers = finalized ? [...others, ANCHOR_FINALIZER] : others;
  const patch = {
    metadata: { resourceVersion: metadata.resourceVersion, finalizers },
    status: { status: state },
  };
  await cluster.patch(refOf({ ...ANCHOR, metadata }), patch, options);
}

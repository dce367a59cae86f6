import type { V1PersistentVolume, V1PersistentVolumeClaim } from "@kubernetes/client-node";
import { isKubeError, refOf, type KubeClient, type Typed } from "@paddock/kube";
import { controller, type Context, type Controller } from "./controller.ts";

type Claim = Typed<V1PersistentVolumeClaim>;
type Volume = Typed<V1PersistentVolume>;

const CLAIM = { apiVersion: "v1", kind: "PersistentVolumeClaim" };
const VOLUME = { apiVersion: "v1", kind: "PersistentVolume" };
const STORAGE_CLASS = { apiVersion: "storage.k8s.io/v1", kind: "StorageClass" };
const DRIVER = "simulated.paddock.dev";

/** Gives a cluster with no storage class a default one, as a cloud would. */
export async function ensureStorageClass(client: KubeClient, signal?: AbortSignal): Promise<void> {
  if ((await client.list(STORAGE_CLASS, { signal })).items.length > 0) return;
  const annotations = { "storageclass.kubernetes.io/is-default-class": "true" };
  const metadata = { name: "standard", annotations };
  await client.create(
    STORAGE_CLASS,
    { ...STORAGE_CLASS, metadata, provisioner: DRIVER },
    { signal },
  );
}

/** A provisioner of volumes that hold nothing: without one, most StatefulSets would never start. */
export function volumes(context: Context): [Controller<Claim>, Controller<Volume>] {
  const { client } = context;
  const claims = controller<Claim>(context, CLAIM, {
    async reconcile(claim, options) {
      const provisioner = claim.metadata.annotations?.["volume.kubernetes.io/storage-provisioner"];
      if (provisioner !== DRIVER || claim.spec?.volumeName) return;
      try {
        await client.create(VOLUME, volumeFor(claim), options);
      } catch (error) {
        if (!isKubeError(error, "AlreadyExists")) throw error;
      }
    },
  });
  const released = controller<Volume>(context, VOLUME, {
    async reconcile(volume, { signal }) {
      const { metadata, spec, status } = volume;
      const disposable =
        spec?.csi?.driver === DRIVER && spec.persistentVolumeReclaimPolicy === "Delete";
      if (!disposable || status?.phase !== "Released" || metadata.deletionTimestamp) return;
      await client.delete(refOf(volume), { signal, uid: metadata.uid });
    },
  });
  return [claims, released];
}

function volumeFor(claim: Claim): object {
  const { accessModes, resources, storageClassName, volumeMode } = claim.spec ?? {};
  const { uid } = claim.metadata;
  return {
    ...VOLUME,
    metadata: { name: `pvc-${uid}`, annotations: { "pv.kubernetes.io/provisioned-by": DRIVER } },
    spec: {
      accessModes,
      storageClassName,
      volumeMode,
      capacity: { storage: resources?.requests?.storage },
      claimRef: { ...refOf(claim), uid },
      csi: { driver: DRIVER, volumeHandle: uid },
      persistentVolumeReclaimPolicy: "Delete",
    },
  };
}

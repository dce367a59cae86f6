import { isKubeError, type KubeClient, type WriteOptions } from "@paddock/kube";
import {
  ANCHOR,
  CONFIGURATION,
  CONFIGURATION_NAME,
  HRQ,
  NAMESPACE,
  SUBNAMESPACE_ANNOTATION,
} from "../domain/hierarchy/names.ts";
import type { Hrq, QuotaSpec } from "../domain/hierarchy/objects.ts";
import { AUDIT_ANNOTATION } from "../domain/rows.ts";

// What the RPCs write. Each takes a client that acts as the caller, so that RBAC and the webhooks
// judge it as they would kubectl; each can be repeated; and each fails with a KubeError.

export interface QuotaChange extends Omit<QuotaSpec, "hard"> {
  readonly namespace: string;
  readonly name: string;
  /** Resources that are not named keep their limits, and null removes one. */
  readonly hard: Readonly<Record<string, string | null>>;
  /** Left as it is if undefined. */
  readonly audit?: boolean | undefined;
}

export async function setQuota(
  caller: KubeClient,
  { namespace, name, audit, ...spec }: QuotaChange,
  options: WriteOptions = {},
): Promise<{ quota: Hrq; warnings: string[] }> {
  const warnings = new Set<string>();
  const onWarning = (warning: string): void => void warnings.add(warning);
  const hard = Object.fromEntries(Object.entries(spec.hard).filter(([, limit]) => limit !== null));
  const annotations =
    audit === undefined ? undefined : { [AUDIT_ANNOTATION]: audit ? "true" : null };
  const bodies = {
    changed: { metadata: { annotations }, spec },
    fresh: { metadata: { annotations: audit ? annotations : undefined }, spec: { ...spec, hard } },
  };
  const ref = { ...HRQ, namespace, name };
  const quota = await patchOrCreate<Hrq>(caller, ref, bodies, { ...options, onWarning });
  return { quota, warnings: [...warnings] };
}

/** Resolves to whether there was such a quota. */
export async function deleteQuota(
  caller: KubeClient,
  { namespace, name }: { namespace: string; name: string },
  options: WriteOptions = {},
): Promise<boolean> {
  try {
    await caller.delete({ ...HRQ, namespace, name }, options);
    return true;
  } catch (error) {
    if (isKubeError(error, "NotFound")) return false;
    throw error;
  }
}

/** Writes the anchor. The namespace follows a moment later. */
export async function createSubnamespace(
  caller: KubeClient,
  { name, parent }: { name: string; parent: string },
  options: WriteOptions = {},
): Promise<void> {
  const metadata = { namespace: parent, name };
  try {
    await caller.create({ ...ANCHOR, ...metadata }, { ...ANCHOR, metadata }, options);
  } catch (error) {
    if (!isKubeError(error, "AlreadyExists")) throw error;
    // The anchor may be one that lost its name to another namespace.
    const taken = await caller.find({ ...NAMESPACE, name }, options).catch(() => undefined);
    if (taken && taken.metadata.annotations?.[SUBNAMESPACE_ANNOTATION] !== parent) throw error;
  }
}

/** With no parent, the namespace becomes a root, unless its parent label names one. */
export async function moveNamespace(
  caller: KubeClient,
  { name, parent }: { name: string; parent: string | undefined },
  options: WriteOptions = {},
): Promise<void> {
  const ref = { ...CONFIGURATION, namespace: name, name: CONFIGURATION_NAME };
  const bodies = { changed: { spec: { parent: parent ?? null } }, fresh: { spec: { parent } } };
  await patchOrCreate(caller, ref, bodies, options);
}

async function patchOrCreate<T>(
  client: KubeClient,
  ref: { apiVersion: string; kind: string; namespace: string; name: string },
  { changed, fresh }: { changed: object; fresh: { metadata?: object; spec: object } },
  options: WriteOptions,
): Promise<T> {
  const { apiVersion, kind, namespace, name } = ref;
  const metadata = { ...fresh.metadata, namespace, name };
  const patch = () => client.patch<T>(ref, changed, options);
  try {
    return await patch();
  } catch (error) {
    if (!isKubeError(error, "NotFound")) throw error;
  }
  try {
    return await client.create<T>(ref, { apiVersion, kind, metadata, spec: fresh.spec }, options);
  } catch (error) {
    if (!isKubeError(error, "AlreadyExists")) throw error;
    return patch();
  }
}

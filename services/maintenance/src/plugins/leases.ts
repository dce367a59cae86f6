import { isKubeError, type KubeClient } from "@paddock/kube";
import { microTime, type ObjectMeta, type ObjectRef } from "@paddock/kube/objects";

export interface Lease {
  readonly metadata: ObjectMeta;
  readonly spec?: {
    readonly holderIdentity?: string;
    readonly renewTime?: string;
    readonly leaseDurationSeconds?: number;
    readonly leaseTransitions?: number;
  };
}

export function takenUntilMs(lease: Lease | undefined): number {
  const { renewTime, leaseDurationSeconds = 0 } = lease?.spec ?? {};
  return renewTime ? Date.parse(renewTime) + leaseDurationSeconds * 1000 : -Infinity;
}

export interface Tenure {
  readonly holder: string;
  readonly fromMs: number;
  readonly durationMs: number;
}

/** Writes a Lease if it is still as it was `seen`, or still absent. Undefined if it is not. */
export async function writeLease(
  kube: KubeClient,
  ref: ObjectRef,
  seen: Lease | undefined,
  { holder, fromMs, durationMs }: Tenure,
  options: { readonly signal: AbortSignal; readonly dryRun?: boolean },
): Promise<Lease | undefined> {
  const spec = {
    holderIdentity: holder,
    acquireTime: microTime(fromMs),
    renewTime: microTime(fromMs),
    leaseDurationSeconds: Math.min(Math.ceil(durationMs / 1000), 2 ** 31 - 1),
    leaseTransitions: (seen?.spec?.leaseTransitions ?? -1) + 1,
  };
  const { apiVersion, kind, namespace, name } = ref;
  try {
    return seen
      ? await kube.patch<Lease>(
          ref,
          { metadata: { resourceVersion: seen.metadata.resourceVersion }, spec },
          options,
        )
      : await kube.create<Lease>(
          ref,
          { apiVersion, kind, metadata: { namespace, name }, spec },
          options,
        );
  } catch (error) {
    if (isKubeError(error, "Conflict") || isKubeError(error, "AlreadyExists")) return undefined;
    throw error;
  }
}

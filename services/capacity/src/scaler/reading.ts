import { type CallOptions, isKubeError, type KubeError } from "@paddock/kube";
import type { Backends } from "../backends.ts";
import { readSize, type SizeReading } from "../cluster/sizes.ts";
import { basisOf, recordReading } from "../domain/sizes.ts";
import { targetRef } from "../domain/targets.ts";

/** Reads a pool's target into the store. Undefined if it has none. Any replica may do this. */
export async function recordTarget(
  { client, store }: Backends,
  pool: string,
  options: CallOptions,
): Promise<SizeReading | KubeError | undefined> {
  const { target, basis } = await store.read((registry) => ({
    target: registry.poolStates.get(pool)?.target,
    basis: basisOf(registry, pool),
  }));
  if (!target) return undefined;
  const found = await readSize(client, target, options).catch((error: unknown) => {
    if (isKubeError(error)) return error;
    throw error;
  });
  const reading = isKubeError(found)
    ? { problem: `cannot read the size of ${targetRef(target)}: ${found.message}` }
    : found;
  await store.maintain((tx) => recordReading(tx, pool, basis, reading));
  return found;
}

import type { ScaleTarget } from "@paddock/capacity-model";
import { type CallOptions, type KubeClient, KubeError, type WriteOptions } from "@paddock/kube";
import { dig } from "@paddock/kube/json";
import { kindOf } from "../domain/targets.ts";

export interface SizeReading {
  readonly size: number;
  readonly resourceVersion: string | undefined;
}

/** A consistent read. */
export async function readSize(
  client: KubeClient,
  target: ScaleTarget,
  options: CallOptions,
): Promise<SizeReading> {
  const { subresource, field } = placeOf(target);
  const object = await client.get(target, { ...options, subresource });
  // Both kinds leave a zero out.
  const size = dig(object, "spec", field) ?? 0;
  if (typeof size !== "number" || !Number.isSafeInteger(size) || size < 0) {
    throw new KubeError("Invalid", `spec.${field} is not a count`);
  }
  return { size, resourceVersion: object.metadata.resourceVersion };
}

/** Fails with `Conflict` if the target has changed at all since the reading. */
export async function writeSize(
  client: KubeClient,
  target: ScaleTarget,
  size: number,
  { resourceVersion }: SizeReading,
  options: WriteOptions,
): Promise<void> {
  const { subresource, field } = placeOf(target);
  const requestedAt = subresource ? undefined : Math.floor(client.clock.now() / 1000);
  const patch = { metadata: { resourceVersion }, spec: { [field]: size, requestedAt } };
  await client.patch(target, patch, { ...options, subresource });
}

function placeOf(target: ScaleTarget): { subresource?: string; field: string } {
  return kindOf(target) === "titus"
    ? { field: "resourceCount" }
    : { subresource: "scale", field: "replicas" };
}

import {
  clusterUnavailable,
  groupOf,
  isKubeError,
  type KubeClient,
  type ObjectType,
} from "@paddock/kube";
import type { Scopes } from "../domain/objects.ts";

/** Asks the cluster only if one of the types is new to this process. */
export async function scopesOf(
  { discovery }: KubeClient,
  types: readonly ObjectType[],
  signal: AbortSignal,
): Promise<Scopes> {
  const scopes: Scopes = ({ apiVersion, kind }) =>
    discovery.cached({ group: groupOf(apiVersion), kind })?.namespaced;
  try {
    if (types.some((type) => scopes(type) === undefined)) await discovery.refresh(signal);
  } catch (error) {
    throw isKubeError(error) ? clusterUnavailable(error.message) : error;
  }
  return scopes;
}

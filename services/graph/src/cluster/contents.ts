import { isKubeError, type KubeObject } from "@paddock/kube";
import { idOf, kindOf, NAMESPACE } from "../domain/ref.ts";
import { type Found, isClaimed } from "../domain/sparing.ts";
import type { PruneStep } from "../domain/step.ts";
import type { Session } from "./session.ts";

/** Looks for what deleting a namespace or a definition would take along. */
export async function withContents(
  { client, call: { signal } }: Session,
  { ref, facts: { defines } }: PruneStep,
  { metadata }: KubeObject,
): Promise<Found> {
  const namespace = kindOf(ref) === NAMESPACE ? ref.name : undefined;
  if (metadata.deletionTimestamp || !(namespace ?? defines)) return { metadata };
  const { discovery } = client;
  await discovery.refresh(signal);
  const types = discovery.resources.filter(
    (type) =>
      (namespace ? type.namespaced : kindOf(type) === defines) &&
      type.verbs.includes("list") &&
      type.verbs.includes("delete") &&
      discovery.cached({ group: type.group, kind: type.kind }) === type,
  );
  const claimed: string[][] = [];
  for (const { apiVersion, kind } of types) {
    const trim = (object: KubeObject): string[] => {
      const { name, namespace: home = "" } = object.metadata;
      const id = idOf({ apiVersion, kind, namespace: home, name });
      return isClaimed(object, namespace ? "namespace" : "definition") ? [id] : [];
    };
    try {
      const options = { signal, namespace, metadataOnly: true, trim };
      claimed.push((await client.list({ apiVersion, kind }, options)).items.flat());
    } catch (error) {
      // Few callers may list every kind, and a kind may go while it is being asked for.
      const unseen = ["Forbidden", "NotServed", "NotFound"].some((why) => isKubeError(error, why));
      if (!unseen) throw error;
    }
  }
  return { metadata, claimed: claimed.flat() };
}

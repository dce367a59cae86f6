import { connect, Informer, type KubeObject, type ObjectType } from "@paddock/kube";
import type { Cluster } from "@paddock/sandbox";
import type { Stage } from "./stage.ts";

/** Follows one kind, so that waiting for a contender puts no lists on the API server. */
export async function watchAll(
  stage: Stage,
  { kubeconfigPath: kubeconfig }: Cluster,
  type: ObjectType,
  options: { metadataOnly: boolean; onChange?: () => void },
): Promise<Informer<KubeObject>> {
  const client = await connect({ kubeconfig });
  const informer = new Informer(client, type, options);
  const stop = new AbortController();
  const running = informer.run(stop.signal);
  stage.defer(async () => {
    stop.abort();
    await running;
    client.close();
  });
  await informer.untilSynced();
  return informer;
}

export function countWhere(
  informer: Informer<KubeObject>,
  holds: (object: KubeObject) => unknown,
): number {
  let count = 0;
  for (const object of informer.values()) if (holds(object)) count++;
  return count;
}

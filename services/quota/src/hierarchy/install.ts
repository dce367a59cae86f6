import { conditionOf, isKubeError, type KubeClient, refOf } from "@paddock/kube";
import { sleep } from "@paddock/runtime";
import { FIELD_MANAGER } from "../domain/hierarchy/names.ts";
import type { Rules } from "../domain/hierarchy/rules.ts";
import { CRDS, QUOTA_CRD, ROLES } from "./crds.ts";

const POLL_MS = 50;

/** Resolves once the kinds are served. Beside HNC it adds only a missing quota CRD. */
export async function installCrds(
  cluster: KubeClient,
  { besideHnc }: Rules,
  signal: AbortSignal,
): Promise<void> {
  const options = { signal, fieldManager: FIELD_MANAGER, force: true };
  if (besideHnc) {
    await cluster.create(refOf(QUOTA_CRD), QUOTA_CRD, { signal }).catch((error: unknown) => {
      if (!isKubeError(error, "AlreadyExists")) throw error;
    });
  } else {
    await Promise.all([...CRDS, ...ROLES].map((each) => cluster.apply(refOf(each), each, options)));
  }
  for (const crd of besideHnc ? [QUOTA_CRD] : CRDS) {
    while (
      conditionOf(await cluster.get(refOf(crd), { signal }), "Established")?.status !== "True"
    ) {
      await sleep(cluster.clock, POLL_MS, signal);
    }
  }
}

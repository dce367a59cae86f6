import { isKubeError, type KubeClient } from "@paddock/kube";
import { listAt, textAt } from "@paddock/kube/json";
import { OperatorError, type Runtime } from "@paddock/runtime";
import { HNC_GROUP } from "../domain/hierarchy/names.ts";
import type { Rules } from "../domain/hierarchy/rules.ts";
import { VALIDATING } from "../webhook/configurations.ts";

export const HNC_WEBHOOKS = { ...VALIDATING, name: "hnc-validating-webhook-configuration" };

/** Throws if HNC is there and we were not told, since the two would undo each other's writes. */
export async function checkForHnc(
  cluster: KubeClient,
  { besideHnc }: Rules,
  log: Runtime["log"],
  signal: AbortSignal,
): Promise<void> {
  const found = await cluster.find(HNC_WEBHOOKS, { signal }).catch((error: unknown) => {
    if (!isKubeError(error, "Forbidden")) throw error;
  });
  if (!found) return;
  const { name } = HNC_WEBHOOKS;
  if (!besideHnc) {
    throw new OperatorError(
      `HNC is installed: pass --quota-beside-hnc, or remove HNC and its ${name}`,
    );
  }
  const names = listAt(found, "webhooks").map((webhook) => textAt(webhook, "name"));
  for (const ours of [`hrq.${HNC_GROUP}`, `resourcesquotasstatus.${HNC_GROUP}`]) {
    if (names.includes(ours))
      log.warn(`remove ${ours} from ${name}, and run HNC without --enable-hrq`);
  }
}

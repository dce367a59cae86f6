import { isKubeError, type KubeClient, type ObjectMeta, refOf } from "@paddock/kube";
import { FIELD_MANAGER } from "../domain/hierarchy/names.ts";
import type { Rules } from "../domain/hierarchy/rules.ts";
import { isNotFreeChild } from "./conditions.ts";
import {
  encodeBundle,
  MUTATING,
  namespaceWebhookName,
  type Registration,
  VALIDATING,
  webhookConfigurations,
} from "./configurations.ts";

interface WebhookConfiguration {
  readonly metadata: ObjectMeta;
  readonly webhooks?: readonly {
    readonly name: string;
    readonly clientConfig: { readonly caBundle?: string };
    readonly matchConditions?: readonly { name: string; expression: string }[];
  }[];
}

const FREE_CHILD_CONDITION = "not-a-free-child";

export async function register(
  cluster: KubeClient,
  registration: Registration,
  signal: AbortSignal,
): Promise<void> {
  const options = { signal, force: true, fieldManager: FIELD_MANAGER };
  for (const configuration of webhookConfigurations(registration)) {
    await cluster.apply(refOf(configuration), configuration, options);
  }
}

/** Keeps the configurations trusting us. One that an operator has deleted stays deleted. */
export async function publishBundle(
  cluster: KubeClient,
  pem: string,
  signal: AbortSignal,
): Promise<void> {
  const caBundle = encodeBundle(pem);
  for (const ref of [VALIDATING, MUTATING]) {
    const found = await cluster.find<WebhookConfiguration>(ref, { signal });
    const stale = found?.webhooks?.filter(({ clientConfig }) => clientConfig.caBundle !== caBundle);
    if (!found || !stale?.length) continue;
    const patch = {
      metadata: { resourceVersion: found.metadata.resourceVersion },
      webhooks: stale.map(({ name }) => ({ name, clientConfig: { caBundle } })),
    };
    await cluster.patch(ref, patch, { signal, type: "strategic", fieldManager: FIELD_MANAGER });
  }
}

/**
 * Has the API server itself admit new children of these parents, so that it can while we are down.
 * Resolves to whether the webhook is registered.
 */
export async function publishFreeParents(
  cluster: KubeClient,
  { rules, parents }: { rules: Rules; parents: readonly string[] },
  signal: AbortSignal,
): Promise<boolean> {
  const found = await cluster
    .find<WebhookConfiguration>(VALIDATING, { signal })
    .catch((error: unknown) => {
      // An operator who registers the webhooks and brings the certificate need not grant this.
      if (!isKubeError(error, "Forbidden")) throw error;
    });
  const name = namespaceWebhookName(rules);
  const webhook = found?.webhooks?.find((each) => each.name === name);
  if (!found || !webhook) return false;
  const expression = isNotFreeChild(rules, parents);
  const stored = webhook.matchConditions?.find((each) => each.name === FREE_CHILD_CONDITION);
  if ((stored?.expression ?? "true") === expression) return true;
  const patch = {
    metadata: { resourceVersion: found.metadata.resourceVersion },
    webhooks: [{ name, matchConditions: [{ name: FREE_CHILD_CONDITION, expression }] }],
  };
  const options = { signal, type: "strategic", fieldManager: FIELD_MANAGER } as const;
  await cluster.patch(VALIDATING, patch, options);
  return true;
}

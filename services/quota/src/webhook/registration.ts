import { type KubeClient, type ObjectMeta, refOf } from "@paddock/kube";
import { FIELD_MANAGER } from "../domain/hierarchy/names.ts";
import {
  encodeBundle,
  MUTATING,
  type Registration,
  VALIDATING,
  webhookConfigurations,
} from "./configurations.ts";

interface WebhookConfiguration {
  readonly metadata: ObjectMeta;
  readonly webhooks?: readonly { name: string; clientConfig: { caBundle?: string } }[];
}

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

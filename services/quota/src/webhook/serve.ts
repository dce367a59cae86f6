import type { KeyPair } from "@paddock/certificates";
import type { KubeClient } from "@paddock/kube";
import { backoffMs, messageOf, type Runtime, sleep, UsageError } from "@paddock/runtime";

import { PORT_OFFSETS } from "@paddock/runtime/ports";
import type { Access } from "../hierarchy/access.ts";
import type { ClusterView } from "../hierarchy/view.ts";
import type { QuotaSettings } from "../settings.ts";
import type { Address } from "./configurations.ts";
import { type CredentialSource, readCredentials, selfMade } from "./credentials.ts";
import { publishBundle, register } from "./registration.ts";
import { type Route, webhookListener } from "./server.ts";

const REFRESH_MS = 10_000;

interface Parts {
  readonly cluster: KubeClient;
  readonly view: ClusterView;
  readonly access: Access;
  readonly routes: readonly Route[];
}

/** Listens, keeps the certificate fresh, and keeps the API server trusting it. */
export async function serveWebhooks(
  runtime: Runtime,
  settings: QuotaSettings,
  { cluster, view, access, routes }: Parts,
): Promise<void> {
  const { rules } = view.forest;
  const { quotaTlsDir: dir, quotaRegisterWebhooks: registers, quotaAudit: auditOnly } = settings;
  const address = addressOf(settings, runtime.settings.portBase + PORT_OFFSETS.webhook);
  // Bad files stop the start. Later they only leave the last good pair in use.
  if (dir) await readCredentials(dir);
  const source: CredentialSource = dir
    ? () => readCredentials(dir)
    : selfMade(cluster, settings.quotaNamespace, address);
  const present = runtime.listenTls(
    "webhook",
    PORT_OFFSETS.webhook,
    webhookListener(runtime, routes),
  );

  let presented: KeyPair | undefined;
  let problem: string | undefined = "no certificate yet";
  const refresh = async (signal: AbortSignal): Promise<void> => {
    const { serving, caBundle } = await source(signal);
    if (serving.cert !== presented?.cert) present(serving);
    presented = serving;
    if (registers && problem) {
      const username = await access.ownName(signal);
      await register(cluster, { rules, address, caBundle, username, auditOnly }, signal);
    } else if (caBundle && (registers || !dir)) {
      await publishBundle(cluster, caBundle, signal);
    }
    problem = undefined;
  };

  runtime.readyWhen(() => (view.synced && problem ? `webhooks: ${problem}` : undefined));
  runtime.run("certificates", async (signal) => {
    // Nothing is written to a cluster that has not been set up for this service.
    await view.untilSynced(signal);
    let failures = 0;
    while (!signal.aborted) {
      try {
        await refresh(signal);
        failures = 0;
      } catch (error) {
        if (signal.aborted) return;
        failures += 1;
        problem &&= messageOf(error);
        runtime.log.warn(`cannot refresh the webhooks' certificate: ${messageOf(error)}`);
      }
      const pauseMs = failures > 0 ? backoffMs(failures, 200, REFRESH_MS) : REFRESH_MS;
      await sleep(cluster.clock, pauseMs, signal);
    }
  });
}

function addressOf(settings: QuotaSettings, port: number): Address {
  const { quotaWebhookUrl: url, quotaWebhookService: name, quotaNamespace: namespace } = settings;
  if (url && name)
    throw new UsageError("give --quota-webhook-url or --quota-webhook-service, not both");
  return name ? { service: { namespace, name } } : { url: url ?? `https://127.0.0.1:${port}` };
}

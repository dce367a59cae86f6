import { QuotaServiceDefinition } from "@paddock/api/quota";
import type { TestCluster } from "@paddock/testing";
import {
  grpcClient,
  type InProcessOptions,
  startInProcess,
  untilReady,
} from "@paddock/testing/services";
import { quota } from "../service.ts";

export interface QuotaOptions extends InProcessOptions {
  /** False to return at once, without waiting for `/readyz`. */
  readonly ready?: boolean;
}

/** The service, in this process, until the test ends. It installs its CRDs and its webhooks. */
export async function startQuota(
  { kubeconfigPath: kubeconfig }: Pick<TestCluster, "kubeconfigPath">,
  { flags, ready = true, ...rest }: QuotaOptions = {},
) {
  const running = await startInProcess([quota], {
    ...rest,
    flags: { kubeconfig, quotaInstallCrds: true, quotaRegisterWebhooks: true, ...flags },
  });
  if (ready) await untilReady(running.portBase);
  return { ...running, rpc: quotaClient(running.portBase) };
}

export function quotaClient(port: number) {
  return grpcClient(QuotaServiceDefinition, `127.0.0.1:${port}`);
}

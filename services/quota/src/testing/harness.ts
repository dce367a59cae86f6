import { openAuthority } from "@paddock/access";
import { QuotaServiceDefinition } from "@paddock/api/quota";
import { startServices } from "@paddock/runtime";
import { cleanUp, eventually, freePortBase, tempDir, type TestCluster } from "@paddock/testing";
import { createChannel, createClientFactory } from "nice-grpc";
import { errorDetailsClientMiddleware, RichClientError } from "nice-grpc-error-details";
import { quota } from "../service.ts";

type Start = Parameters<typeof startServices>[1];

export interface ServeOptions extends Pick<Start, "clock"> {
  /** Pass an earlier service's `flags` to start it again. */
  readonly flags?: Start["flags"];
  /** False to return at once, without waiting for `/readyz`. */
  readonly ready?: boolean;
}

/** The service, in this process, until the test ends. It installs its CRDs and its webhooks. */
export async function serveQuota(
  cluster: Pick<TestCluster, "kubeconfigPath">,
  { flags: given, ready = true, ...rest }: ServeOptions = {},
) {
  const logs: string[] = [];
  const portBase = Number(given?.portBase ?? (await freePortBase()));
  const flags = {
    kubeconfig: cluster.kubeconfigPath,
    dataDir: given?.dataDir ?? tempDir(),
    logLevel: "debug",
    quotaInstallCrds: true,
    quotaRegisterWebhooks: true,
    ...given,
    portBase: `${portBase}`,
  };
  const logDestination = { write: (line: string) => logs.push(line) };
  const running = await startServices([quota], {
    env: {},
    ...rest,
    logDestination,
    flags,
    openAuthority,
  });
  const stop = () => running.stop();
  cleanUp(stop);
  if (ready) await untilReady(portBase);
  const metrics = async () => (await fetch(`http://127.0.0.1:${portBase + 2}/metrics`)).text();
  return { rpc: quotaClient(portBase), portBase, flags, logs, metrics, stop };
}

export async function untilReady(portBase: number): Promise<void> {
  const isReady = async () => {
    const reply = await fetch(`http://127.0.0.1:${portBase + 2}/readyz`);
    const text = await reply.text();
    if (!reply.ok) throw new Error(`not ready: ${text}`);
  };
  await eventually(isReady, { timeoutMs: 90_000 });
}

export function quotaClient(port: number) {
  const channel = createChannel(`127.0.0.1:${port}`, undefined, { "grpc.enable_http_proxy": 0 });
  cleanUp(() => channel.close());
  return createClientFactory()
    .use(errorDetailsClientMiddleware)
    .create(QuotaServiceDefinition, channel);
}

/** The reason and message with which a call is refused. */
export async function refusal(call: Promise<unknown>) {
  const error = await call.catch((thrown: unknown) => thrown);
  if (!(error instanceof RichClientError)) throw new Error(`not refused: ${JSON.stringify(error)}`);
  const [info] = error.extra;
  return { reason: info && "reason" in info && info.reason, message: error.details };
}

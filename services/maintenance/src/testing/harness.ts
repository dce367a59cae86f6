// The service in this process, on a real API server.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { openAuthority } from "@paddock/access";
import { MaintenanceServiceDefinition } from "@paddock/api/maintenance";
import { type Clock, startServices } from "@paddock/runtime";
import { PORT_OFFSETS } from "@paddock/runtime/ports";
import { cleanUp, eventually, freePortBase, tempDir, type TestCluster } from "@paddock/testing";
import { createChannel, createClientFactory } from "nice-grpc";
import { errorDetailsClientMiddleware } from "nice-grpc-error-details";
import { maintenance } from "../index.ts";

export interface HarnessOptions {
  /** The text of a config file. */
  readonly config?: string;
  readonly clock?: Clock;
  readonly dataDir?: string;
  readonly databaseUrl?: string;
  readonly flags?: Readonly<Record<string, string>>;
}

/** Resolves once the service is ready. It runs until `stop`, or the end of the test. */
export async function startMaintenance(
  cluster: Pick<TestCluster, "kubeconfigPath">,
  { config, clock, databaseUrl, dataDir = tempDir(), flags }: HarnessOptions = {},
) {
  const logs: string[] = [];
  const portBase = await freePortBase();
  const configPath = join(tempDir(), "maintenance.yaml");
  if (config !== undefined) writeFileSync(configPath, config);
  const running = await startServices([maintenance], {
    env: {},
    openAuthority,
    ...(clock && { clock }),
    logDestination: { write: (line) => logs.push(line) },
    flags: {
      portBase: `${portBase}`,
      kubeconfig: cluster.kubeconfigPath,
      logLevel: "debug",
      ...(databaseUrl ? { databaseUrl } : { dataDir }),
      ...(config !== undefined && { maintenanceConfig: configPath }),
      ...flags,
    },
  });
  const stop = () => running.stop();
  cleanUp(stop);

  const { grpc: address, admin } = running.addresses;
  const channel = createChannel(address, undefined, { "grpc.enable_http_proxy": 0 });
  cleanUp(() => channel.close());
  const client = createClientFactory()
    .use(errorDetailsClientMiddleware)
    .create(MaintenanceServiceDefinition, channel);
  await eventually(async () => {
    const reply = await fetch(`${admin}/readyz`);
    if (!reply.ok) throw new Error(await reply.text());
  });
  const info = `http://127.0.0.1:${portBase + PORT_OFFSETS.status}`;
  return { client, address, admin, info, configPath, dataDir, logs, stop };
}

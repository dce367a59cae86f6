import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { MaintenanceServiceDefinition } from "@paddock/api/maintenance";
import { PORT_OFFSETS } from "@paddock/runtime/ports";
import { tempDir, type TestCluster } from "@paddock/testing";
import {
  grpcClient,
  type InProcessOptions,
  startInProcess,
  untilReady,
} from "@paddock/testing/services";
import { maintenance } from "../service.ts";

export interface MaintenanceOptions extends InProcessOptions {
  /** The text of a config file. */
  readonly config?: string;
  readonly dataDir?: string;
  readonly databaseUrl?: string;
}

/** The service, in this process and ready, until the test ends. */
export async function startMaintenance(
  { kubeconfigPath: kubeconfig }: Pick<TestCluster, "kubeconfigPath">,
  { config, dataDir, databaseUrl, flags, ...rest }: MaintenanceOptions = {},
) {
  const configPath = join(tempDir(), "maintenance.yaml");
  if (config !== undefined) writeFileSync(configPath, config);
  const maintenanceConfig = config === undefined ? undefined : configPath;
  const running = await startInProcess([maintenance], {
    ...rest,
    flags: {
      kubeconfig,
      maintenanceConfig,
      ...(databaseUrl ? { databaseUrl } : { dataDir }),
      ...flags,
    },
  });
  await untilReady(running.portBase);
  const client = grpcClient(MaintenanceServiceDefinition, running.address);
  const info = `http://127.0.0.1:${running.portBase + PORT_OFFSETS.status}`;
  return { ...running, client, info, configPath };
}

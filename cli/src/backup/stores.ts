import { capacitySchemas } from "@paddock/capacity";
import { graphSchemas } from "@paddock/graph";
import { leasingSchemas } from "@paddock/leasing";
import { maintenanceSchemas } from "@paddock/maintenance";
import { quotaSchemas } from "@paddock/quota";
import { UsageError } from "@paddock/runtime/errors";
import { processSettings, readSettings } from "@paddock/runtime/settings";
import type { BackupEntry, Schema, ServiceStore } from "@paddock/store";
import { note } from "../shared/output.ts";
import type { PlaceFlags, StoredService } from "./command.ts";

const SCHEMAS: Record<StoredService, readonly Schema[]> = {
  capacity: capacitySchemas,
  graph: graphSchemas,
  leasing: leasingSchemas,
  maintenance: maintenanceSchemas,
  quota: quotaSchemas,
};

export interface Choice {
  readonly all: readonly StoredService[];
  readonly named: readonly StoredService[];
}

export function storesOf(services: readonly StoredService[], flags: PlaceFlags): ServiceStore[] {
  if (flags.dataDir !== undefined && flags.databaseUrl !== undefined) {
    throw new UsageError("give --data-dir or --database-url, not both: state is kept in one place");
  }
  const { dataDir, databaseUrl } = processSettings;
  // A variable must not turn a restore away from the directory that was asked for.
  const env = flags.dataDir === undefined ? process.env : {};
  const place = readSettings<Omit<ServiceStore["location"], "service">>(
    { dataDir, databaseUrl },
    flags,
    env,
  );
  return services.map((service) => ({
    location: { service, ...place },
    schemas: SCHEMAS[service],
  }));
}

/** On standard error, since standard output may be the backup. */
export function report(verb: string, entries: readonly BackupEntry[]): void {
  for (const { service, time, serving } of entries) {
    const when = time.replace(/\.\d+Z$/, "Z");
    note(`${verb} ${service} as of ${when}, ${serving ? "while it served" : "stopped"}`);
  }
  if (entries.some(({ service }) => service === "graph")) {
    note("graph's key (graph.key, or --graph-key-file) is not in a backup: keep it apart");
  }
}

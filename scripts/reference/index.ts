import type { Files } from "../generate/files.ts";
import { leasingSchema } from "./config/leasing.ts";
import { maintenanceSchema } from "./config/maintenance.ts";
import { errorsPage } from "./errors.ts";
import { asyncApi } from "./events.ts";
import { flagsPage } from "./flags.ts";
import { toJson } from "./json-schema.ts";
import { limitsPage } from "./limits.ts";
import { rpcPages } from "./rpcs.ts";

export function generateReferences(): Files {
  return new Map([
    ...rpcPages(),
    ["asyncapi.json", toJson(asyncApi())],
    ["errors.md", errorsPage()],
    ["limits.md", limitsPage()],
    ["cli.md", flagsPage()],
    ["leasing-config.schema.json", toJson(leasingSchema)],
    ["maintenance-config.schema.json", toJson(maintenanceSchema)],
  ]);
}

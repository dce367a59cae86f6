import { Argument, type Command } from "commander";
import { examples, nonEmpty } from "../shared/options.ts";

/** Callers come before those that they call, so each claim that a caller knows of is saved too. */
const STORED_SERVICES = ["maintenance", "leasing", "capacity", "quota", "graph"] as const;

export type StoredService = (typeof STORED_SERVICES)[number];

export type PlaceFlags = { readonly dataDir?: string; readonly databaseUrl?: string };

export interface RestoreFlags extends PlaceFlags {
  readonly replace?: boolean;
  readonly skipRecovery?: boolean;
  readonly dryRun?: boolean;
}

function storeCommand(program: Command, name: string, stream: string, byDefault: string): Command {
  return program
    .command(name)
    .argument("<file>", `the backup, or - for standard ${stream}`, nonEmpty)
    .addArgument(
      new Argument("[service...]", `by default, each that ${byDefault}`).choices(STORED_SERVICES),
    )
    .option("--data-dir <DIR>", "where state is kept (default: .paddock, env: PADDOCK_DATA_DIR)")
    .option("--database-url <URL>", "state is kept in PostgreSQL (env: PADDOCK_DATABASE_URL)");
}

export function addBackupCommand(program: Command): void {
  storeCommand(program, "backup", "output", "has a store")
    .description("save the state of services to a file, while they serve")
    .addHelpText(
      "after",
      examples(
        "paddock backup paddock.backup --data-dir /var/lib/paddock",
        "paddock backup leasing.backup leasing --database-url postgres://db/paddock",
        "# From a pod, whose variables say where its state is",
        "kubectl exec POD -- paddock backup - > paddock.backup",
      ),
    )
    .action(async (file: string, services: StoredService[], flags: PlaceFlags) => {
      const { backup } = await import("./backup.ts");
      await backup(file, { all: STORED_SERVICES, named: services }, flags);
    });
}

export function addRestoreCommand(program: Command): void {
  storeCommand(program, "restore", "input", "the backup has")
    .description("load a backup, or move services between libsql and PostgreSQL")
    .option("--replace", "discard the stores that are there; their services must be stopped")
    .option("--skip-recovery", "the services have not run since the backup, so it lacks nothing")
    .option("--dry-run", "only check the backup from end to end, and say what it has")
    .addHelpText(
      "after",
      examples(
        "paddock restore paddock.backup --dry-run",
        "paddock restore paddock.backup --data-dir /var/lib/paddock --replace",
        "# Move stopped services to PostgreSQL",
        "paddock backup - | paddock restore - --database-url postgres://db/paddock --skip-recovery",
      ),
    )
    .action(async (file: string, services: StoredService[], flags: RestoreFlags) => {
      const { restore } = await import("./restore.ts");
      await restore(file, { all: STORED_SERVICES, named: services }, flags);
    });
}

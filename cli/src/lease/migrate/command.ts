import { type Command, Option } from "commander";
import { clientCommand, examples, nonEmpty, serverOption } from "../../shared/options.ts";
import type { ExportOptions } from "./export.ts";
import type { ImportOptions } from "./import.ts";

const GET = "kubectl get resources,dynamicresourcelifecycles -o yaml";

export function addMigrateCommands(lease: Command): void {
  clientCommand(lease, "import", "load Boskos' state in one write, and end the standby")
    .argument("<file>", "Boskos' objects from kubectl, or - for standard input")
    .option("--dry-run", "report what would happen, and change nothing")
    .addHelpText(
      "after",
      examples(
        "# Rehearse while Boskos still runs",
        `${GET} | paddock lease import - --dry-run`,
        "# Then, with Boskos stopped",
        `${GET} | paddock lease import -`,
      ),
    )
    .action(async (file: string, options: ImportOptions) => {
      const { importFleet } = await import("./import.ts");
      await importFleet(file, options);
    });

  lease
    .command("export")
    .description("print the state as Boskos' objects, user data included")
    .option("-n, --namespace <namespace>", "the namespace to write in each object", nonEmpty)
    .option("--standby", "stop granting in the same write, so that the export stays true")
    .addOption(
      new Option("-o, --output <format>", "how to print the objects")
        .choices(["yaml", "json"])
        .default("yaml"),
    )
    .addOption(serverOption())
    .addHelpText(
      "after",
      examples(
        "# Move back to Boskos. Delete its old objects first: apply would keep their stale fields",
        "paddock lease export --standby --namespace boskos > fleet.yaml",
        "kubectl delete --namespace boskos resources,dynamicresourcelifecycles --all",
        "kubectl apply -f fleet.yaml",
      ),
    )
    .action(async (options: ExportOptions) => {
      const { exportFleet } = await import("./export.ts");
      await exportFleet(options);
    });
}

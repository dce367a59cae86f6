import type { Command } from "commander";
import { examples, outputOption, type OutputOptions } from "../shared/options.ts";

export function addCheckCommand(program: Command): void {
  const check = program.command("check").description("check a config file, with no server");

  check
    .command("leasing")
    .description("check a Boskos config, bare or in its ConfigMap; exits 2 if it has errors")
    .argument("<file>", "the config, or - for standard input")
    .addOption(outputOption())
    .addHelpText(
      "after",
      examples(
        "paddock check leasing boskos.yaml",
        "# The config that a cluster runs now",
        "kubectl get configmap resources -o yaml | paddock check leasing -",
        "# Problems and counts for a script",
        "paddock check leasing boskos.yaml -o json",
      ),
    )
    .action(async (file: string, options: OutputOptions) => {
      const { checkLeasing } = await import("./leasing.ts");
      await checkLeasing(file, options);
    });

  check
    .command("maintenance")
    .description(
      "check a maintenance-controller config, bare or in its ConfigMap; exits 2 if it has errors",
    )
    .argument("<file>", "the config, or - for standard input")
    .addOption(outputOption())
    .addHelpText(
      "after",
      examples(
        "paddock check maintenance maintenance.yaml",
        "# A config that takes values from the environment",
        "SLACK_HOOK=https://example.com paddock check maintenance maintenance.yaml",
        "kubectl get configmap maintenance-config -o yaml | paddock check maintenance -",
      ),
    )
    .action(async (file: string, options: OutputOptions) => {
      const { checkMaintenance } = await import("./maintenance.ts");
      await checkMaintenance(file, options);
    });

  check
    .command("capacity")
    .description("check a file of pools, bare or in its ConfigMap; exits 2 if it has errors")
    .argument("<file>", "the config, or - for standard input")
    .addOption(outputOption())
    .addHelpText("after", examples("paddock check capacity pools.yaml"))
    .action(async (file: string, options: OutputOptions) => {
      const { checkCapacity } = await import("./capacity.ts");
      await checkCapacity(file, options);
    });
}

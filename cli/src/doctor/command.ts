import { natsSettings } from "@paddock/events/settings";
import { describeSettings } from "@paddock/runtime/settings";
import type { Command } from "commander";
import { clientCommand, examples, settingOption } from "../shared/options.ts";
import type { DoctorOptions } from "./doctor.ts";

export function addDoctorCommand(program: Command): void {
  const doctor = clientCommand(
    program,
    "doctor",
    "check this machine, the server, your credentials and the cluster, and say what to fix",
  ).option("--nats-url <url>", "also check this NATS (default: $PADDOCK_NATS_URL, or $NATS_URL)");
  for (const setting of describeSettings(natsSettings)) {
    if (setting.key !== "natsUrl")
      doctor.addOption(settingOption(setting, `env: ${setting.variable}`));
  }
  doctor
    .option(
      "--kubeconfig <file>",
      "also check this cluster (default: $PADDOCK_KUBECONFIG, or $KUBECONFIG)",
    )
    .addHelpText("after", "\nExits with 1 if a check fails. A warning leaves it at 0.")
    .addHelpText(
      "after",
      examples("paddock doctor", "paddock doctor --server paddock.example.com:7400 -o json"),
    )
    .action(async (options: DoctorOptions) => (await import("./doctor.ts")).doctor(options));
}

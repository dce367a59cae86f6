import type { Command } from "commander";
import { clientCommand, examples } from "../shared/options.ts";
import type { DoctorOptions } from "./doctor.ts";

export function addDoctorCommand(program: Command): void {
  clientCommand(program, "doctor", "check this machine and the server, and say what to fix")
    .option("--nats-url <url>", "also check this NATS (default: $PADDOCK_NATS_URL, or $NATS_URL)")
    .addHelpText("after", "\nExits with 1 if a check fails. A warning leaves it at 0.")
    .addHelpText(
      "after",
      examples("paddock doctor", "paddock doctor --server paddock.example.com:7400 -o json"),
    )
    .action(async (options: DoctorOptions) => (await import("./doctor.ts")).doctor(options));
}

import { natsSettings } from "@paddock/events/settings";
import { linkSettings } from "@paddock/links/settings";
import { accessSettings, type FlagValues } from "@paddock/runtime/settings";
import type { Command } from "commander";
import { addServiceFlags } from "../serve/flags.ts";
import { examples } from "../shared/options.ts";

/** The sandbox runs all that it needs, on loopback and for its one user. */
const PROVIDED = [
  "databaseUrl",
  "kubeconfig",
  ...Object.keys(natsSettings),
  ...Object.keys(accessSettings),
  ...Object.keys(linkSettings),
];

export function addDevCommand(program: Command): void {
  const command = program
    .command("dev")
    .description(
      "run every service, the console, NATS, a trace viewer and a cluster with a sample fleet",
    )
    .option("--empty", "start with no sample fleet")
    .option("--kubeconfig <FILE>", "work on this cluster, and start none");
  addServiceFlags(command, PROVIDED)
    .addHelpText("after", "\nOnce all is ready it writes DIR/env: source that in another terminal.")
    .addHelpText(
      "after",
      examples(
        "paddock dev",
        "paddock dev --leasing-config boskos.yaml",
        "paddock dev --kubeconfig staging.kubeconfig",
        "# A second sandbox beside the first",
        "paddock dev --empty --data-dir /tmp/second --port-base 7500",
      ),
    )
    .action(async (flags: FlagValues) => (await import("./dev.ts")).dev(flags));
}

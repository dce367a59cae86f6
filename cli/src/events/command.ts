import { type Command, Option } from "commander";
import { clientCommand, count, examples, nonEmpty, repeated } from "../shared/options.ts";
import { EVENT_SERVICES } from "./services.ts";
import type { TailOptions } from "./tail.ts";

export function addEventsCommand(program: Command): void {
  clientCommand(program, "events", "print events as they happen, until interrupted")
    .addOption(
      new Option("--service <name>", "only this one (default: all that the server has)").choices(
        EVENT_SERVICES,
      ),
    )
    .addOption(
      new Option("--from-start", "begin with the oldest event that is kept").conflicts(
        "sinceCursor",
      ),
    )
    .option("--since-cursor <cursor>", "begin after this event id, or a list's cursor", nonEmpty)
    .option("--type <pattern>", "only these types; may be repeated", repeated(nonEmpty))
    .option("--limit <n>", "exit after this many events", count)
    .addHelpText(
      "after",
      examples(
        "paddock events",
        "paddock events --from-start --type 'lease.*' --type resource.quarantined",
        "paddock events --service graph --type 'run.*'",
        "# One line of JSON for each event",
        "paddock events --type lease.granted -o json | jq -r .event.lease.owner",
      ),
    )
    .action(async (options: TailOptions) => (await import("./tail.ts")).tail(options));
}

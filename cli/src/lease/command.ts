import { Option, type Command } from "commander";
import { lazyActions } from "../shared/lazy.ts";
import {
  clientCommand,
  durationMs,
  examples,
  integerBetween,
  nonEmpty,
  pastTime,
  positiveDurationMs,
  serverOption,
  count,
} from "../shared/options.ts";
import { addMigrateCommands } from "./migrate/command.ts";
import { addRequestOptions } from "./request-options.ts";

const lazy = lazyActions(() => import("./actions.ts"));

export function addLeaseCommand(program: Command): void {
  const lease = program
    .command("lease")
    .description("lease resources, and see who holds them")
    .addHelpText(
      "after",
      examples(
        "paddock lease status",
        "paddock lease acquire gpu --ttl 1h",
        "paddock lease run gpu --count 2 -- ./train.sh",
      ),
    );
  addHolderCommands(lease.commandsGroup("Holding resources:"));
  addReportCommands(lease.commandsGroup("Looking around:"));
  addOperatorCommands(lease.commandsGroup("Running the fleet:"));
  addMigrateCommands(lease);
}

function addHolderCommands(lease: Command): void {
  addRequestOptions(clientCommand(lease, "acquire", "wait for resources, and print the lease"))
    .argument("[type]", "the type of resource", nonEmpty)
    .addHelpText(
      "after",
      examples(
        "paddock lease acquire gpu --ttl 1h --timeout 5m",
        "# Two GPUs in zone a and a switch, all together or not at all",
        "paddock lease acquire gpu --count 2 -l zone=a --also switch",
        "id=$(paddock lease acquire --name board-7 -o json | jq -r .id)",
      ),
    )
    .action(lazy("acquire"));

  addRequestOptions(lease.command("run").description("hold a lease for as long as a command runs"))
    .usage("[type] [options] -- command [args...]")
    .argument("[words...]")
    .option("--release-as <state>", "the state to leave the resources in", nonEmpty, "dirty")
    .option("--ride-out-outages", "keep the command running while Paddock is out of reach")
    .addOption(
      new Option(
        "--kill-after <duration>",
        "if the lease is lost, the time from SIGTERM to SIGKILL",
      )
        .argParser(durationMs)
        .default(10_000, "10s"),
    )
    .addOption(serverOption())
    .addHelpText(
      "after",
      `
The command's environment:
  PADDOCK_LEASE_ID, PADDOCK_FENCING_TOKEN
  PADDOCK_RESOURCE        the first resource's name
  PADDOCK_RESOURCES       all their names, separated by commas
  PADDOCK_USER_DATA       the first resource's user data, as a JSON object
  PADDOCK_RESOURCES_JSON  the name, type, labels and userData of each

Exits as the command does, or with 1 if the lease is refused or lost.`,
    )
    .addHelpText(
      "after",
      examples(
        "paddock lease run gpu --count 2 --timeout 30m -- ./train.sh --epochs 3",
        `paddock lease run board --release-as free -- sh -c 'flash "$PADDOCK_RESOURCE"'`,
      ),
    )
    .action(lazy("run"));

  clientCommand(lease, "renew", "restart a lease's TTL")
    .argument("<id>", "the lease", nonEmpty)
    .option("--ttl <duration>", "a new TTL, for this renewal and later ones", positiveDurationMs)
    .addHelpText("after", examples('paddock lease renew "$id" --ttl 2h'))
    .action(lazy("renew"));

  clientCommand(lease, "release", "give a lease back, or take a request out of the queue")
    .argument("<id>", "the lease", nonEmpty)
    .option("--state <state>", "the state to leave them in (default: the return state)", nonEmpty)
    .addHelpText(
      "after",
      examples('paddock lease release "$id"', 'paddock lease release "$id" --state free'),
    )
    .action(lazy("release"));

  clientCommand(lease, "check-token", "exit with 1 unless a fencing token is the holder's")
    .argument("<resource>", "the resource's name", nonEmpty)
    .argument("<token>", "the fencing token", integerBetween(0, Number.MAX_SAFE_INTEGER))
    .addHelpText(
      "after",
      examples('paddock lease check-token "$PADDOCK_RESOURCE" "$PADDOCK_FENCING_TOKEN" && ./flash'),
    )
    .action(lazy("checkToken"));
}

function addReportCommands(lease: Command): void {
  clientCommand(lease, "status", "count each type's resources by state")
    .argument("[type]", "only this type", nonEmpty)
    .addHelpText("after", examples("paddock lease status", "paddock lease status gpu -o json"))
    .action(lazy("status"));

  clientCommand(lease, "list", "list holders, and waiters with their rank")
    .option("--type <type>", "only leases of this type", nonEmpty)
    .option("--owner <owner>", "only this owner's", nonEmpty)
    .addOption(new Option("--phase <phase>", "only one kind").choices(["held", "waiting"]))
    .addHelpText(
      "after",
      examples("paddock lease list", "paddock lease list --type gpu --phase waiting"),
    )
    .action(lazy("list"));

  clientCommand(lease, "get", "show one lease, whether it waits, is held or has ended")
    .argument("<id>", "the lease", nonEmpty)
    .addHelpText("after", examples('paddock lease get "$id" -o yaml'))
    .action(lazy("get"));

  clientCommand(lease, "resources", "list resources")
    .argument("[type]", "only this type", nonEmpty)
    .option("-l, --selector <selector>", "only those with these labels", nonEmpty)
    .option("--state <state>", "only those in this state", nonEmpty)
    .option("--owner <owner>", "only those that this owner holds", nonEmpty)
    .addHelpText(
      "after",
      examples(
        "paddock lease resources gpu -l zone=a",
        "paddock lease resources --state quarantined",
      ),
    )
    .action(lazy("resources"));

  addHoldFilters(clientCommand(lease, "history", "list who held what and when, latest first"))
    .argument("[resource]", "only this resource", nonEmpty)
    .option("--limit <n>", "stop after this many (default: all)", count)
    .addHelpText(
      "after",
      examples(
        "paddock lease history board-7 --since 24h",
        "paddock lease history --type gpu --since 2030-01-31T09:00:00Z --until 2030-01-31T10:00:00Z",
      ),
    )
    .action(lazy("history"));

  addHoldFilters(clientCommand(lease, "usage", "sum hold and wait times by type and owner"))
    .addHelpText("after", examples("paddock lease usage --type gpu --since 168h"))
    .action(lazy("usage"));
}

function addHoldFilters(command: Command): Command {
  return command
    .option("--type <type>", "only this type", nonEmpty)
    .option("--owner <owner>", "only this owner", nonEmpty)
    .option("--since <time>", "only holds since this time, or this long ago", pastTime)
    .option("--until <time>", "only holds until this time, or this long ago", pastTime);
}

function addOperatorCommands(lease: Command): void {
  clientCommand(lease, "revoke", "end someone's lease, at once or after notice")
    .argument("<id>", "the lease", nonEmpty)
    .option("--notice <duration>", "how long the holder has left (default: no time)", durationMs)
    .option("--reason <text>", "what to tell the holder")
    .addHelpText(
      "after",
      examples('paddock lease revoke "$id" --notice 5m --reason "firmware upgrade"'),
    )
    .action(lazy("revoke"));

  clientCommand(lease, "lift-quarantine", "try again the step that kept failing on a resource")
    .argument("<name>", "the resource's name", nonEmpty)
    .addHelpText("after", examples("paddock lease lift-quarantine board-7"))
    .action(lazy("liftQuarantine"));
}

import { constants } from "node:os";
import { type Command, InvalidArgumentError, Option } from "commander";
import { lazyActions } from "../shared/lazy.ts";
import {
  clientCommand,
  count,
  durationMs,
  examples,
  integerBetween,
  nonEmpty,
  offerNames,
  pastTime,
  positiveDurationMs,
  selectorOption,
  serverOption,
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
        "paddock lease acquire gpu-node --ttl 1h",
        "paddock lease run gpu-node --count 2 -- printenv PADDOCK_RESOURCES",
      ),
    );
  addHolderCommands(lease.commandsGroup("Holding resources:"));
  addReportCommands(lease.commandsGroup("Looking around:"));
  addOperatorCommands(lease.commandsGroup("Running the fleet:"));
  addMigrateCommands(lease);
}

function addHolderCommands(lease: Command): void {
  addRequestOptions(
    offerNames(clientCommand(lease, "acquire", "wait for resources, and print the lease")),
  )
    .argument("[type]", "the type of resource", nonEmpty)
    .option(
      "--return-state <state>",
      "the state that they go to if the lease is lost, or released with none (default: the type's)",
      nonEmpty,
    )
    .addHelpText(
      "after",
      examples(
        "paddock lease acquire gpu-node --ttl 1h --timeout 5m",
        "# Two GPUs in the east and a project, all together or not at all",
        "paddock lease acquire gpu-node --count 2 -l zone=east --also cloud-project",
        "id=$(paddock lease acquire --name rig-1 -o json | jq -r .id)",
      ),
    )
    .action(lazy("acquire"));

  addRequestOptions(lease.command("run").description("hold a lease for as long as a command runs"))
    .usage("[type] [options] -- command [args...]")
    .argument("[words...]")
    .option(
      "--release-as <state>",
      "the state to leave the resources in, even if the lease is lost",
      nonEmpty,
      "dirty",
    )
    .option("--ride-out-outages", "keep the command running while Paddock is out of reach")
    .option(
      "--notice-signal <signal>",
      "send this to the command when maintenance waits for it, or it is to be revoked",
      signalName,
    )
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
  PADDOCK_TOLERATIONS     for the pods that are to run on leased nodes, as a JSON list
  TRACEPARENT             the span of this run, when tracing is on

Exits as the command does, or with 1 if the lease is refused or lost.`,
    )
    .addHelpText(
      "after",
      examples(
        "paddock lease run gpu-node --count 2 --timeout 30m -- printenv PADDOCK_RESOURCES",
        `paddock lease run test-rig --release-as free -- sh -c 'echo "$PADDOCK_RESOURCE"'`,
      ),
    )
    .action(lazy("run"));

  clientCommand(lease, "renew", "restart a lease's TTL")
    .argument("<id>", "the lease", nonEmpty)
    .option("--ttl <duration>", "a new TTL, for this renewal and later ones", positiveDurationMs)
    .addHelpText("after", examples('paddock lease renew "$id" --ttl 2h'))
    .action(lazy("renew"));

  clientCommand(lease, "reclaim", "take back a lease that a restore has lost")
    .argument("<receipt>", "from the lease, as `acquire -o json` printed it", nonEmpty)
    .addHelpText("after", examples('paddock lease reclaim "$(jq -r .receipt lease.json)"'))
    .action(lazy("reclaim"));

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
    .addHelpText("after", examples("paddock lease status", "paddock lease status gpu-node -o json"))
    .action(lazy("status"));

  offerNames(clientCommand(lease, "list", "list holders, and waiters with their rank"))
    .option("--type <type>", "only leases of this type", nonEmpty)
    .option("--owner <owner>", "only this owner's", nonEmpty)
    .addOption(new Option("--phase <phase>", "only one kind").choices(["held", "waiting"]))
    .addHelpText(
      "after",
      examples("paddock lease list", "paddock lease list --type gpu-node --phase waiting"),
    )
    .action(lazy("list"));

  clientCommand(lease, "get", "show one lease, whether it waits, is held or has ended")
    .argument("<id>", "the lease", nonEmpty)
    .addHelpText("after", examples('paddock lease get "$id" -o yaml'))
    .action(lazy("get"));

  offerNames(clientCommand(lease, "resources", "list resources"))
    .argument("[type]", "only this type", nonEmpty)
    .addOption(selectorOption("only those with these labels"))
    .option("--state <state>", "only those in this state", nonEmpty)
    .option("--owner <owner>", "only those that this owner holds", nonEmpty)
    .addHelpText(
      "after",
      examples(
        "paddock lease resources gpu-node -l zone=east",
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
        "paddock lease history rig-1 --since 24h",
        "paddock lease history --type gpu-node --since 2030-01-31T09:00:00Z --until 2030-01-31T10:00:00Z",
      ),
    )
    .action(lazy("history"));

  addHoldFilters(clientCommand(lease, "usage", "sum hold and wait times by type and owner"))
    .addHelpText("after", examples("paddock lease usage --type gpu-node --since 7d"))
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

  clientCommand(
    lease,
    "lift-quarantine",
    "run a failed step again now, ending its quarantine or back-off",
  )
    .argument("<name>", "the resource's name", nonEmpty)
    .addHelpText("after", examples("paddock lease lift-quarantine rig-1"))
    .action(lazy("liftQuarantine"));

  clientCommand(lease, "set-state", "put a resource that nobody holds in another state")
    .argument("<name>", "the resource's name", nonEmpty)
    .argument("<state>", "its new state", nonEmpty)
    .addHelpText(
      "after",
      examples("# Skip the step that put it in quarantine", "paddock lease set-state rig-1 free"),
    )
    .action(lazy("setState"));

  clientCommand(lease, "finish-recovery", "after a restore, stop waiting for holders to reclaim")
    .option(
      "--nothing-lost",
      "nothing was granted after the backup, so what is free needs no cleaning",
    )
    .addHelpText(
      "after",
      examples("# After a planned move", "paddock lease finish-recovery --nothing-lost"),
    )
    .action(lazy("finishRecovery"));
}

/** As `kill` takes it: `USR1` or `SIGUSR1`. */
function signalName(text: string): NodeJS.Signals {
  const name = `SIG${text.toUpperCase().replace(/^SIG/, "")}`;
  if (Object.hasOwn(constants.signals, name)) return name as NodeJS.Signals;
  throw new InvalidArgumentError("Give a signal's name, such as SIGUSR1 or TERM.");
}

// The flags of `request`, and of the commands that follow one.
import { type Command, InvalidArgumentError, Option } from "commander";
import {
  count,
  durationMs,
  nonEmpty,
  type OutputOptions,
  positiveDurationMs,
  type ServerOptions,
} from "../shared/options.ts";

export type Options = OutputOptions & ServerOptions;

export interface FollowFlags {
  readonly wait?: boolean;
  readonly exec?: string;
  readonly execTimeout?: number;
}

export interface RequestFlags {
  readonly selector?: string;
  readonly reason: string;
  readonly owner?: string;
  readonly needsApproval?: boolean;
  readonly dryRun?: boolean;
  readonly maxUnavailable?: string;
  readonly canary?: number;
  readonly soak?: number;
  readonly growth?: number;
  readonly maxFailures?: number;
  readonly onFailure?: "keep" | "return";
  readonly drainTimeout?: number;
  readonly onTimeout?: "fail" | "force" | "wait";
  readonly waitForPods?: string;
  readonly gracePeriod?: number;
  readonly skipPreflight?: boolean;
  readonly allowPending?: boolean;
  readonly revokeAfter?: number;
}

export interface WorkFlags {
  readonly run?: string;
  readonly verify?: string;
  readonly namespace?: string;
  readonly runTimeout?: number;
}

export function addExecOptions(command: Command): Command {
  return command
    .option(
      "--exec <command>",
      'run this shell command here for each drained node, which it gets as "$1" and $PADDOCK_NODE; success completes the node',
      shellCommand,
    )
    .option(
      "--exec-timeout <duration>",
      "stop a command that takes longer, and fail its node",
      positiveDurationMs,
    );
}

export function addFollowOptions(command: Command): Command {
  const wait = new Option(
    "--wait",
    "print each node's name as it is drained or, with --run, its outcome",
  ).conflicts("exec");
  return addExecOptions(command.addOption(wait));
}

export function addRolloutOptions(command: Command): Command {
  return command
    .option(
      "--max-unavailable <n>",
      "how many of the nodes may be out at once: 3, or 10% (default: 1)",
      nonEmpty,
    )
    .option("--canary <n>", "go in waves, with this many nodes in the first", count)
    .option("--soak <duration>", "wait this long between waves", durationMs)
    .option("--growth <factor>", "each wave is this many times the last (default: 2)", factor)
    .option("--max-failures <n>", "pause after this many failures (default: 1)", count)
    .addOption(
      new Option(
        "--on-failure <action>",
        "keep a node whose work failed out of service (default), or return it",
      ).choices(["keep", "return"]),
    );
}

export function addDrainOptions(command: Command): Command {
  return command
    .option(
      "--wait-for-pods <selector>",
      "let these pods finish instead of evicting them",
      nonEmpty,
    )
    .option(
      "--drain-timeout <duration>",
      "each drain's deadline (default: 10m; 24h with --wait-for-pods)",
      positiveDurationMs,
    )
    .addOption(
      new Option(
        "--on-timeout <action>",
        "fail the node and return it (default), delete its pods by force, or wait on",
      ).choices(["fail", "force", "wait"]),
    )
    .option("--grace-period <duration>", "in place of each pod's own", durationMs)
    .option("--skip-preflight", "cordon a node even if one of its pods cannot be evicted now")
    .option("--allow-pending", "drain a node even if its pods have no room elsewhere")
    .option(
      "--revoke-after <duration>",
      "end a lease on a node this long after its holder got notice (default: never)",
      positiveDurationMs,
    );
}

export function addWorkOptions(command: Command): Command {
  const run = new Option(
    "--run <path>",
    "apply this file or folder of manifests for each drained node; success completes the node",
  );
  return command
    .addOption(run.argParser(nonEmpty).conflicts("exec"))
    .option(
      "--verify <path>",
      "apply these once a node is completed; failure keeps it out of service",
      nonEmpty,
    )
    .option("-n, --namespace <namespace>", "for the objects that name none", nonEmpty)
    .option(
      "--run-timeout <duration>",
      "how long each of those objects may take to be ready (default: 1h)",
      positiveDurationMs,
    );
}

function factor(text: string): number {
  if (/^\d+(\.\d+)?$/.test(text) && Number(text) >= 1) return Number(text);
  throw new InvalidArgumentError("Give a number from 1 up, such as 2 or 1.5.");
}

/** A blank one would succeed on every node. */
function shellCommand(text: string): string {
  return nonEmpty(text.trim());
}

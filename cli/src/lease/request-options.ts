import type { Clause } from "@paddock/client";
import { LIMITS } from "@paddock/leasing/limits";
import { type Command, InvalidArgumentError } from "commander";
import {
  count,
  durationMs,
  integerBetween,
  nonEmpty,
  positiveDurationMs,
  repeated,
  selectorOption,
} from "../shared/options.ts";

/** The flags with which `acquire` and `run` say what they want. Durations are in milliseconds. */
export interface RequestOptions {
  readonly count?: number;
  readonly selector?: string;
  readonly name?: string[];
  readonly also?: Partial<Clause>[];
  readonly state?: string;
  readonly heldState?: string;
  readonly owner?: string;
  readonly namespace?: string;
  readonly priority?: number;
  readonly ttl?: number;
  readonly timeout?: number;
}

export function addRequestOptions(command: Command): Command {
  return command
    .option("--count <n>", "how many resources of the type (default: 1)", count)
    .addOption(selectorOption("labels that they must have, such as zone=east"))
    .option("--name <resource>", "this very resource; may be repeated", repeated(nonEmpty))
    .option(
      "--also <type[:count[:selector]]>",
      "further resources; may be repeated",
      repeated(clause),
    )
    .option("--state <state>", "the state that they must be in (default: free)", nonEmpty)
    .option(
      "--held-state <state>",
      "the state that they are in while held (default: busy)",
      nonEmpty,
    )
    .option("--owner <owner>", "who holds the lease (default: user@host)", nonEmpty)
    .option("-n, --namespace <name>", "charge it to this namespace's quota", nonEmpty)
    .option(
      "--priority <n>",
      "higher goes first in the queue (default: 0)",
      integerBetween(-LIMITS.priority, LIMITS.priority),
    )
    .option(
      "--ttl <duration>",
      "how long the lease lasts unless renewed (default: the type's, or 10m)",
      positiveDurationMs,
    )
    .option(
      "--timeout <duration>",
      "how long to wait; 0 tries once (default: for ever)",
      durationMs,
    );
}

function clause(text: string): Partial<Clause> {
  const [type = "", amount, ...rest] = text.split(":");
  const selector = rest.join(":");
  if (!type && !selector) {
    throw new InvalidArgumentError("Write it like gpu-node, gpu-node:2 or gpu-node:2:zone=east.");
  }
  return { type, count: amount === undefined ? 1 : count(amount), selector };
}

import type { TraceHeaders } from "@paddock/runtime";
import { bodySizeProblem } from "@paddock/runtime/json-size";
import { TooLarge } from "@paddock/runtime/reading";
import { z } from "zod";
import type { StepName } from "../domain/config.ts";
import type { Resource, UserData } from "../domain/resource.ts";
import type { StepRun } from "../domain/step-results.ts";

type Described = Pick<Resource, "name" | "type" | "labels" | "userData">;

/** What a command reads on its standard input, and a hook in its request. */
export interface StepInput {
  readonly step: StepName;
  readonly resource: Described;
  readonly parts: readonly Described[];
  readonly config: { readonly type: string; readonly content: string };
  readonly leaseId: string;
  readonly fencingToken: number;
  readonly attempt: number;
}

export interface StepContext {
  /** Aborts on a timeout, on shutdown, and when the step loses its lease. */
  readonly signal: AbortSignal;
  readonly trace: TraceHeaders;
}

/**
 * One kind of thing that can clean, set up or tear down. It resolves with the changes to the
 * resource's user data once the work is over, and rejects with what went wrong.
 */
export type Action<Config> = (
  config: Config,
  input: StepInput,
  context: StepContext,
) => Promise<UserData>;

export function inputOf({ step, resource, parts, lifeCycle, lease }: StepRun): StepInput {
  const describe = ({ name, type, labels, userData }: Resource): Described => ({
    name,
    type,
    labels,
    userData,
  });
  return {
    step,
    resource: describe(resource),
    parts: parts.map(describe),
    config: { type: lifeCycle?.configType ?? "", content: lifeCycle?.configContent ?? "" },
    leaseId: lease.id,
    fencingToken: lease.token,
    attempt: (resource.failure?.step === step ? resource.failure.attempts : 0) + 1,
  };
}

const Output = z.object({ userData: z.record(z.string(), z.string()).default({}) });

/** Gives a refusal to read `what` its name, and passes any other error on. */
export function naming(what: string): (error: unknown) => never {
  return (error) => {
    throw error instanceof TooLarge ? new Error(`${what} ${error.message}`) : error;
  };
}

/** Reads `{"userData": {...}}`, or nothing at all. */
export function parseOutput(text: string): UserData {
  const tooLarge = bodySizeProblem(text);
  if (tooLarge) throw new Error(`its output ${tooLarge}`);
  try {
    return text.trim() === "" ? {} : Output.parse(JSON.parse(text.trim())).userData;
  } catch {
    // The parser's message could quote a credential.
    throw new Error('its output is not JSON like {"userData": {"key": "text"}}');
  }
}

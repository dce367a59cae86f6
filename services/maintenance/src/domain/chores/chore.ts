// These rows are stored as JSON, so renaming a field changes the stored format.
import type { BundleManifest } from "@paddock/bundles/fill";
import type { Cause } from "@paddock/runtime/cause";
import type { Labels } from "../checks/types.ts";

export type Step = "run" | "verify";

/** A request's manifests. They are apart from it, so that no event, reply or history has them. */
export interface Bundles extends Readonly<Record<Step, readonly BundleManifest[]>> {
  readonly request: string;
}

/** One bundle on one node: a set in the graph service, from before its run until it is deleted. */
export interface Chore extends Cause {
  readonly node: string;
  readonly request: string;
  readonly step: Step;
  /** Of the hold. */
  readonly attempt: number;
  /** It is never used again, so no finished Job can pass for a later one. */
  readonly set: string;
  /** The node's as it began, so that a new leader applies the same manifests. */
  readonly labels: Labels;
  readonly timeoutMs: number;
  /** A `failed` set stays for its logs. A `stuck` one could not be deleted, and is tried again. */
  readonly state: "applying" | "failed" | "deleting" | "stuck";
  readonly sinceMs: number;
}

export function choreKey({ node, request }: Pick<Chore, "node" | "request">): string {
  return `${node}/${request}`;
}

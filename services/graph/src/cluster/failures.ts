// The one place where the cluster's words become ours, and so where Secrets' values are kept out.
import { isKubeError, type KubeError } from "@paddock/kube";
import type { Ref } from "../domain/ref.ts";
import type { FailureReason } from "../domain/run.ts";
import { isSecret } from "../domain/secrets.ts";

const LONGEST_MESSAGE = 2000;

const IMMUTABLE =
  /is immutable|may not change once set|cannot change roleRef|updates to statefulset spec|pod updates may not|updates to \w+ are forbidden|may not be changed in an update/i;
/** Refusals that end once a controller has caught up with a new namespace or quota. */
const CATCHING_UP = /error looking up service account|status unknown for quota/;
/** The server answers with 500, though the fault is in the object. */
const MALFORMED = /resourceVersion should not be set/;
const RBAC_DENIAL =
  /^[^:]+ is forbidden: User "[^"]*" cannot \w+ resource "secrets" in API group ""( in the namespace "[^"]*")?$/;

/** Ends a step. Its message is safe to store and to show. */
export class StepFailed extends Error {
  readonly reason: FailureReason;

  constructor(reason: FailureReason, message: string) {
    super(message);
    this.reason = reason;
  }
}

/** The object changed between two requests of one attempt. */
export class TryAgain extends Error {}

/** The run was cancelled, or this process no longer executes it. */
export class Stopped extends Error {}

export function conflictsOf({ causes }: KubeError): KubeError["causes"] {
  return causes.filter(({ reason }) => reason === "FieldManagerConflict");
}

export function isImmutable(error: unknown): boolean {
  return isKubeError(error, "Invalid") && IMMUTABLE.test(error.message);
}

export function mayPass(error: unknown): boolean {
  if (!isKubeError(error)) return error instanceof TryAgain;
  if (error.reason === "Forbidden") return CATCHING_UP.test(error.message);
  if (error.reason === "Conflict") return conflictsOf(error).length === 0;
  return error.transient && !MALFORMED.test(error.message);
}

export function failureOf(error: unknown, ref: Ref): StepFailed {
  if (error instanceof StepFailed) return error;
  if (error instanceof TryAgain) return new StepFailed("UNAVAILABLE", error.message);
  if (!isKubeError(error)) {
    const detail = isSecret(ref) || !(error instanceof Error) ? "" : `: ${error.message}`;
    return new StepFailed("INTERNAL", `Paddock failed${detail}`);
  }
  const reason = reasonOf(error);
  const said = isSecret(ref) ? discreetly(error) : error.message.slice(0, LONGEST_MESSAGE);
  return new StepFailed(reason, said + (ADVICE[reason] ?? ""));
}

const ADVICE: Partial<Record<FailureReason, string>> = {
  FIELD_CONFLICT: "; --force-conflicts takes these fields over",
  IMMUTABLE: "; --recreate deletes the object and creates it again",
};

function reasonOf(error: KubeError): FailureReason {
  if (conflictsOf(error).length > 0) return "FIELD_CONFLICT";
  if (mayPass(error)) return "UNAVAILABLE";
  if (isImmutable(error)) return "IMMUTABLE";
  if (error.reason === "NotServed") return "UNKNOWN_KIND";
  if (error.status === 404) return "NOT_FOUND";
  if (error.status === 401 || error.status === 403) return "FORBIDDEN";
  return error.status === 0 && error.reason !== "BadRequest" ? "UNAVAILABLE" : "INVALID";
}

/**
 * The server and its webhooks may echo a value in any form: quoted, encoded, cut short. Masking
 * cannot find them all, so only the parts that are known to hold none are passed on.
 */
function discreetly(error: KubeError): string {
  const { status, message, subject, causes } = error;
  if (status === 0 || RBAC_DENIAL.test(message)) return message;
  if (status === 404 && subject?.kind === "namespaces") return "its namespace does not exist";
  const fields = [...new Set(causes.map(({ field }) => field).filter(Boolean))].slice(0, 20);
  const about = fields.length > 0 ? ` about ${fields.join(", ")}` : "";
  return `the server answered ${status}${about} (its message is withheld, as it may quote the Secret)`;
}

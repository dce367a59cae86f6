import { noRoomFor } from "@paddock/runtime/limits";
import { type Refusal, refusals } from "@paddock/runtime/refusal";
import type { Origin } from "./rows.ts";

export type Reason =
  | "ALREADY_EXISTS"
  | "CANNOT_SHRINK"
  | "ETAG_MISMATCH"
  | "LIMIT_EXCEEDED"
  | "MACHINE_TYPE_NOT_FOUND"
  | "MANAGED_BY_CONFIG"
  | "MANAGED_BY_TITUS"
  | "NOT_ENOUGH_IDLE_NODES"
  | "POOL_NOT_DEFINED"
  | "POOL_NOT_FOUND"
  | "RECOVERING"
  | "RESERVATION_NOT_FOUND"
  | "RESIZE_IN_PROGRESS"
  | "SIZE_OUTSIDE_RULES"
  | "TARGET_FAILED"
  | "TARGET_FORBIDDEN"
  | "TARGET_IN_USE"
  | "VIEW_STALE";

export type Refused = Refusal<Reason>;

export const { refuse, isRefused } = refusals<Reason>();

export function poolNotFound(pool: string): Refused {
  const message = `there is no pool "${pool}": \`paddock capacity\` lists them`;
  return refuse("POOL_NOT_FOUND", message, { pool });
}

export function poolNotDefined(pool: string): Refused {
  const message = `only its nodes' labels form pool "${pool}": create a definition for it first`;
  return refuse("POOL_NOT_DEFINED", message, { pool });
}

export function viewStale(why: string): Refused {
  return refuse("VIEW_STALE", `the view of the cluster is stale (${why}): try again later`);
}

export const NO_SHRINK_AFTER_RESTORE = refuse(
  "RECOVERING",
  "nothing is shrunk until --capacity-recovery has passed since a restore, as pins may be missing",
);

export function limitExceeded(what: string, limit: number): Refused {
  return refuse("LIMIT_EXCEEDED", noRoomFor(what, limit + 1, limit, "delete some"));
}

/** An empty `given` matches anything. `what` names the object, as in `pool "gpu"`. */
export function etagMismatch(what: string, given: string, current = ""): Refused | undefined {
  if (given === "" || given === current) return undefined;
  return refuse("ETAG_MISMATCH", `${what} has changed since that etag: read it again`);
}

export function managedElsewhere(what: string, origin: Origin | undefined): Refused | undefined {
  if (origin === "config") {
    return refuse("MANAGED_BY_CONFIG", `--capacity-config defines ${what}: change it there`);
  }
  if (origin !== "titus") return undefined;
  return refuse("MANAGED_BY_TITUS", `a custom resource of Titus' defines ${what}: change that`);
}

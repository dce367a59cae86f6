import type { Blocker } from "@paddock/runtime/cause";
import { type ChainResult, holdingChecks } from "./checks/chain.ts";

const WINDOWS = new Set(["timeWindow", "wait", "waitExclude"]);
const FOR_ROOM = new Set([
  "BUDGET",
  "FROZEN",
  "GOES_LAST",
  "MAX_MAINTENANCE",
  "MAX_UNAVAILABLE",
  "TURN",
]);

/** Whether it may give way when another node comes back, or an operator changes a limit. */
export function waitsForRoom({ reason }: Blocker): boolean {
  return FOR_ROOM.has(reason);
}

/** One for each check that keeps the chain from passing. */
export function checkBlockers(profile: string, result: ChainResult): Blocker[] {
  return holdingChecks(result).map(({ check: { name, type }, verdict }) => ({
    reason: verdict.error ? "CHECK_FAILED" : reasonFor(type),
    message: `profile ${profile}, check ${name}: ${verdict.reason}`,
    ref: verdict.ref ? objectRef(verdict.ref) : `check/${name}`,
  }));
}

export function objectRef(ref: { kind: string; namespace?: string | undefined; name: string }) {
  const { kind, namespace, name } = ref;
  return [kind.toLowerCase(), ...(namespace ? [namespace] : []), name].join("/");
}

function reasonFor(type: string): string {
  if (type === "maxMaintenance") return "MAX_MAINTENANCE";
  return WINDOWS.has(type) ? "WINDOW" : "CHECK";
}

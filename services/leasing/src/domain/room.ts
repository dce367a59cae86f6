import { noRoomFor } from "@paddock/runtime/limits";
import { LIMITS } from "./limits.ts";
import { refuse, type Refused } from "./refusals.ts";

const THINGS = { resources: "resources", dynamicTypes: "dynamic types" } as const;

/** `total` counts those that were asked for. */
export function checkRoom(what: keyof typeof THINGS, total: number): Refused | undefined {
  if (total <= LIMITS[what]) return undefined;
  return refuse("LIMIT_EXCEEDED", noRoomFor(THINGS[what], total, LIMITS[what], "delete some"));
}

import type { Pool } from "@paddock/capacity-model";
import { digestOf, poolMessage } from "@paddock/capacity-model/answers";

/** Gives a pool a version that is the same on every replica, and that its size does not change. */
export function withVersion(pool: Pool): Pool {
  const definition = { ...pool, size: undefined, requestedAtMs: undefined, version: "" };
  return { ...pool, version: digestOf(poolMessage(definition, "ORIGIN_UNSPECIFIED")) };
}

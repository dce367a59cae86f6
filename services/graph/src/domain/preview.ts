import { type JsonObject, objectAt, sameJson, without } from "@paddock/kube/json";
import type { Failure, Outcome } from "./run.ts";

/** What a step would do. Its two sides hold Secrets' values until they are masked. */
export interface Preview {
  readonly outcome?: Outcome | undefined;
  readonly failure?: Failure | undefined;
  readonly note?: string | undefined;
  readonly before?: JsonObject | undefined;
  readonly after?: JsonObject | undefined;
}

const BOOKKEEPING = ["managedFields", "resourceVersion", "generation", "uid", "creationTimestamp"];

/** Without what the server changes on every write, or makes up for a dry run. */
export function comparable(object: JsonObject): JsonObject {
  return { ...object, metadata: without(objectAt(object, "metadata"), ...BOOKKEEPING) };
}

/** Ignores the status, which a controller may have written between two readings. */
export function sameContent(a: JsonObject, b: JsonObject): boolean {
  return sameJson(comparable(without(a, "status")), comparable(without(b, "status")));
}

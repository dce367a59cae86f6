import { type JsonObject, objectAt, sameJson, without } from "@paddock/kube/json";
import type { Ref } from "./ref.ts";
import type { Failure, Outcome } from "./run.ts";
import { isSecret, masked } from "./secrets.ts";

/** What a step would do. Its two sides hold Secrets' values until they are masked. */
export interface Preview {
  readonly outcome?: Outcome | undefined;
  readonly failure?: Failure | undefined;
  readonly note?: string | undefined;
  readonly before?: JsonObject | undefined;
  readonly after?: JsonObject | undefined;
}

export type Sides = Pick<Preview, "before" | "after">;

/** The two sides of a change, as they may be shown and stored. */
export function showable(ref: Ref, { before, after }: Sides): Sides {
  const shown = (side: "before" | "after", object?: JsonObject, other?: JsonObject) =>
    object && comparable(isSecret(ref) ? masked(object, other, side) : object);
  return { before: shown("before", before, after), after: shown("after", after, before) };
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

// Turns a set's manifests into steps, or says all that is wrong with them.
import { annotation, dig, objectAt } from "@paddock/kube/json";
import {
  allowsRecreation,
  DEPENDS_ON,
  dependsOn,
  FAILED_WHEN,
  ignoredRequests,
  READY_WHEN,
  SYNC_WAVE,
  syncWave,
} from "./annotations.ts";
import { factsOf } from "./facts.ts";
import { Faults, placeOf, type Source } from "./faults.ts";
import { checkSize, Expressions, readObject, type ReadObject } from "./objects.ts";
import { idOf } from "./ref.ts";
import type { Refused } from "./refusals.ts";
import { isSecret, secretProblem, withoutStringData } from "./secrets.ts";
import type { ApplyStep } from "./step.ts";

export interface Manifest {
  readonly json: string;
  readonly source?: Source | undefined;
}

export interface ReadManifest extends ReadObject {
  readonly json: string;
}

/** The checks that need nothing from the cluster. */
export function readManifests(manifests: readonly Manifest[]): ReadManifest[] | Refused {
  const tooLarge = checkSize(manifests.map(({ json }) => json));
  if (tooLarge) return tooLarge;
  const faults = new Faults();
  const read = manifests.flatMap(({ json, source }, index) => {
    const found = readObject(json, { index, source }, faults);
    const problem = found && manifestProblem(found);
    if (found && problem !== undefined) faults.add("INVALID_OBJECT", found, problem);
    return found ? { json, ...found } : [];
  });
  return faults.refusal ?? read;
}

function manifestProblem({ ref, object }: ReadObject): string | undefined {
  for (const key of [DEPENDS_ON, SYNC_WAVE, READY_WHEN, FAILED_WHEN]) {
    if (typeof (dig(object, "metadata", "annotations", key) ?? "") !== "string") {
      return `${key} must be a string: quote it`;
    }
  }
  if (Number.isNaN(syncWave(object))) return `${SYNC_WAVE} must be a whole number`;
  if (!dependsOn(object)) {
    return `${DEPENDS_ON} must list GROUP/KIND/NAME or GROUP/namespaces/NAMESPACE/KIND/NAME`;
  }
  return isSecret(ref) ? secretProblem(object) : undefined;
}

/** The checks that need each object's true namespace. */
export function applySteps(manifests: readonly ReadManifest[]): ApplyStep[] | Refused {
  const faults = new Faults();
  const expressions = new Expressions();
  const byId = new Map<string, ApplyStep>();
  for (const manifest of manifests) {
    const { index, source, ref, object } = manifest;
    const condition = (key: string): string | undefined =>
      expressions.check(key, annotation(object, key), manifest, faults);
    const step: ApplyStep = {
      type: "apply",
      index,
      source,
      id: idOf(ref),
      ref,
      json: bodyOf(manifest),
      facts: factsOf(ref, object),
      recreate: allowsRecreation(object) || undefined,
      readyWhen: condition(READY_WHEN),
      failedWhen: condition(FAILED_WHEN),
    };
    const earlier = byId.get(step.id);
    if (earlier) faults.add("DUPLICATE_OBJECT", step, `${step.id} is also at ${placeOf(earlier)}`);
    else byId.set(step.id, step);
  }
  for (const step of byId.values()) {
    for (const target of step.facts.dependsOn ?? []) {
      if (byId.has(target)) continue;
      const problem = `${step.id} depends on ${JSON.stringify(target)}, which is not in the set`;
      faults.add("MISSING_DEPENDENCY", step, problem);
    }
  }
  return faults.refusal ?? [...byId.values()];
}

/** The user's own text, unless the server would refuse it or keep what it should not. */
function bodyOf({ ref, object, json }: ReadManifest): string {
  let body = isSecret(ref) && "stringData" in object ? withoutStringData(object) : object;
  const { managedFields, ...metadata } = objectAt(object, "metadata");
  if (managedFields !== undefined) body = { ...body, metadata };
  return body === object ? json : JSON.stringify(body);
}

/** One line for each kind of thing that is ignored, however many objects ask for it. */
export function manifestWarnings(manifests: readonly ReadManifest[]): string[] {
  const found = new Map<string, { first: ReadManifest; count: number }>();
  for (const manifest of manifests) {
    for (const warning of ignoredRequests(manifest.object)) {
      const { first, count } = found.get(warning) ?? { first: manifest, count: 0 };
      found.set(warning, { first, count: count + 1 });
    }
  }
  return [...found].map(([warning, { first, count }]) => {
    const others = count > 1 ? ` (here and in ${count - 1} more)` : "";
    return `${placeOf(first)}: ${warning}${others}: use depends-on or sync-wave for the order`;
  });
}

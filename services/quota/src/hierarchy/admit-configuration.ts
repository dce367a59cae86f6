import { forbidden } from "../domain/hierarchy/denial.ts";
import {
  checkManagedMetadata,
  checkParentField,
  CONFIGURATION_SUBJECT,
} from "../domain/hierarchy/edits.ts";
import { checkMove } from "../domain/hierarchy/moves.ts";
import { NAMESPACE } from "../domain/hierarchy/names.ts";
import type { Configuration, Namespace } from "../domain/hierarchy/objects.ts";
import { changesOwners, declaredParent, isTerminating } from "../domain/hierarchy/rules.ts";
import { type AdmissionHandler, ALLOW, verdictOf } from "../webhook/admission.ts";
import { catchUp, checkConsents, type Reviewing } from "./reviewing.ts";

/** Judges a change of parent. Deleting a configuration is one too: it makes a root. */
export function admitConfiguration(reviewing: Reviewing): AdmissionHandler<Configuration> {
  const {
    cluster,
    view: { forest },
  } = reviewing;
  const { besideHnc } = forest.rules;
  return async ({ namespace: name, object, oldObject, user }, { signal }) => {
    const [before, after] = [oldObject?.spec, object?.spec];
    const badMetadata = besideHnc ? undefined : checkManagedMetadata(forest.rules, after, before);
    if (badMetadata) return verdictOf(badMetadata);
    if (object && after?.parent && changesOwners(oldObject, object)) {
      const leaving = { name, from: after.parent, to: undefined };
      const denial = await checkConsents(reviewing, leaving, { user }, signal);
      if (denial) return verdictOf(denial);
    }
    if ((before?.parent ?? "") === (after?.parent ?? "")) return ALLOW;

    const unseen = await catchUp(reviewing, [name, before?.parent, after?.parent], signal);
    if (unseen) return verdictOf(unseen);
    // The namespace controller may come for the configuration before we hear that it has begun.
    const namespace = object
      ? forest.namespace(name)
      : await cluster.find<Namespace>({ ...NAMESPACE, name }, { signal, metadataOnly: true });
    if (!namespace || (!object && isTerminating(namespace))) return ALLOW;
    const fixed = object && checkParentField(namespace, before, after ?? {});
    if (fixed) return verdictOf(fixed);

    const [from, to] = [before, after].map((spec) => declaredParent(forest.rules, namespace, spec));
    if (from === to) return ALLOW;
    const move = { name, from, to };
    const illegal = checkMove(forest, move, CONFIGURATION_SUBJECT);
    if (illegal) return verdictOf(illegal);
    if (to !== undefined && !forest.includes(to)) {
      return verdictOf(forbidden(CONFIGURATION_SUBJECT, `requested parent "${to}" does not exist`));
    }
    return verdictOf(await checkConsents(reviewing, move, { user }, signal));
  };
}

import { checkAnchorDeletion, checkNewAnchor } from "../domain/hierarchy/anchors.ts";
import { checkManagedMetadata } from "../domain/hierarchy/edits.ts";
import type { Anchor } from "../domain/hierarchy/objects.ts";
import { type AdmissionHandler, verdictOf } from "../webhook/admission.ts";
import type { Reviewing } from "./reviewing.ts";

export function admitAnchor({ view: { forest } }: Reviewing): AdmissionHandler<Anchor> {
  return ({ namespace, name, object, oldObject }) => {
    if (!object) return verdictOf(checkAnchorDeletion(forest, namespace, name));
    const badName = oldObject ? undefined : checkNewAnchor(forest, namespace, name);
    return verdictOf(badName ?? checkManagedMetadata(forest.rules, object.spec, oldObject?.spec));
  };
}

import { checkNamespaceDeletion } from "../domain/hierarchy/anchors.ts";
import { forbidden, notSeenYet } from "../domain/hierarchy/denial.ts";
import { checkNamespaceEdit } from "../domain/hierarchy/edits.ts";
import { checkMove, moveByMetadata } from "../domain/hierarchy/moves.ts";
import { INCLUDED_LABEL, LIMITED_LABEL } from "../domain/hierarchy/names.ts";
import type { Namespace } from "../domain/hierarchy/objects.ts";
import { declaredParent } from "../domain/hierarchy/rules.ts";
import {
  type AdmissionHandler,
  ALLOW,
  type PatchOperation,
  verdictOf,
} from "../webhook/admission.ts";
import { isLimited } from "./limited.ts";
import { catchUp, checkConsents, type Reviewing } from "./reviewing.ts";

/** Guards our marks, and judges a parent that is set by label or annotation as any other move. */
export function admitNamespace(reviewing: Reviewing): AdmissionHandler<Namespace> {
  const { view, store } = reviewing;
  const { forest } = view;
  return async ({ name, object: after, oldObject: before, user }, { signal }) => {
    if (!after) return verdictOf(before && checkNamespaceDeletion(forest, before));
    const limited =
      before !== undefined && (await store.read((ledger) => isLimited(view, ledger, name)));
    const badEdit = checkNamespaceEdit(forest, { before, after, limited });
    if (badEdit) return verdictOf(badEdit);

    const mover = { user, byMetadata: true };
    const unaided = before && moveByMetadata(forest.rules, before, after);
    const unagreed = unaided && (await checkConsents(reviewing, unaided, mover, signal));
    if (unagreed) return verdictOf(unagreed);

    const from = before && parentOf(reviewing, before);
    const to = parentOf(reviewing, after);
    if (from === to) return ALLOW;
    const move = { name, from, to };
    const subject = { resource: "namespaces", name };
    const denial =
      (await catchUp(reviewing, [from, to], signal)) ??
      checkMove(forest, move, subject) ??
      (await checkConsents(reviewing, move, mover, signal));
    if (denial) return verdictOf(denial);
    if (await lacksLimitedLabel(reviewing, after)) return verdictOf(notSeenYet(to ?? name));
    if (to === undefined || forest.includes(to)) return ALLOW;
    // A tool that applies a folder of namespaces may well come to a child before its parent.
    const missing = `requested parent "${to}" does not exist`;
    return before ? verdictOf(forbidden(subject, missing)) : { allowed: true, warnings: [missing] };
  };
}

/** Puts a child under the webhooks in the write that makes it one, so that no pod slips in first. */
export function labelNamespace(reviewing: Reviewing): AdmissionHandler<Namespace> {
  const { besideHnc } = reviewing.view.forest.rules;
  return async ({ object }, call) => {
    if (!object) return ALLOW;
    const { labels } = object.metadata;
    // A refusal would stop trees with no quota too. The validating webhook refuses what it must.
    const limited = await catchUp(reviewing, [parentOf(reviewing, object)], call.signal)
      .then(() => lacksLimitedLabel(reviewing, object))
      .catch(() => false);
    const missing = [
      ...(besideHnc || labels?.[INCLUDED_LABEL] === "true" ? [] : [INCLUDED_LABEL]),
      ...(limited ? [LIMITED_LABEL] : []),
    ];
    if (missing.length === 0) return ALLOW;
    const patch = missing.map((key) => add(`/metadata/labels/${key.replace("/", "~1")}`, "true"));
    return { allowed: true, patch: labels ? patch : [add("/metadata/labels", {}), ...patch] };
  };
}

function parentOf({ view: { forest } }: Reviewing, namespace: Namespace): string | undefined {
  const spec = forest.configuration(namespace.metadata.name)?.spec;
  return declaredParent(forest.rules, namespace, spec);
}

async function lacksLimitedLabel(reviewing: Reviewing, namespace: Namespace): Promise<boolean> {
  const parent = parentOf(reviewing, namespace);
  if (parent === undefined || namespace.metadata.labels?.[LIMITED_LABEL] !== undefined)
    return false;
  return reviewing.store.read((ledger) => isLimited(reviewing.view, ledger, parent));
}

function add(path: string, value: unknown): PatchOperation {
  return { op: "add", path, value };
}

import {
  FIELD_MANAGER,
  HNC_GROUP,
  HOLDER_LABEL,
  INCLUDED_LABEL,
  LIMITED_LABEL,
  MANAGER_ANNOTATION,
  SINGLETON_NAME,
  SUBNAMESPACE_ANNOTATION,
  TREE_LABEL_SUFFIX,
} from "../domain/hierarchy/names.ts";
import type { Rules } from "../domain/hierarchy/rules.ts";

// CEL for the webhooks' matchConditions. The API server evaluates it, so whatever it rules out
// goes through while the service is down.

const literal = (value: unknown): string => JSON.stringify(value);

export const IS_SINGLETON_CHARGE = `request.name == ${literal(SINGLETON_NAME)} && request.userInfo.username == "system:apiserver"`;

const USUAL_POD_RESOURCE =
  "^(pods|count/pods|((requests|limits)[.])?(cpu|memory|ephemeral-storage))$";
const usedBy = (object: string): string =>
  `(has(${object}.status) && has(${object}.status.used) ? ${object}.status.used : {})`;

/** A pod has been charged by its own webhook already, and need not wait for a second. */
export const CHARGES_MORE_THAN_PODS = `${usedBy("object")}.exists(key, !key.matches(${literal(USUAL_POD_RESOURCE)}) && !(key in ${usedBy("oldObject")} && oldObject.status.used[key] == object.status.used[key]))`;

export function isNotOwnWrite(username: string): string {
  const manager = `has(request.options.fieldManager) && request.options.fieldManager == ${literal(FIELD_MANAGER)}`;
  return `!(request.userInfo.username == ${literal(username)} && has(request.options) && request.options != null && ${manager})`;
}

/** Whoever may delete a plain quota may delete ours. That includes the namespace controller. */
export const QUOTA_NEEDS_REVIEW = `request.operation != "DELETE" || !authorizer.group("").resource("resourcequotas").namespace(request.namespace).check("delete").allowed()`;

/** A deletion matters if it drops a parent, unless its author may do that in every namespace. */
export const CONFIGURATION_NEEDS_REVIEW = `request.operation != "DELETE" || (has(oldObject.spec) && has(oldObject.spec.parent) && !authorizer.group(${literal(HNC_GROUP)}).resource("hierarchyconfigurations").check("delete").allowed())`;

const parentIn = (object: string): string =>
  `(${object} != null && has(${object}.spec) && has(${object}.spec.parent) ? ${object}.spec.parent : "")`;
const ownersOf = (object: string): string =>
  `(${object} != null && has(${object}.metadata.ownerReferences) ? ${object}.metadata.ownerReferences : [])`;

/** The rest of a configuration is HNC's business while it runs. */
export const CONFIGURATION_MAY_MOVE = `request.operation == "DELETE" || ${parentIn("object")} != ${parentIn("oldObject")} || ${ownersOf("object")} != ${ownersOf("oldObject")}`;

/**
 * False for a new child of one of `parents`, if the webhook would have nothing against it: it
 * brings no mark of its own, and its author has the parent's consent.
 */
export function isNotFreeChild(rules: Rules, parents: readonly string[]): string {
  const { besideHnc, parentLabel } = rules;
  const [labels, annotations] = [mapOf("object", "labels"), mapOf("object", "annotations")];
  const valueOr = (map: string, key: string, otherwise: string): string =>
    `(${literal(key)} in ${map} ? ${map}[${literal(key)}] : ${otherwise})`;
  const labelled = parentLabel ? valueOr(labels, parentLabel, '""') : '""';
  const parent = valueOr(annotations, SUBNAMESPACE_ANNOTATION, labelled);
  const mayUpdate = (group: string, resource: string, name = ""): string =>
    `authorizer.group(${literal(group)}).resource(${literal(resource)}).namespace(${parent})${name}.check("update").allowed()`;
  const isMark = `key == ${literal(HOLDER_LABEL)} || key.endsWith(${literal(TREE_LABEL_SUFFIX)})`;
  const free = [
    'request.operation == "CREATE"',
    `${parent} in ${literal(parents)}`,
    `!(${literal(MANAGER_ANNOTATION)} in ${annotations})`,
    ...(besideHnc ? [] : [`!${labels}.exists(key, ${isMark})`]),
    `(${mayUpdate(HNC_GROUP, "hierarchyconfigurations")} || ${mayUpdate("", "namespaces", `.name(${parent})`)})`,
  ];
  return parents.length === 0 ? "true" : `!(${free.join(" && ")})`;
}

export function namespaceNeedsReview({ besideHnc, parentLabel }: Rules): string {
  const labels = [LIMITED_LABEL, ...(parentLabel ? [parentLabel] : [])];
  const isGuardedLabel = besideHnc
    ? `key in ${literal(labels)}`
    : `key in ${literal([...labels, HOLDER_LABEL])} || key.endsWith(${literal(TREE_LABEL_SUFFIX)})`;
  const edited = [
    changes("labels", isGuardedLabel),
    changes("annotations", `key in ${literal([SUBNAMESPACE_ANNOTATION, MANAGER_ANNOTATION])}`),
  ].join(" || ");
  const subnamespace = `${literal(SUBNAMESPACE_ANNOTATION)} in ${mapOf("oldObject", "annotations")}`;
  const holder = `${literal(HOLDER_LABEL)} in ${mapOf("oldObject", "labels")}`;
  return `request.operation == "DELETE" ? (${subnamespace} || ${holder}) : (${edited})`;
}

export function namespaceNeedsLabels({ besideHnc, parentLabel }: Rules): string {
  const labels = mapOf("object", "labels");
  const isChild = [
    `${literal(SUBNAMESPACE_ANNOTATION)} in ${mapOf("object", "annotations")}`,
    ...(parentLabel ? [`${literal(parentLabel)} in ${labels}`] : []),
  ].join(" || ");
  const included = `${literal(INCLUDED_LABEL)} in ${labels} && ${labels}[${literal(INCLUDED_LABEL)}] == "true"`;
  const mayLack = `(${isChild}) && !(${literal(LIMITED_LABEL)} in ${labels})`;
  return besideHnc ? mayLack : `${mayLack} || !(${included})`;
}

function changes(field: "labels" | "annotations", isGuarded: string): string {
  const [now, before] = [mapOf("object", field), mapOf("oldObject", field)];
  const set = `${now}.exists(key, (${isGuarded}) && !(key in ${before} && ${before}[key] == ${now}[key]))`;
  const removed = `${before}.exists(key, (${isGuarded}) && !(key in ${now}))`;
  return `${set} || ${removed}`;
}

function mapOf(object: "object" | "oldObject", field: "labels" | "annotations"): string {
  return `(${object} != null && has(${object}.metadata.${field}) ? ${object}.metadata.${field} : {})`;
}

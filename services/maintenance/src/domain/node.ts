import type { ObjectMeta } from "@paddock/kube/objects";
import { type MaintenanceData, NO_DATA, parseData } from "./annotation.ts";
import type { PluginNode } from "./checks/types.ts";
import { DEFAULT_PROFILE, type MaintenanceConfig, type Profile, type State } from "./config.ts";
import { type CordonSetter, cordonSetter } from "./inheriting.ts";
import {
  CORDON_ANNOTATION,
  DATA_ANNOTATION,
  PROFILE_LABEL,
  PROGRESS_ANNOTATION,
  STATE_LABEL,
} from "./keys.ts";
import { parseProgress, type Standing } from "./progress.ts";

/** As much of a Node's JSON as is read. */
export interface NodeObject {
  readonly metadata: ObjectMeta;
  readonly spec?: { readonly unschedulable?: boolean };
  readonly status?: { readonly conditions?: PluginNode["conditions"] };
}

/** One version of a Node, with its annotations parsed once. */
export interface NodeView extends PluginNode, Standing {
  readonly uid: string;
  readonly resourceVersion: string;
  readonly finalizers: readonly string[];
  /** Undefined if it has no cordon, or if its managed fields do not say. */
  readonly cordonSetBy: CordonSetter | undefined;
  /** False only if the node says so: one that has reported nothing yet is not broken. */
  readonly ready: boolean;
  /** The names in its profile label, known or not. */
  readonly named: readonly string[];
  readonly data: MaintenanceData;
  /** Why upstream's annotation cannot be read. `data` is then empty. */
  readonly corruption: string | undefined;
  /** The Node itself says that it is in maintenance, whether or not it has a slot. */
  readonly maintained: boolean;
  /** It is in maintenance, cordoned, broken or being deleted. */
  readonly unavailable: boolean;
}

const NOTHING: readonly never[] = [];
const ONLY_DEFAULT = [DEFAULT_PROFILE];

export function viewOf({ metadata, spec, status }: NodeObject): NodeView {
  const { name, uid = "", resourceVersion = "", labels = {}, annotations = {} } = metadata;
  const conditions = (status?.conditions ?? []).map(({ type, status }) => ({ type, status }));
  const parsed = parseData(annotations[DATA_ANNOTATION]);
  const [data, corruption] = typeof parsed === "string" ? [NO_DATA, parsed] : [parsed];
  const unschedulable = spec?.unschedulable === true;
  const cordonSetBy = unschedulable ? cordonSetter(metadata) : undefined;
  // Whoever lifted our cordon ended our claim on it, even if they set their own before we looked.
  const mayBeOurs = unschedulable && cordonSetBy !== "person";
  const ready = conditions.every(({ type, status }) => type !== "Ready" || status === "True");
  const state = labels[STATE_LABEL] ?? furthestState(data.profiles.values());
  const maintained = state === "in-maintenance" || (corruption !== undefined && unschedulable);
  return {
    name,
    uid,
    resourceVersion,
    labels,
    annotations,
    finalizers: metadata.finalizers ?? NOTHING,
    conditions,
    unschedulable,
    cordonSetBy,
    ready,
    named: listIn(labels[PROFILE_LABEL], "--"),
    data,
    corruption,
    profiles: data.profiles,
    progress: parseProgress(annotations[PROGRESS_ANNOTATION]),
    cordonedFor: mayBeOurs ? listIn(annotations[CORDON_ANNOTATION], ",") : NOTHING,
    maintained,
    unavailable: maintained || unschedulable || !ready || metadata.deletionTimestamp !== undefined,
  };
}

export function profileNames({ named }: NodeView): readonly string[] {
  return named.length > 0 ? named : ONLY_DEFAULT;
}

/** The profiles that run on the node, in the label's order. */
export function profilesOf(node: NodeView, config: MaintenanceConfig | undefined): Profile[] {
  if (!config || node.corruption !== undefined) return [];
  return profileNames(node).flatMap((name) => config.profiles.get(name) ?? []);
}

export function furthestState(records: Iterable<{ current: State } | undefined>): State {
  let furthest: State = "operational";
  for (const record of records) {
    if (record?.current === "in-maintenance") return record.current;
    if (record?.current === "maintenance-required") furthest = record.current;
  }
  return furthest;
}

function listIn(text: string | undefined, separator: string): readonly string[] {
  return text ? [...new Set(text.split(separator))] : NOTHING;
}

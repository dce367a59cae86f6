import { formatData, type ProfileRecord, type Stamp } from "./annotation.ts";
import type { Labels, PluginNode } from "./checks/types.ts";
import type { Profile } from "./config.ts";
import {
  CORDON_ANNOTATION,
  DATA_ANNOTATION,
  FENCE_ANNOTATION,
  PROGRESS_ANNOTATION,
  STATE_LABEL,
} from "./keys.ts";
import { furthestState, type NodeView } from "./node.ts";
import { formatProgress, type Progress, type Standing } from "./progress.ts";
import { applyEdit, type NodeDraft } from "./triggers/edit.ts";

type Changes = Record<string, string | null>;

/** A merge patch. Its resourceVersion makes it fail on any Node but the one that it was made for. */
export interface NodePatch {
  readonly metadata: {
    readonly resourceVersion: string;
    readonly labels?: Changes | undefined;
    readonly annotations?: Changes | undefined;
    readonly finalizers?: readonly string[] | undefined;
  };
  readonly spec?: { readonly unschedulable: true | null } | undefined;
}

/** A Node as a pass is changing it. Members are replaced and never changed, so a copy is cheap. */
export class Draft implements NodeDraft, Standing {
  readonly #node: NodeView;
  labels: Labels;
  annotations: Labels;
  finalizers: readonly string[];
  unschedulable: boolean;
  cordonedFor: readonly string[];
  profiles: ReadonlyMap<string, ProfileRecord>;
  notifications: ReadonlyMap<string, Stamp>;
  progress: ReadonlyMap<string, Progress>;

  constructor(node: NodeView, from?: Draft) {
    const source = from ?? node;
    this.#node = node;
    this.labels = source.labels;
    this.annotations = source.annotations;
    this.finalizers = source.finalizers;
    this.unschedulable = source.unschedulable;
    this.cordonedFor = source.cordonedFor;
    this.profiles = source.profiles;
    this.notifications = (from ?? node.data).notifications;
    this.progress = source.progress;
  }

  /** The node as it stands now, for checks and messages. */
  get snapshot(): PluginNode {
    const { name, labels, annotations, conditions } = this.#node;
    if (labels === this.labels && annotations === this.annotations) return this.#node;
    return { name, labels: this.labels, annotations: this.annotations, conditions };
  }

  setRecord(profile: string, record: ProfileRecord | undefined): void {
    this.profiles = withEntry(this.profiles, profile, record);
  }

  setStamp(key: string, stamp: Stamp | undefined): void {
    this.notifications = withEntry(this.notifications, key, stamp);
  }

  setProgress(profile: string, progress: Progress | undefined): void {
    this.progress = withEntry(this.progress, profile, progress);
  }

  /** Someone else's cordon stays theirs. */
  cordon(owner: string): void {
    const isForeign = this.unschedulable && this.cordonedFor.length === 0;
    if (isForeign || this.cordonedFor.includes(owner)) return;
    this.unschedulable = true;
    this.cordonedFor = [...this.cordonedFor, owner];
  }

  uncordon(owner: string): void {
    if (!this.cordonedFor.includes(owner)) return;
    this.cordonedFor = this.cordonedFor.filter((other) => other !== owner);
    this.unschedulable = this.cordonedFor.length > 0;
  }

  /** Brings upstream's annotation and label into line with the records. */
  publish(profiles: readonly Profile[]): void {
    const { data } = this.#node;
    const same = this.profiles === data.profiles && this.notifications === data.notifications;
    const text = same && data.current ? this.#node.annotations[DATA_ANNOTATION] : formatData(this);
    this.#annotate(DATA_ANNOTATION, text);
    const state = furthestState(profiles.map(({ name }) => this.profiles.get(name)));
    applyEdit(this, { kind: "label", key: STATE_LABEL, value: state });
  }

  /** Undefined if nothing has changed. */
  patch(): NodePatch | undefined {
    const node = this.#node;
    const { resourceVersion } = node;
    this.#annotate(CORDON_ANNOTATION, this.cordonedFor.join(",") || undefined);
    if (this.progress !== node.progress || this.progress.size === 0) {
      this.#annotate(PROGRESS_ANNOTATION, formatProgress(this.progress));
    }
    const labels = changes(node.labels, this.labels);
    const annotations = changes(node.annotations, this.annotations);
    const sameFinalizers = String(this.finalizers) === String(node.finalizers);
    const finalizers = sameFinalizers ? undefined : this.finalizers;
    const sameCordon = this.unschedulable === node.unschedulable;
    const spec = sameCordon ? undefined : { unschedulable: this.unschedulable || null };
    if (!labels && !annotations && !finalizers && !spec) return undefined;
    return { metadata: { resourceVersion, labels, annotations, finalizers }, spec };
  }

  /** One that moves the resourceVersion even if nothing has changed. */
  forcedPatch(): NodePatch {
    const { resourceVersion } = this.#node;
    const annotations = { [FENCE_ANNOTATION]: resourceVersion };
    return this.patch() ?? { metadata: { resourceVersion, annotations } };
  }

  #annotate(key: string, value: string | undefined): void {
    applyEdit(this, { kind: "annotation", key, value });
  }
}

function withEntry<T>(map: ReadonlyMap<string, T>, key: string, value: T | undefined) {
  if (map.get(key) === value) return map;
  const copy = new Map(map);
  if (value === undefined) copy.delete(key);
  else copy.set(key, value);
  return copy;
}

function changes(before: Labels, after: Labels): Changes | undefined {
  if (before === after) return undefined;
  const changed: [string, string | null][] = Object.entries(after).filter(
    ([key, value]) => before[key] !== value,
  );
  for (const key of Object.keys(before)) if (!Object.hasOwn(after, key)) changed.push([key, null]);
  return changed.length === 0 ? undefined : Object.fromEntries(changed);
}

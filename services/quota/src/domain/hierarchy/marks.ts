import { labelKeyProblem, labelValueProblem } from "@paddock/resources";
import type { Forest } from "./forest.ts";
import {
  HOLDER_LABEL,
  INCLUDED_LABEL,
  LIMITED_LABEL,
  SUBNAMESPACE_ANNOTATION,
  TREE_LABEL_SUFFIX,
} from "./names.ts";
import type { ManagedMetadata } from "./objects.ts";
import { managerOf } from "./rules.ts";

type Field = "labels" | "annotations";
type Entries = Map<string, string>;

/** Part of a merge patch: null removes a key. */
export type MarkChanges = Partial<Record<Field, Record<string, string | null>>>;

/** What must change in a namespace's labels and annotations, if anything must. */
export function markChanges(
  forest: Forest,
  name: string,
  limited: boolean,
): MarkChanges | undefined {
  const namespace = forest.namespace(name);
  if (!namespace) return undefined;
  const { rules } = forest;
  const wanted = { labels: new Map<string, string>(), annotations: new Map<string, string>() };
  const included = forest.includes(name);
  const inherits = !rules.besideHnc && included && !managerOf(namespace);
  if (limited && included) wanted.labels.set(LIMITED_LABEL, "true");
  if (!rules.besideHnc && included) {
    wanted.labels.set(INCLUDED_LABEL, "true").set(name + TREE_LABEL_SUFFIX, "0");
    if (forest.anchorsIn(name).size > 0) wanted.labels.set(HOLDER_LABEL, "true");
  }
  if (inherits) inherit(forest, forest.ancestry(name).path, 0, wanted);

  const isOurs = (field: Field, key: string): boolean => {
    if (inherits && rules.manages[field](key)) return true;
    if (field === "annotations") return false;
    if (key === INCLUDED_LABEL) return !rules.besideHnc;
    return key === LIMITED_LABEL || key === HOLDER_LABEL || (inherits && isTreeLabel(key));
  };
  const changes: MarkChanges = {};
  for (const field of ["labels", "annotations"] as const) {
    const present = new Map(Object.entries(namespace.metadata[field] ?? {}));
    const stale = [...present.keys()].filter(
      (key) => !wanted[field].has(key) && isOurs(field, key),
    );
    const missing = [...wanted[field]].filter(([key, value]) => present.get(key) !== value);
    const entries = [...missing, ...stale.map((key) => [key, null] as const)];
    if (entries.length > 0) changes[field] = Object.fromEntries(entries);
  }
  return changes.labels || changes.annotations ? changes : undefined;
}

/** Everything that a new subnamespace needs, so that one write makes it. */
export function subnamespaceMarks(
  forest: Forest,
  { parent, name, limited }: { parent: string; name: string; limited: boolean },
): Record<Field, Record<string, string>> {
  const marks = {
    labels: new Map([
      [INCLUDED_LABEL, "true"],
      [name + TREE_LABEL_SUFFIX, "0"],
    ]),
    annotations: new Map([[SUBNAMESPACE_ANNOTATION, parent]]),
  };
  if (limited) marks.labels.set(LIMITED_LABEL, "true");
  addManaged(forest, forest.anchor(parent, name)?.spec ?? {}, marks);
  inherit(forest, forest.ancestry(parent).path, 1, marks);
  return {
    labels: Object.fromEntries(marks.labels),
    annotations: Object.fromEntries(marks.annotations),
  };
}

export function isTreeLabel(key: string): boolean {
  return key.endsWith(TREE_LABEL_SUFFIX);
}

/** Goes upwards, so that an ancestor's value beats a descendant's. */
function inherit(
  forest: Forest,
  path: readonly string[],
  firstDepth: number,
  marks: Record<Field, Entries>,
): void {
  for (const [index, name] of path.entries()) {
    const depth = firstDepth + index;
    marks.labels.set(name + TREE_LABEL_SUFFIX, `${depth}`);
    addManaged(forest, forest.managedMetadata(name), marks);
    const namespace = forest.namespace(name);
    if (!namespace || !managerOf(namespace)) continue;
    const { labels = {}, annotations = {} } = namespace.metadata;
    addManaged(forest, { labels: pairs(labels), annotations: pairs(annotations) }, marks);
    for (const [key, above] of Object.entries(labels)) {
      if (isTreeLabel(key) && /^\d+$/.test(above))
        marks.labels.set(key, `${depth + Number(above)}`);
    }
  }
}

function addManaged({ rules }: Forest, managed: ManagedMetadata, marks: Record<Field, Entries>) {
  for (const field of ["labels", "annotations"] as const) {
    for (const { key, value } of managed[field] ?? []) {
      if (!rules.manages[field](key)) continue;
      // One that was stored past the webhook would fail the write of all the others.
      const problem = labelKeyProblem(key) ?? (field === "labels" && labelValueProblem(value));
      if (!problem) marks[field].set(key, value);
    }
  }
}

function pairs(entries: Record<string, string>): { key: string; value: string }[] {
  return Object.entries(entries).map(([key, value]) => ({ key, value }));
}

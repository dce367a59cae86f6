import type { Forest } from "./forest.ts";
import { HOLDER_FINALIZER } from "./names.ts";
import type { Configuration, ConfigurationSpec, HierarchyCondition } from "./objects.ts";
import { isTerminating, ownerOf } from "./rules.ts";

/** The parts of a HierarchyConfiguration that are the service's to write. */
export interface ConfigurationState {
  readonly finalizers: readonly string[];
  readonly spec: ConfigurationSpec;
  readonly children: readonly string[];
  readonly conditions: readonly HierarchyCondition[];
}

export function conditionsOf(forest: Forest, name: string): HierarchyCondition[] {
  const conditions: HierarchyCondition[] = [];
  const add = (type: HierarchyCondition["type"], reason: string, message: string) =>
    conditions.push({ type, status: "True", reason, message });
  const { path, halt } = forest.ancestry(name);
  if (halt && path.length === 1) add("ActivitiesHalted", halt.reason, halt.message);
  if (halt && path.length > 1) {
    const message = `Ancestor "${path.at(-1)}" is halted: ${halt.message}`;
    add("ActivitiesHalted", "AncestorHaltActivities", message);
  }
  const owner = ownerOf(forest.namespace(name));
  if (owner !== undefined && !forest.anchor(owner, name)) {
    add(
      "BadConfiguration",
      "SubnamespaceAnchorMissing",
      `Namespace "${owner}" has no anchor for it`,
    );
  }
  const managed = forest.managedMetadata(name);
  for (const [field, reason] of [
    ["labels", "IllegalManagedLabel"],
    ["annotations", "IllegalManagedAnnotation"],
  ] as const) {
    const keys = (managed[field] ?? []).map(({ key }) => key);
    const illegal = keys.filter((key) => !forest.rules.manages[field](key)).join(", ");
    if (illegal) add("BadConfiguration", reason, `Not in --quota-managed-${field}: ${illegal}`);
  }
  return conditions;
}

/** What a namespace's configuration must be changed to, or undefined if it is right as it is. */
export function configurationChange(
  forest: Forest,
  name: string,
  nowMs: number,
): ConfigurationState | undefined {
  const namespace = forest.namespace(name);
  const stored = forest.configuration(name);
  if (!namespace || (!stored && isTerminating(namespace))) return undefined;
  const present = stateOf(stored);
  const included = forest.includes(name);

  // While its namespace is being deleted, it must keep saying whether deletion cascades.
  const deletedAlone = isTerminating(stored) && !isTerminating(namespace);
  const held = present.finalizers.includes(HOLDER_FINALIZER);
  const holds =
    included &&
    forest.anchorsIn(name).size > 0 &&
    !deletedAlone &&
    (held || !isTerminating(stored));
  const others = present.finalizers.filter((finalizer) => finalizer !== HOLDER_FINALIZER);
  const finalizers =
    holds === held ? present.finalizers : holds ? [...others, HOLDER_FINALIZER] : others;

  const owner = included ? ownerOf(namespace) : undefined;
  const spec = owner
    ? { ...present.spec, parent: owner, ...forest.managedMetadata(name) }
    : present.spec;
  const children = included ? [...forest.childrenOf(name)].toSorted() : [];
  const conditions = (included ? conditionsOf(forest, name) : []).map((condition) => {
    const known = present.conditions.find(({ reason }) => reason === condition.reason);
    const now = new Date(nowMs).toISOString().replace(/\.\d+/, "");
    return { ...condition, lastTransitionTime: known?.lastTransitionTime ?? now };
  });
  const wanted = isTerminating(namespace)
    ? { ...present, finalizers }
    : { finalizers, spec, children, conditions };
  return fingerprint(wanted) === fingerprint(present) ? undefined : wanted;
}

function stateOf(stored: Configuration | undefined): ConfigurationState {
  return {
    finalizers: stored?.metadata.finalizers ?? [],
    spec: stored?.spec ?? {},
    children: stored?.status?.children ?? [],
    conditions: stored?.status?.conditions ?? [],
  };
}

function fingerprint({ finalizers, spec, children, conditions }: ConfigurationState): string {
  const said = conditions.map(({ type, reason, message }) => [type, reason, message]);
  const { parent, labels = [], annotations = [] } = spec;
  return JSON.stringify([finalizers, parent, labels, annotations, children, said]);
}

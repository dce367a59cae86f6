import { sameJson } from "@paddock/kube/json";
import {
  HNC_GROUP,
  HOLDER_LABEL,
  LIMITED_LABEL,
  MANAGER_ANNOTATION,
  SUBNAMESPACE_ANNOTATION,
  SYSTEM_NAMESPACES,
} from "./names.ts";
import type { ConfigurationSpec, Namespace } from "./objects.ts";

/** What the operator has chosen. */
export interface Rules {
  readonly besideHnc: boolean;
  readonly parentLabel: string | undefined;
  readonly excluded: ReadonlySet<string>;
  /** Whether a key is one that a hierarchy passes down, and removes where it does not. */
  readonly manages: Readonly<Record<"labels" | "annotations", (key: string) => boolean>>;
}

export interface Choices {
  readonly besideHnc?: boolean;
  readonly parentLabel?: string | undefined;
  readonly excluded?: readonly string[];
  readonly managedLabels?: string | undefined;
  readonly managedAnnotations?: string | undefined;
}

export function rulesOf(choices: Choices = {}): Rules {
  const { besideHnc = false, parentLabel, excluded = [] } = choices;
  // However wide the pattern, tenants must not get to write what the hierarchy rests on.
  const reserved = [LIMITED_LABEL, HOLDER_LABEL, parentLabel, "kubernetes.io/metadata.name"];
  const matcher = (pattern: string | undefined) => {
    if (pattern === undefined) return () => false;
    const whole = new RegExp(`^(?:${pattern})$`);
    return (key: string) =>
      whole.test(key) && !reserved.includes(key) && !key.includes(`${HNC_GROUP}/`);
  };
  return {
    besideHnc,
    parentLabel,
    excluded: new Set([...SYSTEM_NAMESPACES, ...excluded]),
    manages: {
      labels: matcher(choices.managedLabels),
      annotations: matcher(choices.managedAnnotations),
    },
  };
}

/** The other system that owns the namespace's place in a tree, if there is one. */
export function managerOf(namespace: Namespace | undefined): string | undefined {
  const manager = namespace?.metadata.annotations?.[MANAGER_ANNOTATION];
  return manager && manager !== HNC_GROUP ? manager : undefined;
}

/** The namespace whose anchor made this one. */
export function ownerOf(namespace: Namespace | undefined): string | undefined {
  if (managerOf(namespace)) return undefined;
  return namespace?.metadata.annotations?.[SUBNAMESPACE_ANNOTATION] || undefined;
}

export function isTerminating(object: Namespace | undefined): boolean {
  return object?.metadata.deletionTimestamp !== undefined;
}

/** The garbage collector deletes what has lost its owners, so naming one is as good as deleting. */
export function changesOwners(before: Namespace | undefined, after: Namespace): boolean {
  const [old, owners] = [before, after].map((each) => each?.metadata.ownerReferences ?? []);
  return Boolean(owners?.length) && !sameJson(old, owners);
}

/** The annotation beats the configuration, which beats the label. */
export function declaredParent(
  { parentLabel }: Rules,
  namespace: Namespace,
  spec: ConfigurationSpec | undefined,
): string | undefined {
  const { name, labels } = namespace.metadata;
  const labelled = parentLabel === undefined ? undefined : labels?.[parentLabel];
  // Tools that group namespaces by a label often put it on the group's head too.
  const fromLabel = labelled === name ? undefined : labelled;
  const fromHnc = managerOf(namespace) ? undefined : ownerOf(namespace) || spec?.parent;
  return fromHnc || fromLabel || undefined;
}

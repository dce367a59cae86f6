import { labelKeyProblem, labelValueProblem } from "@paddock/resources";
import { conflict, type Denial, forbidden, invalid } from "./denial.ts";
import type { Forest } from "./forest.ts";
import { isTreeLabel } from "./marks.ts";
import { CONFIGURATION_NAME, HNC_GROUP, HOLDER_LABEL, LIMITED_LABEL } from "./names.ts";
import type { ConfigurationSpec, ManagedMetadata, Namespace } from "./objects.ts";
import { managerOf, ownerOf, type Rules } from "./rules.ts";

export const CONFIGURATION_SUBJECT = {
  resource: `hierarchyconfigurations.${HNC_GROUP}`,
  name: CONFIGURATION_NAME,
};

/** Entries that were there before are left alone, so that they do not block other edits. */
export function checkManagedMetadata(
  rules: Rules,
  managed: ManagedMetadata = {},
  before: ManagedMetadata = {},
): Denial | undefined {
  const problems: string[] = [];
  for (const field of ["labels", "annotations"] as const) {
    for (const [index, { key, value }] of (managed[field] ?? []).entries()) {
      if (before[field]?.some((old) => old.key === key && old.value === value)) continue;
      const report = (part: string, text: string, problem: string | undefined): void => {
        const path = `spec.${field}[${index}].${part}`;
        if (problem) problems.push(`${path}: Invalid value: ${JSON.stringify(text)}: ${problem}`);
      };
      const unmanaged = rules.manages[field](key)
        ? undefined
        : `must match --quota-managed-${field}`;
      report("key", key, labelKeyProblem(key) ?? unmanaged);
      if (field === "labels") report("value", value, labelValueProblem(value));
    }
  }
  return problems.length > 0 ? invalid("spec", problems) : undefined;
}

/** Whether `spec.parent` is this namespace's to change at all. */
export function checkParentField(
  namespace: Namespace,
  before: ConfigurationSpec | undefined,
  { parent = "" }: ConfigurationSpec,
): Denial | undefined {
  if (parent === (before?.parent ?? "")) return undefined;
  const { name } = namespace.metadata;
  const [manager, owner] = [managerOf(namespace), ownerOf(namespace)];
  if (manager && parent) {
    const why = `namespace "${name}" is managed by "${manager}", so it cannot have a parent here`;
    return forbidden(CONFIGURATION_SUBJECT, why);
  }
  if (owner === undefined || owner === parent) return undefined;
  const why = `illegal parent: Cannot set the parent of "${name}" to "${parent || "<none>"}" because it's a subnamespace of "${owner}"`;
  return conflict(CONFIGURATION_SUBJECT, why);
}

/** Guards the labels that are ours to write, and keeps a child from changing its manager. */
export function checkNamespaceEdit(
  forest: Forest,
  { before, after, limited }: { before: Namespace | undefined; after: Namespace; limited: boolean },
): Denial | undefined {
  const { name } = after.metadata;
  const subject = { resource: "namespaces", name };
  const [old, labels] = [before?.metadata.labels ?? {}, after.metadata.labels ?? {}];
  const drops = (key: string) => old[key] !== undefined && labels[key] !== old[key];
  if (limited && drops(LIMITED_LABEL)) {
    return forbidden(subject, `cannot change the label "${LIMITED_LABEL}" while a quota applies`);
  }
  if (forest.rules.besideHnc) return undefined;
  if (drops(HOLDER_LABEL) && forest.anchorsIn(name).size > 0) {
    return forbidden(subject, `cannot change the label "${HOLDER_LABEL}" while it holds anchors`);
  }
  const manager = managerOf(after);
  if (manager === undefined) {
    const keys = Object.keys({ ...old, ...labels });
    const edited = keys.find((key) => isTreeLabel(key) && old[key] !== labels[key]);
    if (edited === undefined) return undefined;
    return forbidden(
      subject,
      `cannot set or modify tree label "${edited}": change the parent instead`,
    );
  }
  const parent = ownerOf(before) ?? forest.configuration(name)?.spec?.parent;
  if (!parent || managerOf(before)) return undefined;
  const why = `is a child of "${parent}": make it a root before "${manager}" manages it`;
  return forbidden(subject, why);
}

import { quoted, ResourceError } from "./error.ts";
import { fieldsOf, itemsOf, textOf } from "./shapes.ts";

export type TaintEffect = "NoSchedule" | "PreferNoSchedule" | "NoExecute";

export interface Taint {
  readonly key: string;
  readonly value: string;
  readonly effect: TaintEffect;
}

/** An undefined part matches any. */
export interface Toleration {
  readonly key: string | undefined;
  readonly value: string | undefined;
  readonly effect: TaintEffect | undefined;
}

/** Reads a node's `spec.taints`. */
export function taintsOf(list: unknown, field = "spec.taints"): Taint[] {
  return itemsOf(list, field).map((item, at) => {
    const path = `${field}[${at}]`;
    const { key, value, effect } = fieldsOf(item, path);
    return {
      key: textOf(key, `${path}.key`),
      value: textOf(value, `${path}.value`),
      effect: effectOf(effect, `${path}.effect`),
    };
  });
}

/** Reads a pod's `spec.tolerations`. */
export function tolerationsOf(list: unknown, field = "spec.tolerations"): Toleration[] {
  return itemsOf(list, field).map((item, at) => {
    const path = `${field}[${at}]`;
    const { key, operator, value, effect } = fieldsOf(item, path);
    if (operator && operator !== "Equal" && operator !== "Exists") {
      throw new ResourceError(`${path}.operator`, `${quoted(operator)} is not Equal or Exists`);
    }
    return {
      key: textOf(key, `${path}.key`) || undefined,
      value: operator === "Exists" ? undefined : textOf(value, `${path}.value`),
      effect: effect ? effectOf(effect, `${path}.effect`) : undefined,
    };
  });
}

export function tolerates(tolerations: readonly Toleration[], taint: Taint): boolean {
  return tolerations.some(
    ({ key = taint.key, value = taint.value, effect = taint.effect }) =>
      key === taint.key && value === taint.value && effect === taint.effect,
  );
}

/** The first taint that keeps a pod with these tolerations from being scheduled. */
export function untoleratedTaint(
  taints: readonly Taint[],
  tolerations: readonly Toleration[],
): Taint | undefined {
  return taints.find(
    (taint) => taint.effect !== "PreferNoSchedule" && !tolerates(tolerations, taint),
  );
}

/** As kubectl writes it. */
export function formatTaint({ key, value, effect }: Taint): string {
  return value === "" ? `${key}:${effect}` : `${key}=${value}:${effect}`;
}

function effectOf(value: unknown, field: string): TaintEffect {
  if (value === "NoSchedule" || value === "PreferNoSchedule" || value === "NoExecute") return value;
  const problem = `${quoted(value)} is not one of NoSchedule, PreferNoSchedule and NoExecute`;
  throw new ResourceError(field, problem);
}

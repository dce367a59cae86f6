import { CelError, CelTimeout, type Condition } from "@paddock/cel";
import { conditionOf, isRecord, type KubeObject, nameKey } from "@paddock/kube/objects";
import { compileTemplate } from "../template/compile.ts";
import { judgeCondition, type WantedCondition } from "./node.ts";
import type { CheckContext, ObjectTarget, Verdict } from "./types.ts";
import { probing, type Rule, undecided, verdict } from "./verdict.ts";

export const NODE_NAME = compileTemplate("{{ .Node.Name }}");
export const HYPERVISOR: ObjectTarget = {
  apiVersion: "kvm.cloud.sap/v1",
  kind: "Hypervisor",
  name: NODE_NAME,
};

export const CEL_VARIABLES = ["object", "node", "profile", "state"] as const;

/** What a check gives when its object does not exist. */
export const IF_ABSENT = ["fail", "pass", "error"] as const;
type IfAbsent = (typeof IF_ABSENT)[number];

/**
 * An expression that ran out of time stalled the process, and would do so for every node. Yet a
 * process that was paused or throttled looks the same, so it is tried again after this long.
 */
const TIMEOUT_REST_MS = 60_000;

export interface CelTest {
  readonly text: string;
  readonly condition: Condition<(typeof CEL_VARIABLES)[number]>;
}

export function cel(
  name: string,
  target: ObjectTarget,
  ifAbsent: IfAbsent,
  { text, condition }: CelTest,
): Rule {
  let rest: { readonly timeout: CelTimeout; readonly untilMs: number } | undefined;
  return onObject(name, target, ifAbsent, (object, { node, profile, state, nowMs }) => {
    const metadata = { name: node.name, labels: node.labels, annotations: node.annotations };
    if (rest && nowMs >= rest.untilMs) rest = undefined;
    const result = rest?.timeout ?? condition({ object, node: { metadata }, profile, state });
    if (result instanceof CelTimeout)
      rest ??= { timeout: result, untilMs: nowMs + TIMEOUT_REST_MS };
    if (!(result instanceof CelError)) return verdict(result, `${text} is ${result}`);
    // The evaluator's message may quote the data.
    const cause = object.kind === "Secret" ? "" : `: ${result.message}`;
    return undecided(`${text} has no value${cause}`);
  });
}

export type FieldValue = string | number | boolean | readonly string[];

export function checkHypervisor(name: string, fields: ReadonlyMap<string, FieldValue>): Rule {
  return onObject(name, HYPERVISOR, "error", ({ status }) => {
    for (const [key, value] of fields) {
      const found = JSON.stringify((isRecord(status) ? status[key] : undefined) ?? zeroOf(value));
      const wanted = JSON.stringify(value);
      if (found !== wanted) return verdict(false, `status.${key} is ${found}, not ${wanted}`);
    }
    return verdict(true, "its status matches");
  });
}

/** The operator leaves a field out when it has this value. */
function zeroOf(value: FieldValue): FieldValue {
  if (typeof value === "object") return [];
  return typeof value === "string" ? "" : typeof value === "number" ? 0 : false;
}

export function hypervisorCondition(name: string, wanted: WantedCondition): Rule {
  return onObject(name, HYPERVISOR, "error", (object) =>
    judgeCondition(conditionOf(object, wanted.type), wanted),
  );
}

function onObject(
  name: string,
  target: ObjectTarget,
  ifAbsent: IfAbsent,
  judge: (object: KubeObject, context: CheckContext) => Verdict,
): Rule {
  const missing = "it does not exist";
  const absent = ifAbsent === "error" ? undecided(missing) : verdict(ifAbsent === "pass", missing);
  return probing(name, { kind: "object", target }, ({ ref, object }, context) => {
    const { reason, ...rest } = object ? judge(object, context) : absent;
    return { reason: `${ref.kind} ${nameKey(ref)}: ${reason}`, ref, ...rest };
  });
}

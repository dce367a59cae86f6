import { CelTimeout } from "@paddock/cel";
import { listAt } from "@paddock/kube/json";
import type { KubeObject } from "@paddock/kube/objects";
import { failed, type Health, kstatus, READY, type Viewpoint, waiting } from "./kstatus.ts";
import type { Expressions } from "./objects.ts";
import { isSecret } from "./secrets.ts";
import type { Conditions } from "./step.ts";

/** A step's own conditions, or else kstatus. One with no value yet counts as false. */
export function healthOf(
  object: KubeObject,
  { readyWhen, failedWhen }: Conditions,
  expressions: Expressions,
  viewpoint: Viewpoint,
): Health {
  // An expression on a Secret may spell out a value, and its error may quote one.
  const discreet = isSecret(object);
  const quote = (text: string): string => (discreet ? "its condition" : `\`${text}\``);
  const tooSlow = (text: string, { message }: CelTimeout): Health =>
    failed(`${quote(text)} cannot be evaluated: ${message}`);
  if (failedWhen) {
    const broken = expressions.evaluate(failedWhen, object);
    if (broken === true) return failed(`${quote(failedWhen)} is true`);
    if (broken instanceof CelTimeout) return tooSlow(failedWhen, broken);
  }
  if (!readyWhen) return kstatus(object, viewpoint);
  const ready = expressions.evaluate(readyWhen, object);
  if (ready === true) return READY;
  const why = ready === false || discreet ? "" : `: ${ready.message.slice(0, 200)}`;
  if (ready instanceof CelTimeout) return tooSlow(readyWhen, ready);
  return waiting(`${quote(readyWhen)} is not true${why}`);
}

/** Why a deleted object is still there. */
export function lingering(object: KubeObject): string {
  const finalizers = [
    ...(object.metadata.finalizers ?? []),
    // A Namespace keeps its own here.
    ...listAt(object, "spec", "finalizers").filter((each) => typeof each === "string"),
  ];
  if (finalizers.length === 0) return "it is terminating";
  return `it is terminating, held by the finalizer ${finalizers.join(" and ")}`;
}

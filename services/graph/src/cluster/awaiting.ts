import type { KubeObject } from "@paddock/kube";
import { healthOf, lingering } from "../domain/health.ts";
import { failed, type Health, READY, waiting } from "../domain/kstatus.ts";
import type { Ref } from "../domain/ref.ts";
import type { Step } from "../domain/step.ts";
import { StepFailed } from "./failures.ts";
import type { Session, Task, Written } from "./session.ts";

interface Goal {
  readonly ref: Ref;
  readonly reason: "NOT_READY" | "TERMINATING";
  readonly known: Pick<Written, "object" | "resourceVersion">;
  judge(object: KubeObject | undefined): Health;
}

export function healthIn(session: Session, step: Step, object: KubeObject, gates: boolean): Health {
  return healthOf(object, step, session.expressions, { nowMs: session.client.clock.now(), gates });
}

export function untilReady(
  session: Session,
  task: Task,
  { step, known, gates }: { step: Step; known: Written; gates: boolean },
): Promise<void> {
  const judge = (object: KubeObject | undefined): Health => {
    // A step that wrote nothing waits for whichever object comes to have the name.
    if (known.uid === undefined && !object) return waiting("it does not exist");
    if (!object || (known.uid ?? object.metadata.uid) !== object.metadata.uid) {
      return failed("it was deleted before it became ready");
    }
    return healthIn(session, step, object, gates);
  };
  return until(session, task, { ref: step.ref, reason: "NOT_READY", known, judge });
}

export function untilGone(session: Session, task: Task, ref: Ref, last: KubeObject): Promise<void> {
  const { uid, resourceVersion } = last.metadata;
  const judge = (object: KubeObject | undefined): Health =>
    object && object.metadata.uid === uid ? waiting(lingering(object)) : READY;
  const known = { object: last, resourceVersion };
  // A pruned object may have been found in another version than the recorded one.
  const found = { ...ref, apiVersion: last.apiVersion };
  return until(session, task, { ref: found, reason: "TERMINATING", known, judge });
}

async function until(session: Session, task: Task, goal: Goal): Promise<void> {
  const { ref, reason, known } = goal;
  let why = "it has not been seen yet";
  const block = (message: string): void => {
    why = message;
    if (task.vertex.blocker?.message === message) return;
    task.update({ state: "WAITING", blocker: { reason, message } });
  };
  const verdictOn = (object: KubeObject | undefined): Health | undefined => {
    const health = goal.judge(object);
    if (health.state !== "waiting") return health;
    block(health.message);
    return undefined;
  };

  let listening = true;
  let judged: KubeObject | undefined;
  const verdict =
    (known.object && verdictOn(known.object)) ??
    (await session.waits
      .until<Health>(session.options.timeoutMs, (resolve) =>
        session.watches.observe({
          ref,
          resourceVersion: known.resourceVersion ?? "",
          see(object) {
            // Only a Pod's verdict can change with time alone.
            if (object && object === judged && ref.kind !== "Pod") return;
            judged = object;
            const found = listening && verdictOn(object);
            if (found) resolve(found);
          },
          trouble(message) {
            judged = undefined;
            if (listening) block(`it cannot be read: ${message}`);
          },
        }),
      )
      .finally(() => (listening = false)));
  if (!verdict) throw new StepFailed("TIMEOUT", `gave up waiting: ${why}`);
  if (verdict.state === "failed") throw new StepFailed("UNHEALTHY", verdict.message);
}

import { sleep, systemClock } from "@paddock/runtime/time";
import { between } from "../../soak/chance.ts";
import { type Actor, refusal, type Stage } from "../../soak/workload/actor.ts";

/** Each copy of the actor starts an operation no more often than this. */
export function paced<Plan>(actor: Actor<Plan>, everyMs: number, copies = 1): Actor<Plan> {
  return {
    ...actor,
    copies,
    async perform(plan, op, stage) {
      const rested = sleep(systemClock, everyMs, stage.signal);
      return actor.perform(plan, op, stage).finally(() => rested);
    },
  };
}

export interface Turn extends Stage {
  /** Never used before, and a valid name for anything. */
  readonly name: string;
  readonly pick: <Choice>(choices: readonly Choice[]) => Choice;
}

/** An actor that does the same each time, under a new name. */
export function chore(name: string, work: (turn: Turn) => Promise<unknown>): Actor<number> {
  return {
    name,
    copies: 1,
    plans: between(0, 999),
    async perform(roll, op, stage) {
      const pick: Turn["pick"] = (choices) => choices[roll % choices.length];
      await work({ ...stage, name: op.replaceAll(".", "-"), pick });
      return "done";
    },
  };
}

/** Rejects unless the call is refused with one of these reasons or codes. */
export function refused(call: Promise<unknown>, ...expected: string[]): Promise<string> {
  return call.then(
    () => Promise.reject(new Error(`a call was not refused with ${expected.join(" or ")}`)),
    (error: unknown) => refusal(error, ...expected),
  );
}

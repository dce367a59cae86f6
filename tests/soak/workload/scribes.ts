import fc from "fast-check";
import { SERVICE_NAMES, type ServiceName } from "../../support/fleet/index.ts";
import { between, percentOfTimes } from "../chance.ts";
import { sequenceOf, watch } from "../readers.ts";
import { noteOf, REGISTERS } from "../registers.ts";
import { type Actor, refusal, type Stage } from "./actor.ts";

const WATCH_MS = 400;
/** It gives up while its request may still be on the way. */
const HASTILY = { retryForMs: 0, attemptTimeoutMs: 1500 };

type Plan =
  | { readonly does: "write"; readonly hasty: boolean }
  /** `back` is how many of its own operations ago the register was written, if it was. */
  | { readonly does: "read"; readonly back: number; readonly watches: boolean };

/** For each service, clients that write its register, read it, and watch from what they read. */
export const scribes = SERVICE_NAMES.map((service): Actor<Plan> => ({
  name: `${service} note`,
  copies: 2,
  plans: fc.oneof(
    fc.record({ does: fc.constant("write" as const), hasty: percentOfTimes(30) }),
    fc.record({
      does: fc.constant("read" as const),
      back: between(1, 10),
      watches: percentOfTimes(20),
    }),
  ),

  async perform(plan, op, stage) {
    if (plan.does === "write") return write(service, plan.hasty, op, stage);
    const cursor = await read(service, valueOf(op, plan.back), op, stage);
    if (!plan.watches) return "read";
    const { fleet, record } = stage;
    const other = fleet.clients.find((each) => each !== fleet.paddock) ?? fleet.paddock;
    await watch(other, record, {
      reader: op,
      service,
      cursor,
      signal: AbortSignal.timeout(WATCH_MS),
    });
    return "read and watched";
  },
}));

/** An operation's own number. It ends in 1, since quota would shorten 1000 to 1k. */
function valueOf(op: string, back = 0): string {
  const [, copy, count] = op.split(".");
  return `${Math.max(1, Number(count) - back)}${copy}1`;
}

async function write(service: ServiceName, hasty: boolean, op: string, { fleet, record }: Stage) {
  const value = valueOf(op);
  record({ type: "write", op, service, ...noteOf(service, value) });
  try {
    if (!(await REGISTERS[service].write(fleet.paddock, value, hasty ? HASTILY : {})))
      return "refused";
  } catch (error) {
    return `possibly written (${refusal(error, "UNAVAILABLE")})`;
  }
  record({ type: "written", op });
  return "written";
}

/** Reads the register that `meant` is a value for. Resolves with the list's cursor. */
export async function read(service: ServiceName, meant: string, op: string, stage: Stage) {
  const { value = "", cursor } = await REGISTERS[service].read(stage.fleet.paddock, meant);
  const { register } = noteOf(service, meant);
  stage.record({ type: "read", op, service, register, value, sequence: sequenceOf(cursor) });
  return cursor;
}

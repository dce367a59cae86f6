import { createContext, Script } from "node:vm";

// The evaluator has no cost limit, and only a script's timeout interrupts synchronous code. It is
// no sandbox: the work runs in this context as usual.
const slot: { work?: () => unknown } = {};
const context = createContext(slot);
const script = new Script("work()");

/** Undefined if the time ran out, in which case no `finally` in the work has run. */
export function within<T>(timeoutMs: number, work: () => T): T | undefined {
  slot.work = work;
  try {
    return script.runInContext(context, { timeout: timeoutMs }) as T;
  } catch (error) {
    const { code } = Object(error) as { code?: unknown };
    if (code === "ERR_SCRIPT_EXECUTION_TIMEOUT") return undefined;
    throw error;
  } finally {
    delete slot.work;
  }
}

import { OperatorError, sleep, systemClock } from "@paddock/runtime";

const POLL_MS = 50;
const PATIENCE_MS = 120_000;

/** Until every service has caught up with the cluster. Node's fetch uses no proxy. */
export async function untilReady(adminUrl: string, signal: AbortSignal): Promise<void> {
  const giveUpAtMs = systemClock.now() + PATIENCE_MS;
  for (;;) {
    const reply = await fetch(`${adminUrl}/readyz`, { signal });
    const problem = (await reply.text()).trim();
    if (reply.ok) return;
    if (systemClock.now() > giveUpAtMs)
      throw new OperatorError(`the sandbox did not become ready: ${problem}`);
    await sleep(systemClock, POLL_MS, signal);
  }
}

import { type Clock, sleep, Wakeup } from "@paddock/runtime";
import type { Term } from "@paddock/store";
import { nextDeadline } from "./domain/deadlines.ts";
import type { LeasingStore } from "./store/leasing-store.ts";

const RETRY_MS = 250;

/** Every batch meets the deadlines that have passed. This sees that there is a batch in time. */
export async function watchDeadlines(
  clock: Clock,
  store: LeasingStore,
  { signal }: Term,
): Promise<void> {
  const { fleet } = store;
  const sooner = new Wakeup(clock);
  // Until a commit says otherwise, something may be due.
  let dueMs = 0;
  let awaitedMs = 0;
  const unsubscribe = store.onCommit(() => {
    dueMs = nextDeadline(fleet);
    if (dueMs < awaitedMs) sooner.ring();
  });
  try {
    while (!signal.aborted) {
      awaitedMs = dueMs;
      if (dueMs > clock.now()) {
        await sooner.wait(signal, dueMs - clock.now());
        continue;
      }
      await store.core
        .write(() => void (dueMs = nextDeadline(fleet)))
        .catch(() => {
          dueMs = 0;
          return sleep(clock, RETRY_MS, signal);
        });
    }
  } finally {
    unsubscribe();
  }
}

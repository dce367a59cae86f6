import { Scope } from "@paddock/runtime/scope";
import { systemClock, Wakeup } from "@paddock/runtime/time";

/** A spell as the one replica that runs the service's loops. */
export interface Term {
  /** Pass it to `write`, which then fails if another replica has taken over. */
  readonly term: number;
  /** Aborts when the term ends or the loop is told to stop. */
  readonly signal: AbortSignal;
}

/** Starts and stops loops as this process gains and loses the lead. */
export class Leadership {
  readonly #ttlMs: number | undefined;
  readonly #waiting = new Set<Wakeup>();
  #current: { term: number; ended: AbortController } | undefined;
  #doubt: NodeJS.Timeout | undefined;

  /** With no `ttlMs`, nobody else could take over, so the lead never lapses. */
  constructor(ttlMs: number | undefined) {
    this.#ttlMs = ttlMs;
  }

  get leads(): boolean {
    return this.#current !== undefined;
  }

  /** Reports what the store says after a commit. */
  observe(term: number | undefined): void {
    if (term !== this.#current?.term) {
      this.#current?.ended.abort();
      clearTimeout(this.#doubt);
      this.#current = term === undefined ? undefined : { term, ended: new AbortController() };
      // A leader cut off from the database must stop at about the time that another starts.
      const lapses = this.#current && this.#ttlMs !== undefined;
      this.#doubt = lapses ? setTimeout(() => this.observe(undefined), this.#ttlMs) : undefined;
      for (const wakeup of this.#waiting) wakeup.ring();
    }
    this.#doubt?.refresh();
  }

  async whileLeading(stop: AbortSignal, loop: (term: Term) => Promise<void>): Promise<void> {
    const wakeup = new Wakeup(systemClock);
    this.#waiting.add(wakeup);
    try {
      while (!stop.aborted) {
        if (this.#current)
          await runTerm(this.#current.term, [stop, this.#current.ended.signal], loop);
        await wakeup.wait(stop);
      }
    } finally {
      this.#waiting.delete(wakeup);
    }
  }
}

async function runTerm(
  term: number,
  ends: AbortSignal[],
  loop: (term: Term) => Promise<void>,
): Promise<void> {
  const ended = new Scope(...ends);
  try {
    await loop({ term, signal: ended.signal });
  } catch (error) {
    if (!ended.signal.aborted) throw error;
  } finally {
    ended.detach();
  }
}

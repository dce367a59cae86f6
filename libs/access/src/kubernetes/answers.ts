import { type Clock, overloaded } from "@paddock/runtime";

/** How long a permission or a token outlives its withdrawal. */
export const YES_MS = 10_000;
export const NO_MS = 2000;
export const MOST_KEPT = 20_000;
/** Each waiting call may have buffered a flow-control window of its request. */
export const MOST_WAITING = 1000;

interface Kept<Answer> {
  readonly answer: Answer;
  readonly askedAtMs: number;
}

/** Keeps the API server's answers briefly. A falsy answer is a no, and a failure is not kept. */
export class Answers<Answer> {
  readonly #clock: Clock;
  /** Apart, so that a flood of bad tokens pushes out no good one. Oldest first. */
  readonly #yeses = new Map<string, Kept<Answer>>();
  readonly #noes = new Map<string, Kept<Answer>>();
  readonly #asking = new Map<string, Promise<Answer>>();
  /** Known keys were last a yes. Most renewals come after that has expired, and must not be shed. */
  readonly #waiting = { known: 0, unknown: 0 };

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  get size(): number {
    return this.#yeses.size + this.#noes.size;
  }

  async get(key: string, ask: () => Promise<Answer>): Promise<Answer> {
    const kept = this.#yeses.get(key) ?? this.#noes.get(key);
    const ageMs = this.#clock.now() - (kept?.askedAtMs ?? 0);
    if (kept && ageMs >= 0 && ageMs < (kept.answer ? YES_MS : NO_MS)) {
      // Asking early spares a busy caller from ever waiting.
      const isStale = ageMs >= YES_MS / 2 && this.#asking.size < MOST_WAITING;
      if (isStale) this.#share(key, ask).catch(() => {});
      return kept.answer;
    }
    const room = kept?.answer ? "known" : "unknown";
    if (this.#waiting[room] >= MOST_WAITING) throw overloaded("unauthenticated");
    this.#waiting[room] += 1;
    try {
      return await this.#share(key, ask);
    } finally {
      this.#waiting[room] -= 1;
    }
  }

  #share(key: string, ask: () => Promise<Answer>): Promise<Answer> {
    const shared =
      this.#asking.get(key) ?? this.#ask(key, ask).finally(() => this.#asking.delete(key));
    this.#asking.set(key, shared);
    return shared;
  }

  async #ask(key: string, ask: () => Promise<Answer>): Promise<Answer> {
    const askedAtMs = this.#clock.now();
    const answer = await ask();
    this.#yeses.delete(key);
    this.#noes.delete(key);
    const kept = answer ? this.#yeses : this.#noes;
    for (const [oldKey, old] of kept) {
      // An expired yes still marks its key as known. An expired no is of no use.
      const isSpent = !answer && askedAtMs - old.askedAtMs >= NO_MS;
      if (kept.size < MOST_KEPT && !isSpent) break;
      kept.delete(oldKey);
    }
    kept.set(key, { answer, askedAtMs });
    return answer;
  }
}

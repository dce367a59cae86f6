import type { Blocker } from "@paddock/api/common";
import type { CallOptions } from "@paddock/client";
import {
  backoffMs,
  type Clock,
  type Runtime,
  sleep,
  systemClock,
  traceContext,
  type TraceHeaders,
  Wakeup,
} from "@paddock/runtime";
import { MOST_ITEMS } from "@paddock/runtime/limits";
import { refusesCredentials, unavailable } from "./blockers.ts";
import type { NeighbourName } from "./settings.ts";

const AUDIT_EVERY_MS = 20_000;
/** A neighbour that starts along with this service takes a few seconds to serve. */
const WARN_AFTER_MS = 10_000;
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 2000;

export interface Named {
  readonly name: string;
}

/** One owner's claims in a neighbour. */
export interface ClaimCalls<Claim extends Named> {
  /** One answer for each claim, in order. */
  put(claims: readonly Claim[], options: CallOptions): Promise<readonly Answer[]>;
  release(names: readonly string[], options: CallOptions): Promise<unknown>;
  list(options: CallOptions): AsyncIterable<Named>;
}

export interface Answer {
  readonly granted: boolean;
  readonly blocker?: Blocker | undefined;
}

/** A claim that the caller's own store says it wants. */
export interface Intent<Claim> {
  readonly claim: Claim;
  /** It has been granted as it now stands, so it is put again only if the neighbour has lost it. */
  readonly settled: boolean;
  readonly trace?: TraceHeaders | undefined;
}

export interface Outcome<Claim> extends Answer {
  readonly claim: Claim;
  /** False if the neighbour could not be asked, which the blocker then says. */
  readonly answered: boolean;
}

/** The caller's side. Each of these sees every commit made before it was called. */
export interface Intents<Claim> {
  /** The name of every claim that is wanted. */
  names(): Promise<Iterable<string>>;
  /** Those of `names` that are wanted, in the order in which to put them. */
  read(names: readonly string[]): Promise<readonly Intent<Claim>[]>;
  record(outcomes: readonly Outcome<Claim>[]): Promise<unknown>;
}

export interface ClaimKeeperOptions<Claim extends Named> {
  readonly neighbour: NeighbourName;
  readonly calls: ClaimCalls<Claim>;
  readonly intents: Intents<Claim>;
  readonly log: Pick<Runtime["log"], "info" | "warn">;
  /** Times retries and audits. Default: the system's. */
  readonly clock?: Clock;
}

/**
 * Keeps a neighbour's claims equal to the caller's intents, in batches, for one term of leadership.
 *
 * An intent is on disk before its claim is put, and a name that protects something is never used
 * again. So a listed claim with no intent is always safe to release, and a release that arrives late
 * from an earlier leader does no harm.
 */
export class ClaimKeeper<Claim extends Named> {
  readonly #options: ClaimKeeperOptions<Claim>;
  readonly #clock: Clock;
  readonly #news: Wakeup;
  readonly #stirred = new Set<string>();
  /** What the neighbour may hold: what it last listed, and whatever was put since. */
  #held = new Set<string>();
  /** Put, with no grant heard of. The neighbour may keep such a claim for a while, and not list it. */
  readonly #ungranted = new Set<string>();

  constructor(options: ClaimKeeperOptions<Claim>) {
    this.#options = options;
    this.#clock = options.clock ?? systemClock;
    this.#news = new Wakeup(this.#clock);
  }

  /** The intent of this name may have changed, or its refused claim is worth another try. */
  stir(name: string): void {
    this.#stirred.add(name);
    this.#news.ring();
  }

  /** Whether the neighbour may hold a claim of this name. */
  mayHold(name: string): boolean {
    return this.#held.has(name);
  }

  async run(signal: AbortSignal): Promise<void> {
    const { neighbour, log } = this.#options;
    let auditAtMs = 0;
    let outage: { readonly sinceMs: number; failures: number; warned: boolean } | undefined;
    while (!signal.aborted) {
      try {
        if (this.#clock.now() >= auditAtMs) {
          await this.#audit(signal);
          auditAtMs = this.#clock.now() + AUDIT_EVERY_MS;
        }
        if (this.#stirred.size > 0) await this.#round(signal);
        if (outage?.warned) log.info(`the link to ${neighbour} works again`);
        outage = undefined;
        if (this.#stirred.size === 0) await this.#news.wait(signal, auditAtMs - this.#clock.now());
      } catch (error) {
        if (signal.aborted) return;
        const blocker = unavailable(neighbour, error);
        outage ??= { sinceMs: this.#clock.now(), failures: 0, warned: false };
        const overdue = this.#clock.now() - outage.sinceMs >= WARN_AFTER_MS;
        // The link itself logs a refusal.
        if (overdue && !outage.warned && !refusesCredentials(error)) {
          log.warn(blocker.message);
          outage.warned = true;
        }
        await this.#report(blocker).catch(() => undefined);
        // A call that failed may have taken effect, and the neighbour may come back with less.
        auditAtMs = 0;
        const pauseMs = backoffMs(++outage.failures, FIRST_PAUSE_MS, LONGEST_PAUSE_MS);
        await sleep(this.#clock, pauseMs, signal);
      }
    }
  }

  async #audit(signal: AbortSignal): Promise<void> {
    const { calls, intents } = this.#options;
    const listed = new Set<string>();
    for await (const { name } of calls.list({ signal })) listed.add(name);
    this.#held = listed;
    for (const name of listed) this.#stirred.add(name);
    for (const name of this.#ungranted) this.#stirred.add(name);
    for (const name of await intents.names()) this.#stirred.add(name);
  }

  async #round(signal: AbortSignal): Promise<void> {
    const { calls, intents } = this.#options;
    const names = [...this.#stirred];
    this.#stirred.clear();
    const wanted = await intents.read(names);
    const due = wanted.filter(({ claim, settled }) => !settled || !this.#held.has(claim.name));
    for (const { claim } of due) this.#held.add(claim.name);
    const kept = new Set(wanted.map(({ claim }) => claim.name));

    // Releases go first, since they make room for the rest.
    const mayBeThere = (name: string): boolean => this.#held.has(name) || this.#ungranted.has(name);
    for (const batch of batches(names.filter((name) => mayBeThere(name) && !kept.has(name)))) {
      await calls.release(batch, { signal });
      for (const name of batch) {
        this.#held.delete(name);
        this.#ungranted.delete(name);
      }
    }
    for (const batch of batches(due)) {
      const claims = batch.map(({ claim }) => claim);
      const trace = batch.find((intent) => intent.trace?.traceparent)?.trace;
      for (const { name } of claims) this.#ungranted.add(name);
      const answers = await calls.put(claims, { signal, context: traceContext(trace ?? {}) });
      await intents.record(
        claims.map((claim, at) => {
          const { granted = false, blocker } = answers[at] ?? {};
          if (granted) this.#ungranted.delete(claim.name);
          return { claim, granted, blocker, answered: true };
        }),
      );
    }
  }

  /** Tells all that waits for a claim why it does. */
  async #report(blocker: Blocker): Promise<void> {
    const { intents } = this.#options;
    const wanted = await intents.read([...(await intents.names())]);
    const waiting = wanted.filter(({ settled }) => !settled);
    if (waiting.length === 0) return;
    await intents.record(
      waiting.map(({ claim }) => ({ claim, granted: false, blocker, answered: false })),
    );
  }
}

function* batches<Item>(items: readonly Item[]): Generator<Item[]> {
  for (let at = 0; at < items.length; at += MOST_ITEMS) {
    yield items.slice(at, at + MOST_ITEMS);
  }
}

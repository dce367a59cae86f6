import type { HeldLease, LeaseRequest, Paddock } from "@paddock/client";
import { messageOf } from "@paddock/runtime/errors";
import { draw } from "../why/draw.ts";
import { explainOrFail } from "../why/why.ts";
import type { Narrator } from "./narrator.ts";

/** Well over what any scene takes, and soon over if the demo is killed. */
const TTL_MS = 60_000;

/** A request that the demo has made, and that may still wait. */
export interface Asked {
  /** Undefined until it is granted. Throws if it was refused. */
  granted(): HeldLease | undefined;
  /** The reason of its blocker, while it waits. */
  waitsFor(): string | undefined;
}

/** What the scenes share, and all that they must give back. */
export class Stage {
  readonly paddock: Paddock;
  readonly narrator: Narrator;
  readonly #over = new AbortController();
  readonly #undo: (() => Promise<unknown>)[] = [];

  constructor(paddock: Paddock, narrator: Narrator) {
    this.paddock = paddock;
    this.narrator = narrator;
  }

  ask(request: LeaseRequest): Asked {
    let lease: HeldLease | undefined;
    let failure: string | undefined;
    let reason: string | undefined;
    const outcome = this.paddock.leasing
      .acquire(
        { ...request, ttlMs: TTL_MS },
        { signal: this.#over.signal, onQueue: ({ blocker }) => (reason = blocker?.reason) },
      )
      .then(
        (held) => (lease = held),
        (error: unknown) => void (failure = messageOf(error)),
      );
    this.atEnd(async () => (await outcome)?.release());
    const unlessRefused = <Value>(value: Value): Value => {
      if (failure) throw new Error(failure);
      return value;
    };
    return {
      granted: () => unlessRefused(lease),
      waitsFor: () => unlessRefused(lease ? undefined : reason),
    };
  }

  async why(ref: string): Promise<void> {
    this.narrator.command(`paddock why ${ref}`);
    this.narrator.show(draw(await explainOrFail(this.paddock, ref)));
  }

  atEnd(undo: () => Promise<unknown>): void {
    this.#undo.push(undo);
  }

  async clear(): Promise<void> {
    this.#over.abort();
    await Promise.allSettled(this.#undo.map((undo) => undo()));
  }
}

import { randomUUID } from "node:crypto";
import { withApiErrors } from "@paddock/capacity-model/answers";
import { outboxRetention, outboxSchema, recordEvent } from "@paddock/events";
import type { Clock, Runtime } from "@paddock/runtime";
import type { Cause } from "@paddock/runtime/cause";
import {
  fencingToken,
  type Position,
  type Replay,
  startStore,
  type Store,
  type WriteOptions,
} from "@paddock/store";
import { Memory } from "@paddock/store/memory";
import { Picture, type Surroundings } from "../domain/picture.ts";
import { Registry } from "../domain/registry.ts";
import type { Transaction } from "../domain/transaction.ts";
import { encodeEvent } from "../wire/events.ts";
import { capacitySchema } from "./schema.ts";

export const SCHEMAS = [outboxSchema, capacitySchema];

/** Time alone changes a picture too, as a node outgrows its bootstrap timeout. */
const PICTURE_LIFE_MS = 1000;

interface Outside {
  readonly revision: number;
  surroundings(): Surroundings;
}

/** The registry, made durable, and joined with what this replica sees of the cluster. */
export class CapacityStore {
  readonly store: Store;
  readonly #registry: Registry;
  readonly #outside: Outside;
  readonly #clock: Clock;
  #latest: { picture: Picture; stored: number; seen: number } | undefined;

  private constructor(store: Store, registry: Registry, outside: Outside, clock: Clock) {
    this.store = store;
    this.#registry = registry;
    this.#outside = outside;
    this.#clock = clock;
  }

  static async open(runtime: Runtime, outside: Outside): Promise<CapacityStore> {
    const memory = new Memory();
    const registry = new Registry(memory);
    const retention = [outboxRetention(runtime.settings)];
    const store = await startStore(runtime, { memory, schemas: SCHEMAS, retention });
    await store.write(() => {
      if (registry.installation.id === "") registry.installation = { id: randomUUID() };
    });
    return new CapacityStore(store, registry, outside, runtime.clock);
  }

  /** Whether it was restored, and the cluster's taints have not been read into it yet. */
  get awaitsComparison(): boolean {
    const { recovery } = this.store;
    return !!recovery && recovery.restoredAtMs !== this.#registry.installation.recoversFromMs;
  }

  /** It resolves once the decision is on disk. */
  decide<T>(cause: Cause, decision: (tx: Transaction) => T, options?: WriteOptions): Promise<T> {
    return this.store.write((batch) => {
      const tx: Transaction = {
        registry: this.#registry,
        nowMs: batch.nowMs,
        cause,
        finishRecovery: () => batch.finishRecovery(),
        picture: () => this.#picture(),
        nextVersion: () => fencingToken(batch.epoch, batch.sequence + 1).toString(36),
        emit: (event, eventCause = cause) => recordEvent(batch, encodeEvent(event, eventCause)),
      };
      return withApiErrors(() => decision(tx));
    }, options);
  }

  /** The stored result of an earlier call with this request id, if there was one. */
  async replayed<T>(replay: Replay | undefined): Promise<T | undefined> {
    return replay && this.store.write<T | undefined>(() => undefined, { replay, dryRun: true });
  }

  read<T>(look: (picture: Picture, position: Position) => T): Promise<T> {
    return this.store.read((position) => look(this.#picture(), position));
  }

  /** For what needs nothing of the cluster. */
  readRows<T>(look: (registry: Registry, position: Position) => T): Promise<T> {
    return this.store.read((position) => look(this.#registry, position));
  }

  /** Calls back after each commit that changed a row. Returns the function that unsubscribes. */
  onChange(listener: () => void): () => void {
    let heard = this.#registry.revision;
    return this.store.onCommit(() => {
      if (heard === this.#registry.revision) return;
      heard = this.#registry.revision;
      listener();
    });
  }

  #picture(): Picture {
    const [stored, seen] = [this.#registry.revision, this.#outside.revision];
    const nowMs = this.#clock.now();
    const latest = this.#latest;
    const unchanged = latest?.stored === stored && latest.seen === seen;
    if (unchanged && Math.abs(nowMs - latest.picture.nowMs) < PICTURE_LIFE_MS)
      return latest.picture;
    const picture = new Picture(this.#registry, this.#outside.surroundings(), nowMs);
    this.#latest = { picture, stored, seen };
    return picture;
  }
}

import { randomUUID } from "node:crypto";
import { withApiErrors } from "@paddock/capacity-model/answers";
import { outboxRetention, recordEvent } from "@paddock/events";
import type { Clock, Runtime } from "@paddock/runtime";
import { type Cause, PADDOCK } from "@paddock/runtime/cause";
import {
  DomainStore,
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
import { capacitySchemas } from "./schema.ts";

/** Time alone changes a picture too, as a node outgrows its bootstrap timeout. */
const PICTURE_LIFE_MS = 1000;

interface Outside {
  readonly revision: number;
  surroundings(): Surroundings;
}

/** The registry, made durable, and joined with what this replica sees of the cluster. */
export class CapacityStore extends DomainStore<Registry> {
  readonly #registry: Registry;
  readonly #outside: Outside;
  readonly #clock: Clock;
  #latest: { picture: Picture; stored: number; seen: number } | undefined;

  private constructor(runtime: Runtime, core: Store, registry: Registry, outside: Outside) {
    super(runtime, core, registry);
    this.#registry = registry;
    this.#outside = outside;
    this.#clock = runtime.clock;
  }

  static async open(runtime: Runtime, outside: Outside): Promise<CapacityStore> {
    const memory = new Memory();
    const registry = new Registry(memory);
    const retention = [outboxRetention(runtime.settings)];
    const core = await startStore(runtime, { memory, schemas: capacitySchemas, retention });
    await core.write(() => {
      if (registry.installation.id === "") registry.installation = { id: randomUUID() };
    });
    return new CapacityStore(runtime, core, registry, outside);
  }

  /** Whether it was restored, and the cluster's taints have not been read into it yet. */
  get awaitsComparison(): boolean {
    const { recovery } = this.core;
    return !!recovery && recovery.restoredAtMs !== this.#registry.installation.recoversFromMs;
  }

  /** By memory as it stands, which may hold a batch that is not yet on disk. */
  hasPool(name: string): boolean {
    return this.#registry.poolStates.get(name) !== undefined;
  }

  /** It resolves once the decision is on disk. */
  decide<T>(cause: Cause, decision: (tx: Transaction) => T, options?: WriteOptions): Promise<T> {
    return this.core.write((batch) => {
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

  /** A decision of the service's own. */
  maintain<T>(decision: (tx: Transaction) => T, options?: WriteOptions): Promise<T> {
    return this.decide(PADDOCK, decision, options);
  }

  /** The stored result of an earlier call with this request id, if there was one. */
  async replayed<T>(replay: Replay | undefined): Promise<T | undefined> {
    return replay && this.core.write<T | undefined>(() => undefined, { replay, dryRun: true });
  }

  /** Like `read`, with what this replica sees of the cluster. */
  readPicture<T>(look: (picture: Picture, position: Position) => T): Promise<T> {
    return this.core.read((position) => look(this.#picture(), position));
  }

  /** Calls back after each commit that changed a row. Returns the function that unsubscribes. */
  onRowsChange(listener: () => void): () => void {
    let heard = this.#registry.revision;
    return this.core.onCommit(() => {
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

import { randomUUID } from "node:crypto";
import type { Database } from "./engines/engine.ts";
import type { Memory, Table } from "./memory/tables.ts";

/** Heartbeats that a member may miss before the others drop it. */
export const HEARTBEATS_TO_LIVE = 5;

interface Member {
  readonly id: string;
  /** By the database's clock. */
  readonly seenAtMs: number;
  /** Set on the one member that leads. Each new leader has a greater one. */
  readonly term?: number;
}

/** The processes that serve one store, and which of them leads. It changes only under the lock. */
export class Members {
  readonly self = randomUUID();
  readonly #table: Table<Member>;
  readonly #heartbeatMs: number;
  readonly #exclusive: boolean;
  #leaving = false;

  constructor(memory: Memory, heartbeatMs: number, exclusive: boolean) {
    this.#table = memory.table("members", (member) => member.id);
    this.#heartbeatMs = heartbeatMs;
    this.#exclusive = exclusive;
  }

  get count(): number {
    return this.#table.size;
  }

  has(id: string): boolean {
    return this.#table.get(id) !== undefined;
  }

  /** This process's term, if it leads. */
  get term(): number | undefined {
    return this.#table.get(this.self)?.term;
  }

  /** Makes the next write give up membership, so that another process leads without waiting. */
  leave(): void {
    this.#leaving = true;
  }

  /**
   * Drops the dead, shows that this process lives, and takes the lead if nobody has it.
   * Returns whether nobody at all was serving.
   */
  beat(nowMs: number, nextTerm: number): boolean {
    for (const { id, seenAtMs } of this.#table.values()) {
      const silent = nowMs - seenAtMs > HEARTBEATS_TO_LIVE * this.#heartbeatMs;
      if (id !== this.self && (silent || this.#exclusive)) this.#table.delete(id);
    }
    const deserted = this.#table.size === 0;
    const own = this.#table.get(this.self);
    if (this.#leaving) {
      this.#table.delete(this.self);
    } else if (![...this.#table.values()].some(({ term }) => term !== undefined)) {
      this.#table.put({ id: this.self, seenAtMs: nowMs, term: nextTerm });
    } else if (!own || Math.abs(nowMs - own.seenAtMs) >= this.#heartbeatMs / 2) {
      this.#table.put({ ...own, id: this.self, seenAtMs: nowMs });
    }
    return deserted;
  }
}

/** Generous, since whoever asks from outside does not know the members' heartbeat. */
export const SERVED_FOR_MS = 15_000;

/** Whether a process seems to serve the store. One that stops cleanly takes its row away. */
export async function isServed(db: Database, nowMs: number): Promise<boolean> {
  const rows = await db.selectFrom("members").select("document").execute();
  const members = rows.map(({ document }) => JSON.parse(String(document)) as Member);
  return members.some(({ seenAtMs }) => nowMs - seenAtMs < SERVED_FOR_MS);
}

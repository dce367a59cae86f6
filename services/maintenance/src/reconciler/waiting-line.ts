import { Wakeup } from "@paddock/runtime";
import { mayHaveRoom } from "../domain/room.ts";
import type { Shift } from "./shift.ts";

const CALLED_AT_ONCE = 16;
/** A node whose checks take longer than this no longer keeps the line waiting. */
const PATIENCE_MS = 1000;

/**
 * The nodes that wait for room, oldest first. When some comes free they are called a few at a time,
 * so that one freed slot does not cost thousands of passes and all the facts that those fetch.
 */
export class WaitingLine {
  readonly #shift: Shift;
  readonly #waiting = new Set<string>();
  readonly #called = new Set<string>();
  readonly #roomChanged: Wakeup;
  readonly #answered: Wakeup;
  #changes = 0;

  constructor(shift: Shift) {
    this.#shift = shift;
    this.#roomChanged = new Wakeup(shift.parts.clock);
    this.#answered = new Wakeup(shift.parts.clock);
  }

  has(node: string): boolean {
    return this.#waiting.has(node);
  }

  /** If it still waits, its next pass puts it at the back. */
  leave(node: string): void {
    this.#waiting.delete(node);
  }

  roomChanged(): void {
    this.#changes++;
    this.#roomChanged.ring();
  }

  /** Runs a pass, which says whether the node waits for room, if it can tell. */
  async follow(node: string, pass: () => Promise<boolean | undefined>): Promise<void> {
    const changes = this.#changes;
    const waits = await pass();
    if (waits === undefined) return;
    if (waits) this.#waiting.add(node);
    else this.#waiting.delete(node);
    // What it saw may have been from before the change.
    if (waits && changes !== this.#changes) this.#roomChanged.ring();
    if (this.#called.delete(node) && this.#called.size === 0) this.#answered.ring();
  }

  async run(): Promise<void> {
    const { signal } = this.#shift;
    while (!signal.aborted) {
      await this.#roomChanged.wait(signal);
      const line = Array.from(this.#waiting).values();
      while (!signal.aborted && (await this.#callNext(line))) {
        await this.#answered.wait(signal, PATIENCE_MS);
      }
    }
  }

  /** Returns whether it called any. */
  async #callNext(line: Iterator<string>): Promise<boolean> {
    const call = this.#shift.read((world) => {
      this.#called.clear();
      while (this.#called.size < CALLED_AT_ONCE) {
        const next = line.next();
        if (next.done) break;
        const node = world.fleet.get(next.value);
        const leased = this.#shift.leased.blockerFor(next.value) !== undefined;
        if (!node || !mayHaveRoom(world, node, leased)) continue;
        this.#called.add(node.name);
        this.#shift.wake(node.name);
      }
      return this.#called.size > 0;
    });
    // While the store is down no pass could use the room, and the next sweep will find it.
    return call.catch(() => false);
  }
}

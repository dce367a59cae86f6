import type { Applied } from "../domain/inventory.ts";
import type { VertexChange } from "../domain/ledger.ts";
import type { Report } from "../domain/lifecycle.ts";
import { LIMITS } from "../domain/limits.ts";
import { showable, type Sides } from "../domain/preview.ts";
import { isFinal, newVertex, type Vertex } from "../domain/run.ts";
import type { Step } from "../domain/step.ts";

/** Keeps one write short, whatever the size of the run. */
const CHANGES_PER_REPORT = 2000;

/** A run's vertices in memory, and which of their changes the store has yet to hear of. */
export class Journal {
  readonly #vertices: Vertex[];
  /** In the order in which they ended, so that none is stored before what it depended on. */
  readonly #ended: Vertex[] = [];
  /** Unfinished vertices that changed: lately, and long enough ago to be worth storing. */
  #fresh = new Set<number>();
  readonly #due = new Set<number>();
  readonly #announced = new Set<number>();
  readonly #applied: [string, Applied][] = [];
  /** Each waits for its vertex's next change to be stored. */
  readonly #sides = new Map<number, string>();
  #diffsLeft: number = LIMITS.diffsKept;
  #diffCharactersLeft: number = LIMITS.diffCharactersKept;

  constructor(steps: readonly Step[], stored: readonly Vertex[]) {
    this.#vertices = steps.map(newVertex);
    for (const vertex of stored) this.#vertices[vertex.index] = vertex;
    for (const { index, state } of this.#vertices) if (!isFinal(state)) this.#fresh.add(index);
  }

  get vertices(): readonly Vertex[] {
    return this.#vertices;
  }

  get wantsDiffs(): boolean {
    return this.#diffsLeft > 0;
  }

  get(index: number): Vertex {
    const vertex = this.#vertices[index];
    if (!vertex) throw new Error(`there is no vertex ${index}`);
    return vertex;
  }

  /** A vertex that has ended, here or before a restart, stays as it is. */
  update(index: number, change: Partial<Vertex>): void {
    const before = this.get(index);
    if (isFinal(before.state)) return;
    const vertex = { ...before, ...change };
    this.#vertices[index] = vertex;
    if (!isFinal(vertex.state)) {
      if (!this.#due.has(index)) this.#fresh.add(index);
      return;
    }
    this.#fresh.delete(index);
    this.#due.delete(index);
    this.#ended.push(vertex);
  }

  /** Its vertex is stored with it, or a resumed run would take this write for an earlier run's. */
  applied({ id, index }: Step, applied: Applied): void {
    this.#applied.push([id, applied]);
    this.hasten(index);
  }

  /** One that is too large for the room that is left is dropped. */
  changed({ ref, index }: Step, sides: Sides): void {
    const json = JSON.stringify(showable(ref, sides));
    this.#diffsLeft--;
    if (json.length > this.#diffCharactersLeft) return;
    this.#diffCharactersLeft -= json.length;
    this.#sides.set(index, json);
  }

  /** Has the vertex stored with the next reports, however short-lived its state. */
  hasten(index: number): void {
    if (this.#fresh.delete(index)) this.#due.add(index);
  }

  /** Most vertices end within two calls of this, and so are stored only once. */
  age(): void {
    for (const index of this.#fresh) this.#due.add(index);
    this.#fresh = new Set();
  }

  /** Undefined once nothing is due. */
  take(): Report | undefined {
    const applied = this.#applied.splice(0, CHANGES_PER_REPORT);
    const changes: VertexChange[] = this.#ended
      .splice(0, CHANGES_PER_REPORT)
      .map((vertex) => this.#change(vertex, true));
    for (const index of this.#due) {
      if (changes.length >= CHANGES_PER_REPORT) break;
      this.#due.delete(index);
      const vertex = this.get(index);
      const news = vertex.state === "WAITING" && !this.#announced.has(index);
      if (news) this.#announced.add(index);
      changes.push(this.#change(vertex, news));
    }
    return changes.length + applied.length > 0 ? { changes, applied } : undefined;
  }

  #change(vertex: Vertex, news: boolean): VertexChange {
    const sides = this.#sides.get(vertex.index);
    this.#sides.delete(vertex.index);
    return { vertex, news, sides };
  }
}

import { type Context, type Span, SpanStatusCode, trace } from "@opentelemetry/api";
import { ATTRIBUTE, type Runtime, Wakeup } from "@paddock/runtime";
import { failureOf, Stopped } from "../cluster/failures.ts";
import type { Session, Task } from "../cluster/session.ts";
import { finishRun, recordProgress } from "../domain/lifecycle.ts";
import { type Node, type Order, orderOf, type Plan } from "../domain/plan.ts";
import { isFinal, type Run, type Vertex } from "../domain/run.ts";
import { Schedule } from "../domain/schedule.ts";
import { actionOf, type Step } from "../domain/step.ts";
import type { GraphStore } from "../store/graph-store.ts";
import type { GraphTransaction } from "../store/transaction.ts";
import type { Candidates } from "./candidates.ts";
import type { Journal } from "./journal.ts";
import { perform, type Surroundings } from "./performing.ts";

/** Results are stored this often, beside the writes and never in their way. */
const REPORT_EVERY_MS = 100;

export interface ExecutionParts {
  readonly runtime: Pick<Runtime, "clock" | "tracer" | "log">;
  readonly store: GraphStore;
  readonly term: number;
  readonly run: Run;
  readonly plan: Plan;
  readonly session: Session;
  readonly candidates: Candidates;
  readonly journal: Journal;
  readonly trace: Context;
}

/** One process's spell at one run. If it throws, the run can be resumed from what was stored. */
export class Execution {
  readonly #parts: ExecutionParts;
  readonly #schedule: Schedule;
  readonly #surroundings: Surroundings;
  readonly #wakeup: Wakeup;
  readonly #persisting: (() => void)[] = [];
  readonly #order: Order | undefined;
  #active = 0;

  constructor(parts: ExecutionParts) {
    const { plan, journal, store, session, candidates, runtime } = parts;
    this.#parts = parts;
    this.#order = parts.run.changes === 0 ? orderOf(plan) : undefined;
    this.#wakeup = new Wakeup(runtime.clock);
    this.#schedule = new Schedule(plan, {
      run: (node, step) => void this.#run(node, step),
      block: ({ index }, blocker) => journal.update(index, { state: "PENDING", blocker }),
      skip: (step, vertex) => {
        const message = `it depends on ${vertex}, which failed`;
        const failure = { reason: "DEPENDENCY_FAILED", message, vertex } as const;
        this.#end(step, this.#span(step), { state: "SKIPPED", failure });
      },
    });
    this.#surroundings = {
      store,
      session,
      candidates,
      onApplied: (step, applied) => journal.applied(step, applied),
      onChanged: (step, sides) => journal.changed(step, sides),
      onWritten: (node) => this.#schedule.written(node),
    };
  }

  /** Gives the run as it ended, or undefined if the session was closed first. */
  async execute(): Promise<Run | undefined> {
    const { journal, session, runtime } = this.#parts;
    const { signal } = session.call;
    this.#schedule.start();
    while (this.#active > 0) {
      await this.#wakeup.wait(signal, REPORT_EVERY_MS);
      if (signal.aborted) return undefined;
      const persisting = this.#persisting.splice(0);
      await this.#report();
      for (const resolve of persisting) resolve();
      journal.age();
    }
    if (signal.aborted) return undefined;
    const cancelled = {
      state: "CANCELLED",
      blocker: undefined,
      endedAtMs: runtime.clock.now(),
    } as const;
    for (const { index } of journal.vertices) journal.update(index, cancelled);
    await this.#report();
    const released = journal.vertices
      .filter(({ action, state }) => action === "DELETE" && state === "SUCCEEDED")
      .map(({ id }) => id);
    return this.#decide((tx, run) => finishRun(tx, run, released));
  }

  async #report(): Promise<void> {
    for (let report = this.#parts.journal.take(); report; report = this.#parts.journal.take()) {
      const next = { ...report, order: this.#order };
      await this.#decide((tx, run) => recordProgress(tx, run, next));
    }
  }

  #decide(decision: (tx: GraphTransaction, run: Run) => Run): Promise<Run> {
    const { store, term, run } = this.#parts;
    return store.decide(
      (tx) => {
        const current = tx.ledger.runs.get(run.id);
        if (!current) throw new Error("the run has ended elsewhere");
        return decision(tx, current);
      },
      { term },
    );
  }

  async #run(node: Node, step: Step): Promise<void> {
    const { journal, candidates } = this.#parts;
    this.#active++;
    // The schedule, which called this, must return before it hears any news.
    await Promise.resolve();
    if (!isFinal(journal.get(step.index).state)) await this.#perform(node, step);
    const { state, outcome, uid } = journal.get(step.index);
    if (step.type === "apply" && uid) candidates.sparing.applied(step.id, uid);
    if (step.type === "prune" && outcome === "KEPT") candidates.sparing.stays(step);
    if (isFinal(state) && state !== "CANCELLED") {
      if (outcome) this.#schedule.written(node);
      this.#schedule.ended(node, state === "SUCCEEDED");
    }
    if (--this.#active === 0) this.#wakeup.ring();
  }

  async #perform(node: Node, step: Step): Promise<void> {
    const { journal, session, runtime, trace: parent, run } = this.#parts;
    if (session.waits.stopped) return;
    const { index } = step;
    const { attempts, startedAtMs = runtime.clock.now() } = journal.get(index);
    journal.update(index, {
      state: "RUNNING",
      blocker: undefined,
      attempts: attempts + 1,
      startedAtMs,
    });
    const span = this.#span(step);
    const task: Task = {
      get vertex() {
        return journal.get(index);
      },
      trace: span.isRecording() ? trace.setSpan(parent, span) : undefined,
      get wantsDiff() {
        return journal.wantsDiffs;
      },
      gated: node.needs.length > 0,
      update: (change) => journal.update(index, change),
      persist: () => this.#persist(index),
    };
    try {
      await perform(this.#surroundings, task, node, step);
      this.#end(step, span, { state: "SUCCEEDED" });
    } catch (error) {
      if (error instanceof Stopped || session.call.signal.aborted) return span.end();
      const { reason, message } = failureOf(error, step.ref);
      if (reason === "INTERNAL") runtime.log.error({ run: run.id, vertex: step.id }, message);
      this.#end(step, span, { state: "FAILED", failure: { reason, message, vertex: step.id } });
    }
  }

  async #persist(index: number): Promise<void> {
    this.#parts.journal.hasten(index);
    this.#wakeup.ring();
    await this.#parts.session.waits.until<true>(Infinity, (resolve) => {
      this.#persisting.push(() => resolve(true));
      return () => undefined;
    });
  }

  #span(step: Step): Span {
    const { runtime, trace: parent, run } = this.#parts;
    const attributes = { "paddock.graph.run": run.id, "paddock.graph.vertex": step.id };
    const name = `${actionOf(step).toLowerCase()} ${step.ref.kind}`;
    return runtime.tracer.startSpan(name, { attributes }, parent);
  }

  #end({ index }: Step, span: Span, change: Pick<Vertex, "state" | "failure">): void {
    const { journal, runtime } = this.#parts;
    journal.update(index, { blocker: undefined, endedAtMs: runtime.clock.now(), ...change });
    const { outcome, failure } = journal.get(index);
    if (outcome) span.setAttribute("paddock.graph.outcome", outcome);
    if (failure) {
      span.setAttribute(ATTRIBUTE.errorType, failure.reason);
      span.setStatus({ code: SpanStatusCode.ERROR, message: failure.message });
    }
    span.end();
  }
}

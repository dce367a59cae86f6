import { ROOT_CONTEXT, SpanStatusCode, trace } from "@opentelemetry/api";
import type { GraphClient } from "@paddock/client";
import {
  ApiError,
  formatDuration,
  messageOf,
  type Runtime,
  sleep,
  systemClock,
  traceContext,
  traceHeaders,
  Wakeup,
} from "@paddock/runtime";
import { type Blocker, PADDOCK } from "@paddock/runtime/cause";
import { Scope } from "@paddock/runtime/scope";
import type { Term } from "@paddock/store";
import type { CommandAction, HookAction } from "../domain/config.ts";
import type { UserData } from "../domain/resource.ts";
import {
  abandonSteps,
  blockStep,
  finishStep,
  type StepResult,
  type StepRun,
} from "../domain/step-results.ts";
import { mayNeedStep } from "../domain/step-needs.ts";
import { startSteps } from "../domain/step-starts.ts";
import type { LeasingStore } from "../store/leasing-store.ts";
import { inputOf, type StepContext } from "./action.ts";
import { deleteWhatWasSetUp, runBundle } from "./bundle.ts";
import { runCommand } from "./command.ts";
import { describeFailure } from "./failure.ts";
import { callHook } from "./hook.ts";

const STORE_RETRY_MS = 500;

/** Runs cleaning, set-up and tear-down on the leading replica. */
export class StepRunner {
  readonly #runtime: Runtime;
  readonly #store: LeasingStore;
  readonly #graph: GraphClient | undefined;
  readonly #news: Wakeup;
  /** By resource name. */
  readonly #running = new Map<string, StepRun>();
  /** By lease id. */
  readonly #stops = new Map<string, AbortController>();

  constructor(runtime: Runtime, store: LeasingStore, graph: GraphClient | undefined) {
    const { fleet } = store;
    this.#runtime = runtime;
    this.#store = store;
    this.#graph = graph;
    this.#news = new Wakeup(runtime.clock);

    store.onChange(fleet.resources, (_, resource) => {
      if (resource && !resource.holder && mayNeedStep(fleet, resource)) this.#news.ring();
    });
    store.onChange(fleet.leases, (id, lease) => {
      if (!lease) this.#stops.get(id)?.abort();
      else if (lease.source.kind === "needs") this.#news.ring();
    });
    const { policies, dynamicTypes, migrationTable, recoveryTable } = fleet;
    for (const table of [policies, dynamicTypes, migrationTable, recoveryTable]) {
      store.onChange<unknown>(table, this.#news.ring);
    }
  }

  async run({ term, signal }: Term): Promise<void> {
    const { clock } = this.#runtime;
    const underWay = new Set<Promise<void>>();
    while (!signal.aborted) {
      const started = await this.#store
        .maintain((tx) => startSteps(tx, this.#running), { term })
        .catch((error: unknown) => this.#pause(error, signal));
      if (!started) continue;
      for (const run of started.runs) {
        const done = this.#see(run, signal).finally(() => underWay.delete(done));
        underWay.add(done);
      }
      await this.#news.wait(signal, started.nextRetryMs - clock.now());
    }
    for (const stop of this.#stops.values()) stop.abort();
    await Promise.all(underWay);
  }

  /** For a process with no config file: a copy of a store must not run the original's commands. */
  async standDown({ term }: Term): Promise<void> {
    await this.#store.maintain(abandonSteps, { term });
  }

  /** Sees one run through to its recorded result. One that is stopped records none, and runs again. */
  async #see(run: StepRun, term: AbortSignal): Promise<void> {
    const { step, resource, lease } = run;
    const { tracer, log } = this.#runtime;
    const stop = new AbortController();
    this.#running.set(resource.name, run);
    this.#stops.set(lease.id, stop);
    // Its lease may have ended in the very batch that began it.
    const held = await this.#store
      .read((fleet) => fleet.stepLeaseIds.has(lease.id))
      .catch(() => false);
    if (!held || term.aborted) stop.abort();

    const attributes = { "paddock.resource": resource.name, "paddock.lease": lease.id };
    const parent = traceContext(resource.trace ?? {});
    const span = tracer.startSpan(`${step} ${resource.type}`, { attributes }, parent);
    const cause = { ...PADDOCK, trace: traceHeaders(trace.setSpan(ROOT_CONTEXT, span)) };
    const result = await this.#attempt(run, { signal: stop.signal, trace: cause.trace });
    if (result.kind === "failed" && !stop.signal.aborted) {
      span.setStatus({ code: SpanStatusCode.ERROR });
      const { attempt } = inputOf(run);
      const { attempts } = run.config;
      const outcome = `attempt ${attempt} of ${attempts}${attempt < attempts ? "" : ", so it is quarantined"}`;
      log.warn({ resource: resource.name }, `${step} failed (${outcome}): ${result.message}`);
    }
    span.end();

    for (let recorded = false; !recorded && !stop.signal.aborted;) {
      recorded = await this.#store
        .decide(cause, (tx) => finishStep(tx, run, result))
        .then(() => true)
        .catch(async (error: unknown) => (await this.#pause(error, stop.signal)) ?? false);
    }
    this.#running.delete(resource.name);
    this.#stops.delete(lease.id);
    this.#news.ring();
  }

  async #attempt(run: StepRun, context: StepContext): Promise<StepResult> {
    const { signal } = context;
    // Only for show, so one that cannot be stored is not tried again.
    const onBlocker = (blocker: Blocker): void =>
      void this.#store.maintain((tx) => blockStep(tx, run, blocker)).catch(() => undefined);
    const watch = { signal, context: traceContext(context.trace), onBlocker };
    const { action } = run.config;
    try {
      signal.throwIfAborted();
      // A bundle's time is kept by the graph service, so that waiting for that service costs none.
      if (action.kind === "bundle") await runBundle(this.#graph, run, action, watch);
      const userData = action.kind === "bundle" ? {} : await this.#inTime(run, action, context);
      await deleteWhatWasSetUp(this.#graph, run, watch);
      return { kind: "succeeded", userData };
    } catch (error) {
      return { kind: "failed", message: describeFailure(messageOf(error), inputOf(run)) };
    }
  }

  async #inTime(
    run: StepRun,
    action: CommandAction | HookAction,
    context: StepContext,
  ): Promise<UserData> {
    const { timeoutMs } = run.config;
    const over = new Scope(context.signal);
    const cancelTimeout = this.#runtime.clock.after(timeoutMs, () => over.abort());
    const [input, timed] = [inputOf(run), { ...context, signal: over.signal }];
    try {
      return await (action.kind === "command"
        ? runCommand(action, input, timed)
        : callHook(action, input, timed));
    } catch (cause) {
      if (!over.signal.aborted) throw cause;
      throw new Error(`timed out after ${formatDuration(timeoutMs)}: ${messageOf(cause)}`, {
        cause,
      });
    } finally {
      cancelTimeout();
      over.detach();
    }
  }

  /** The store reports its own failures. Running steps go on meanwhile. */
  async #pause(error: unknown, signal: AbortSignal): Promise<undefined> {
    if (!(error instanceof ApiError))
      this.#runtime.log.error({ err: error }, "cannot record a step");
    await sleep(systemClock, STORE_RETRY_MS, signal);
    return undefined;
  }
}

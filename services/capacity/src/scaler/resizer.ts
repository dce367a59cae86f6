import { SpanStatusCode, trace } from "@opentelemetry/api";
import { SURPLUS_TAINT } from "@paddock/capacity-model/internal";
import { isKubeError, type Requeue, WorkQueue } from "@paddock/kube";
import { messageOf, traceContext } from "@paddock/runtime";
import type { Term } from "@paddock/store";
import type { Backends } from "../backends.ts";
import type { Picture } from "../domain/picture.ts";
import { isOpen, type Resize } from "../domain/rows.ts";
import { Attempt, removerOf } from "./attempt.ts";
import { recordTarget } from "./reading.ts";

const POOLS_AT_ONCE = 8;
const WHILE_STALE_MS = 500;

export type OnEnd = (resize: Resize, failed: boolean) => void;

/** Reads each target and carries out each resize, pool by pool, so that none holds up another. */
export class Resizer {
  readonly #backends: Backends;
  readonly #term: Term;
  readonly #onEnd: OnEnd;
  readonly #queue: WorkQueue;
  #seen = new Map<string, string>();

  constructor(backends: Backends, term: Term, onEnd: OnEnd) {
    const { clock, log, settings } = backends;
    this.#backends = backends;
    this.#term = term;
    this.#onEnd = onEnd;
    this.#queue = new WorkQueue({
      clock,
      concurrency: POOLS_AT_ONCE,
      longestPauseMs: settings.capacityInterval,
      work: (pool, signal) => this.#work(pool, signal),
      onError(error, pool) {
        const level = isKubeError(error, "Conflict") ? "debug" : "warn";
        log[level]({ pool }, `work on a pool's target will be tried again: ${messageOf(error)}`);
      },
    });
  }

  run(): Promise<void> {
    return this.#queue.run(this.#term.signal);
  }

  /** Takes up, ahead of its turn, each pool that has a new target, size or resize. */
  notice({ registry, catalog }: Picture): void {
    const seen = new Map<string, string>();
    for (const { name, version, target } of registry.poolStates.values()) {
      if (target) seen.set(name, `${version} ${catalog.pools.get(name)?.definition.size}`);
    }
    for (const resize of registry.resizes.values()) {
      if (isOpen(resize)) seen.set(resize.pool, resize.id);
    }
    for (const [pool, state] of seen) if (this.#seen.get(pool) !== state) this.#queue.add(pool);
    this.#seen = seen;
  }

  async #work(pool: string, signal: AbortSignal): Promise<Requeue | undefined> {
    const { store, world, clock, settings } = this.#backends;
    if (world.staleness) return { requeueAfterMs: WHILE_STALE_MS };
    const resize = await store.read((registry) => registry.openResize(pool));
    if (resize) {
      // The scheduler may have chosen a node just before it was marked.
      const settlesInMs = resize.phaseAtMs + settings.capacitySettle - clock.now();
      if (resize.phase === "marked" && settlesInMs > 0) return { requeueAfterMs: settlesInMs };
      await this.#attempt(resize, signal);
      return { requeueAfterMs: 0 };
    }
    const reading = await recordTarget(this.#backends, pool, { signal });
    if (!reading) return undefined;
    if (!isKubeError(reading)) await this.#spareLeftovers(pool, reading.size, signal);
    return { requeueAfterMs: settings.capacityInterval };
  }

  async #attempt(resize: Resize, signal: AbortSignal): Promise<void> {
    const { tracer, log } = this.#backends;
    const { pool, from, to, reason } = resize;
    const parent = traceContext(resize.cause.trace);
    const attributes = { "paddock.pool": pool, "paddock.size.from": from, "paddock.size.to": to };
    const span = tracer.startSpan(`resize ${pool}`, { attributes }, parent);
    try {
      const options = { signal, trace: trace.setSpan(parent, span) };
      const outcome = await new Attempt(this.#backends, this.#term, resize, options).run();
      if (outcome === "marked") return;
      const fields = { pool, from, to, reason, nodes: resize.nodes.map(({ name }) => name) };
      if (outcome === "done") log.info(fields, "a pool was resized");
      else {
        log.warn(fields, `a resize was given up: ${outcome.message}`);
        span.setStatus({ code: SpanStatusCode.ERROR, message: outcome.reason });
      }
      this.#onEnd(resize, outcome !== "done");
    } catch (error) {
      span.setStatus({ code: SpanStatusCode.ERROR });
      throw error;
    } finally {
      span.end();
    }
  }

  /** A mark outlives its resize if the size was raised again, or a late write or a restore left it. */
  async #spareLeftovers(pool: string, size: number, signal: AbortSignal): Promise<void> {
    const { store, client } = this.#backends;
    const { target, marked } = await store.readPicture(({ snapshot, registry }) => ({
      target: registry.poolStates.get(pool)?.target,
      marked: (snapshot.findPool(pool)?.nodesIn("leaving") ?? [])
        .filter(({ taints }) => taints.some(({ key }) => key === SURPLUS_TAINT))
        .map(({ name }) => name),
    }));
    if (!target || marked.length === 0) return;
    await removerOf(client, target, { signal })?.spareLeftovers(marked, size);
  }
}

import type { Hold } from "@paddock/api/maintenance";
import { durationFromMs } from "@paddock/api/common";
import { messageOf } from "@paddock/runtime/errors";
import { Scope } from "@paddock/runtime/scope";
import { Wakeup } from "@paddock/runtime/time";
import { hasReason } from "../error.ts";
import type { CallOptions } from "../options.ts";
import { pages } from "../pages.ts";
import { hasStopped, type MaintenanceConnection, track } from "./tracking.ts";
import type { NodeWork, RolloutStatus, WorkOptions } from "./types.ts";

/** A worker that is killed keeps its nodes from the next one for this long. */
const ASSIGNMENT_TTL = durationFromMs(15_000);
const RENEW_EVERY_MS = 5000;
const GIVE_UP_TIMEOUT_MS = 2000;
const LONGEST_FAILURE = 1000;

interface Job {
  readonly scope: Scope;
  readonly over: Promise<void>;
}

/** Works on each node of one request as it is drained. Several may share a request. */
export class Worker {
  readonly #connection: MaintenanceConnection;
  readonly #request: string;
  readonly #work: NodeWork;
  readonly #options: WorkOptions;
  readonly #name: string;
  readonly #scope: Scope;
  readonly #news: Wakeup;
  /** Drained, and nobody's. */
  readonly #free = new Set<string>();
  readonly #jobs = new Map<string, Job>();
  /** Those that are, or may just have become, assigned to this worker. */
  readonly #taken = new Set<string>();
  #failure: { readonly error: unknown } | undefined;

  constructor(connection: MaintenanceConnection, id: string, work: NodeWork, options: WorkOptions) {
    this.#connection = connection;
    this.#request = id;
    this.#work = work;
    this.#options = options;
    this.#name = `${options.worker ?? "worker"}#${connection.newRequestId().slice(-8)}`;
    this.#scope = new Scope(options.signal, connection.closing);
    this.#news = new Wakeup(connection.caller.clock);
  }

  /** Resolves once the request has ended, or is paused with nothing in flight. */
  async run(): Promise<RolloutStatus> {
    const assigning = this.#keepAssigned().catch(this.#fail);
    try {
      const status = await this.#follow();
      // Work can outlast its hold, as when it deletes the Node.
      await this.#jobsOver();
      if (this.#failure) throw this.#failure.error;
      return status;
    } finally {
      this.#scope.abort(new Error("the worker has stopped"));
      await assigning;
      await this.#jobsOver();
      await this.#giveUp();
      this.#scope.detach();
    }
  }

  #follow(): Promise<RolloutStatus> {
    const { onProgress } = this.#options;
    const options: WorkOptions = {
      ...this.#options,
      signal: this.#scope.signal,
      onProgress: (request, changed) => {
        for (const hold of changed) this.#observe(hold);
        onProgress?.(request, changed);
      },
    };
    return track(this.#connection, this.#request, options, hasStopped);
  }

  #observe({ node, phase, assignment }: Hold): void {
    if (phase === "HOLD_PHASE_DRAINED" && !assignment) {
      this.#free.add(node);
      this.#news.ring();
    } else {
      this.#free.delete(node);
    }
  }

  async #keepAssigned(): Promise<void> {
    const { signal } = this.#scope;
    for (;;) {
      await this.#news.wait(signal, RENEW_EVERY_MS);
      if (signal.aborted) return;
      const running = new Map(this.#jobs);
      const nodes = [...new Set([...this.#free, ...running.keys()])];
      if (nodes.length === 0) continue;
      for (const node of nodes) this.#taken.add(node);
      const assigning = { request: this.#request, worker: this.#name, nodes, ttl: ASSIGNMENT_TTL };
      const { holds } = await this.#connection.methods.assignNodes(assigning, this.#patiently());
      for (const { node } of holds) if (!running.has(node)) this.#start(node);
      const kept = new Set(holds.map(({ node }) => node));
      if ([...running.keys()].some((node) => !kept.has(node))) await this.#yieldToOthers();
    }
  }

  /** After a long silence of ours, another worker may have started on the same node. */
  async #yieldToOthers(): Promise<void> {
    const drained = { request: this.#request, phases: ["HOLD_PHASE_DRAINED"] as const };
    for await (const { holds } of pages(
      this.#connection.methods.listHolds,
      drained,
      this.#patiently(),
    )) {
      for (const { node, assignment } of holds) {
        if (!assignment || assignment.worker === this.#name) continue;
        this.#jobs.get(node)?.scope.abort(new Error(`${assignment.worker} has taken over ${node}`));
      }
    }
  }

  #start(node: string): void {
    const scope = new Scope(this.#scope.signal);
    const over = this.#perform(node, scope.signal)
      .catch(this.#fail)
      .finally(() => {
        scope.detach();
        this.#jobs.delete(node);
        // It may have been resumed, and drained once more, in the meantime.
        if (this.#free.has(node)) this.#news.ring();
      });
    this.#jobs.set(node, { scope, over });
  }

  async #perform(node: string, signal: AbortSignal): Promise<void> {
    let failure = "";
    try {
      signal.throwIfAborted();
      await this.#work(node, signal);
    } catch (error) {
      if (signal.aborted) return;
      failure = failureText(error);
    }
    try {
      // Work that finished just as it was aborted is still worth a brief try.
      await this.#report(node, failure, signal.aborted ? this.#briefly() : this.#patiently());
      this.#taken.delete(node);
    } catch (error) {
      // Someone else has completed the node, or it is gone.
      if (!hasReason(error, "NODE_NOT_DRAINED", "REQUEST_ENDED")) throw error;
    }
  }

  /** An outage of the server lapses every assignment, so a node that nobody took is asked for again. */
  async #report(node: string, failure: string, options: CallOptions): Promise<void> {
    const { assignNodes, completeNodes } = this.#connection.methods;
    const ours = { request: this.#request, worker: this.#name, nodes: [node] };
    do {
      try {
        await completeNodes({ ...ours, failure }, options);
        return;
      } catch (error) {
        if (!hasReason(error, "ASSIGNMENT_LOST")) throw error;
      }
    } while ((await assignNodes({ ...ours, ttl: ASSIGNMENT_TTL }, options)).holds.length > 0);
  }

  async #jobsOver(): Promise<void> {
    await Promise.all([...this.#jobs.values()].map(({ over }) => over));
  }

  async #giveUp(): Promise<void> {
    if (this.#taken.size === 0) return;
    const nodes = [...this.#taken];
    const release = { request: this.#request, worker: this.#name, nodes, release: true };
    // If this fails, the assignments expire.
    await this.#connection.methods.assignNodes(release, this.#briefly()).catch(() => undefined);
  }

  #patiently(): CallOptions {
    return { ...this.#options, signal: this.#scope.signal, retryForMs: Infinity };
  }

  #briefly(): CallOptions {
    const { context, token } = this.#options;
    return { context, token, retryForMs: 0, attemptTimeoutMs: GIVE_UP_TIMEOUT_MS };
  }

  readonly #fail = (error: unknown): void => {
    this.#failure ??= { error };
    this.#scope.abort(error);
  };
}

/** As the server accepts it: one line, of bounded length, and not empty. */
function failureText(error: unknown): string {
  const line = messageOf(error).replace(/\p{Cc}+/gu, " ");
  return line.slice(0, LONGEST_FAILURE).trim() || "the work failed";
}

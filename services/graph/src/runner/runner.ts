import { SpanStatusCode, trace } from "@opentelemetry/api";
import type { KubeClient } from "@paddock/kube";
import { ApiError, backoffMs, type Runtime, sleep, traceContext, Wakeup } from "@paddock/runtime";
import type { Term } from "@paddock/store";
import { identify } from "../cluster/identity.ts";
import { Session } from "../cluster/session.ts";
import { type ClusterId, describeCluster, sameCluster } from "../domain/cluster-id.ts";
import { finishRun, startRun } from "../domain/lifecycle.ts";
import { stepsOf } from "../domain/plan.ts";
import { planOf } from "../domain/planning.ts";
import { isRefused } from "../domain/refusals.ts";
import type { Failure, Run, Vertex } from "../domain/run.ts";
import { loadInput } from "../store/inputs.ts";
import type { GraphStore } from "../store/graph-store.ts";
import type { GraphTransaction } from "../store/transaction.ts";
import { readVertices } from "../store/vertices.ts";
import { Candidates } from "./candidates.ts";
import { Execution } from "./execution.ts";
import { Journal } from "./journal.ts";

const VERTICES_PER_READ = 2000;
const MOST_CRASHES = 3;

const CRASHED: Failure = {
  reason: "INTERNAL",
  message: "Paddock failed to execute it: the server's log says why",
  vertex: "",
};

const KEY_MISMATCH: Failure = {
  reason: "KEY_MISMATCH",
  message: "its input was encrypted with another key than --graph-key-file holds: send it again",
  vertex: "",
};

function clusterMismatch(sentTo: ClusterId, current: ClusterId): Failure {
  const message = `it was sent to the cluster ${describeCluster(sentTo)}, but the service now uses ${describeCluster(current)}: nothing was written there`;
  return { reason: "CLUSTER_MISMATCH", message, vertex: "" };
}

/** A run that this process has in hand. */
interface Claim {
  readonly ended: AbortController;
  session?: Session;
  cancelled: boolean;
  crashes: number;
}

/** Executes the runs that are due, while this process leads. There is no other lock to release. */
export class Runner {
  readonly #runtime: Runtime;
  readonly #store: GraphStore;
  readonly #cluster: KubeClient;
  readonly #onEnded: (run: Run) => void;

  constructor(
    runtime: Runtime,
    store: GraphStore,
    cluster: KubeClient,
    onEnded: (run: Run) => void,
  ) {
    this.#runtime = runtime;
    this.#store = store;
    this.#cluster = cluster;
    this.#onEnded = onEnded;
  }

  async run({ term, signal }: Term): Promise<void> {
    const claims = new Map<string, { claim: Claim; done: Promise<void> }>();
    const wakeup = new Wakeup(this.#runtime.clock);
    const unsubscribe = this.#store.onCommit(wakeup.ring);
    try {
      while (!signal.aborted) {
        for (const { id, cancelledBy } of await this.#store.read((ledger) => ledger.due())) {
          let held = claims.get(id);
          if (!held) {
            const claim = { ended: new AbortController(), cancelled: false, crashes: 0 };
            const done = this.#pursue(id, term, claim).finally(() => claims.delete(id));
            claims.set(id, (held = { claim, done }));
          }
          if (!cancelledBy) continue;
          held.claim.cancelled = true;
          held.claim.session?.waits.stop();
        }
        await wakeup.wait(signal);
      }
    } finally {
      unsubscribe();
      for (const { claim } of claims.values()) {
        claim.ended.abort();
        claim.session?.close();
      }
      await Promise.all([...claims.values()].map(({ done }) => done));
    }
  }

  /** A write to the store that failed may yet have gone through, so it starts again from there. */
  async #pursue(id: string, term: number, claim: Claim): Promise<void> {
    const { clock, log } = this.#runtime;
    const { signal } = claim.ended;
    for (let failures = 1; !signal.aborted; failures++) {
      try {
        const run = await this.#execute(id, term, claim).finally(() => claim.session?.close());
        if (run) this.#onEnded(run);
        return;
      } catch (error) {
        if (signal.aborted) return;
        log.warn({ err: error, run: id }, "a run was interrupted");
        // An outage of the store or the cluster passes. A fault of our own would hold the set for ever.
        if (!(error instanceof ApiError)) claim.crashes++;
        await sleep(clock, backoffMs(failures, 250, 10_000), signal);
      }
    }
  }

  async #execute(id: string, term: number, claim: Claim): Promise<Run | undefined> {
    const store = this.#store;
    const unlessEnded = <T>(decision: (tx: GraphTransaction, run: Run) => T) =>
      store.decide(
        (tx) => {
          const run = tx.ledger.runs.get(id);
          return run && decision(tx, run);
        },
        { term },
      );
    const fail = (failure: Failure) => unlessEnded((tx, run) => finishRun(tx, run, [], failure));

    if (claim.crashes >= MOST_CRASHES) return fail(CRASHED);
    const queued = await store.read(({ runs }) => runs.get(id));
    if (!queued) return undefined;
    // A cancelled run writes nothing more, so it can end while the cluster is away.
    if (!queued.cancelledBy) {
      const current = await identify(this.#cluster, claim.ended.signal);
      if (!sameCluster(queued.cluster, current))
        return fail(clusterMismatch(queued.cluster, current));
    }
    const work = await loadInput(store.core, store.key, queued);
    if (!work) return fail(KEY_MISMATCH);
    const started = await unlessEnded((tx, run) => startRun(tx, run, work));
    if (!started) return undefined;
    const { run, pruning } = started;
    const plan = planOf(work, pruning);
    // Only a later version of Paddock, with stricter rules, refuses what an earlier one accepted.
    if (isRefused(plan)) return fail({ reason: "INVALID", message: plan.message, vertex: "" });

    const session = (claim.session = new Session(this.#cluster, run));
    if (claim.ended.signal.aborted) return undefined;
    if (claim.cancelled || run.cancelledBy) session.waits.stop();
    const candidates = await Candidates.read(store, session, run.name, work);
    const journal = new Journal(stepsOf(plan), await this.#storedVertices(run));

    const parent = traceContext(run.trace);
    const attributes = { "paddock.graph.run": id, "paddock.graph.name": run.name };
    const span = this.#runtime.tracer.startSpan(
      `run ${run.kind.toLowerCase()}`,
      { attributes },
      parent,
    );
    try {
      const parts = {
        runtime: this.#runtime,
        store,
        term,
        run,
        plan,
        session,
        candidates,
        journal,
      };
      const ended = await new Execution({ ...parts, trace: trace.setSpan(parent, span) }).execute();
      if (ended?.state === "FAILED") span.setStatus({ code: SpanStatusCode.ERROR });
      return ended;
    } finally {
      span.end();
    }
  }

  async #storedVertices(run: Run): Promise<Vertex[]> {
    const vertices: Vertex[] = [];
    for (let more = run.changes > 0; more;) {
      const page = { afterIndex: vertices.at(-1)?.index ?? -1, limit: VERTICES_PER_READ };
      const found = await this.#store.query((db) => readVertices(db, run, page));
      vertices.push(...found);
      more = found.length === VERTICES_PER_READ;
    }
    return vertices;
  }
}

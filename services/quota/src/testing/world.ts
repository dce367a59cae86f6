// A ledger with no store and no cluster, for testing decisions.
import { formatVector } from "@paddock/resources";
import { Memory } from "@paddock/store/memory";
import { type Admission, admit } from "../domain/admitting.ts";
import { free, observe } from "../domain/charging.ts";
import type { Quantities, QuotaSpec } from "../domain/hierarchy/objects.ts";
import { Ledger, SYNCED } from "../domain/ledger.ts";
import { type ClusterChanges, mirror } from "../domain/mirroring.ts";
import { finishCounting, markCounted } from "../domain/recounting.ts";
import { depthFirst, type Listed } from "../domain/reports.ts";
import { settle } from "../domain/settling.ts";
import { type Pod, sightPod, sightSingleton } from "../domain/sightings.ts";
import type { LedgerEvent, Transaction } from "../domain/transaction.ts";

type Resources = { requests?: Quantities; limits?: Quantities };

let uids = 0;

/** `path` is `namespace/name`. */
export function podAt(path: string, resources: Resources = {}, spec: object = {}): Pod {
  const [namespace = "", name = ""] = path.split("/");
  const metadata = { namespace, name, uid: `uid-${++uids}` };
  return { metadata, spec: { containers: [{ name: "main", resources }], ...spec } };
}

/** The pod as the cluster holds it at a version. */
export function stored(pod: Pod, version: number, change: Omit<Pod, "metadata"> = {}): Pod {
  return { ...pod, ...change, metadata: { ...pod.metadata, resourceVersion: `${version}` } };
}

export function singleton(namespace: string, version: number, used: Quantities) {
  const metadata = { namespace, name: "hrq.hnc.x-k8s.io", resourceVersion: `${version}` };
  return sightSingleton({ metadata, status: { used } });
}

export class World {
  readonly memory = new Memory();
  readonly ledger = new Ledger(this.memory);
  readonly events: LedgerEvent[] = [];
  nowMs = 1_000_000;

  /** Each key's value is its parent, or "" for a root. */
  constructor(parents: Record<string, string> = { org: "", a: "org", b: "org" }) {
    this.ledger.marks.put(SYNCED);
    this.place(parents);
  }

  run<T>(decision: (tx: Transaction) => T): T {
    const tx: Transaction = {
      ledger: this.ledger,
      nowMs: this.nowMs,
      caller: { name: "ann", groups: [] },
      touched: new Set(),
      emit: (event) => void this.events.push(event),
    };
    const result = decision(tx);
    settle(tx);
    return result;
  }

  mirror(changes: ClusterChanges): this {
    this.run((tx) => mirror(tx, changes));
    return this;
  }

  place(parents: Record<string, string>, terminating = false): this {
    const entries = Object.entries(parents);
    const namespaces = entries.map(([name, parent]) => ({ name, uid: name, parent, terminating }));
    return this.mirror({ namespaces });
  }

  /** Sets the quota `namespace/name`, and counts every namespace. */
  limit(
    key: string,
    hard: Quantities,
    { audit = false, ...scoping }: QuotaSpec & { audit?: boolean } = {},
  ) {
    const [namespace = "", name = ""] = key.split("/");
    return this.mirror({
      quotas: [{ namespace, name, spec: { hard, ...scoping }, audit }],
    }).count();
  }

  count(): this {
    this.run((tx) => {
      for (const { name } of tx.ledger.namespaces.values()) markCounted(tx, name);
      for (const key of tx.ledger.countingQuotas) finishCounting(tx, key);
    });
    return this;
  }

  /** "ok", the denial's message, or why the ledger cannot answer. */
  admit(admission: Omit<Admission, "user">): string {
    const outcome = this.run((tx) => admit(tx, { user: "ann", ...admission }));
    if (outcome.kind === "admitted") return "ok";
    return outcome.kind === "denied" ? outcome.violation.message : outcome.pending.reason;
  }

  create(pod: Pod): string {
    return this.admit({ wanted: sightPod(pod, this.nowMs), newPod: pod });
  }

  resize(pod: Pod, resources: Resources): string {
    const resized = { ...pod, spec: { containers: [{ name: "main", resources }] } };
    return this.admit({ wanted: sightPod(resized, this.nowMs), stored: sightPod(pod, this.nowMs) });
  }

  see(pod: Pod): Pod {
    this.run((tx) => observe(tx, sightPod(pod, this.nowMs)));
    return pod;
  }

  seeGone({ metadata }: Pod): void {
    this.run((tx) => free(tx, metadata.uid ?? ""));
  }

  used(key: string): Record<string, string> | undefined {
    const quota = this.ledger.quotas.get(key);
    return quota && formatVector(this.ledger.usedOf(quota));
  }

  listed(after?: string): Iterable<Listed> {
    return depthFirst(this.ledger, { root: "", all: true }, after);
  }

  /** The types of the events since the last call. */
  news(): string[] {
    return this.events.splice(0).map((event) => {
      const detail = event.entity === "threshold" ? ` ${event.resource} ${event.percent}` : "";
      return `${event.entity}.${event.verb}${detail}`;
    });
  }
}

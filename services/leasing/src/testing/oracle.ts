import assert from "node:assert/strict";
import type { Lease, Resource } from "@paddock/api/leasing";
import { couldBeServed, isExactly, passesOver, type Want } from "./fairness.ts";
import { type Happening, required } from "./harness.ts";

/** What the test knows of a waiter's caller. */
export interface Visit {
  /** When the queue stops keeping resources for it: never, while its stream is open. */
  keptUntilMs: number;
}

/** Follows the service's events, and checks each against what leasing promises. */
export class Oracle {
  readonly resources = new Map<string, Resource>();
  readonly held = new Map<string, Lease>();
  /** In order of arrival. */
  readonly waiting = new Map<string, Lease>();
  /** Grants to requests that had to wait. */
  handOvers = 0;
  readonly #visitOf: (waiter: Lease) => Visit;
  #lastToken = 0;

  constructor(visitOf: (waiter: Lease) => Visit) {
    this.#visitOf = visitOf;
  }

  /** With no `nowMs`, the queue's order is not checked. */
  hear({ kind, lease, resource }: Happening, nowMs: number | undefined): void {
    if (resource && kind === "resource.deleted") {
      assert.equal(this.holderOf(resource.name), undefined, `${resource.name} went while held`);
      this.resources.delete(resource.name);
    } else if (resource) {
      this.resources.set(resource.name, resource);
    }
    if (!lease) return;
    if (kind === "lease.granted") this.#checkGrant(lease, nowMs);
    if (lease.phase === "LEASE_PHASE_WAITING") this.waiting.set(lease.id, lease);
    else this.waiting.delete(lease.id);
    if (lease.phase === "LEASE_PHASE_HELD") this.held.set(lease.id, lease);
    else this.held.delete(lease.id);
    for (const each of lease.resources) this.resources.set(each.name, each);
  }

  holderOf(name: string): Lease | undefined {
    return [...this.held.values()].find(({ resources }) => resources.some((r) => r.name === name));
  }

  /** The attached waiters that could be granted now. */
  neglected(nowMs: number): Lease[] {
    return [...this.waiting.values()].filter(
      (waiter) => this.#visitOf(waiter).keptUntilMs === Infinity && this.couldServe(waiter, nowMs),
    );
  }

  /** For a request that is in the queue, or would join it now. */
  couldServe(
    request: Pick<Lease, "id" | "state" | "priority"> & { clauses: readonly Want[] },
    nowMs: number,
  ): boolean {
    return couldBeServed(this.#ahead(request, nowMs), request.clauses, this.#idle(request.state));
  }

  #checkGrant(lease: Lease, nowMs: number | undefined): void {
    const { id, fencingToken, state, clauses } = lease;
    assert.ok(fencingToken > this.#lastToken, `the token of ${id} did not rise`);
    this.#lastToken = fencingToken;
    const taken = lease.resources.map(({ name }) => required(this.resources.get(name)));
    for (const { name, state: was } of taken) {
      assert.equal(this.holderOf(name), undefined, `${name} has two holders`);
      assert.equal(was, state, `${name} was granted from the wrong state`);
    }
    assert.ok(isExactly(clauses, taken), `${id} did not get what it asked for`);
    if (this.waiting.has(id)) this.handOvers++;
    if (nowMs === undefined) return;
    const left = this.#idle(state).filter((each) => !taken.includes(each));
    assert.ok(!passesOver(this.#ahead(lease, nowMs), left, taken), `${id} passed someone over`);
  }

  #idle(state: string): Resource[] {
    const inState = [...this.resources.values()].filter((each) => each.state === state);
    return inState.filter(({ name }) => !this.holderOf(name));
  }

  #ahead(
    { id, state, priority }: Pick<Lease, "id" | "state" | "priority">,
    nowMs: number,
  ): Want[][] {
    const queue = [...this.waiting.values()];
    const arrival = this.waiting.has(id) ? queue.findIndex((each) => each.id === id) : Infinity;
    return queue
      .filter((each, index) => (each.priority - priority || arrival - index) > 0)
      .filter((each) => each.state === state && this.#visitOf(each).keptUntilMs > nowMs)
      .toSorted((a, b) => b.priority - a.priority)
      .map(({ clauses }) => clauses);
  }
}

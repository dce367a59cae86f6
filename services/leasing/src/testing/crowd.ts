import assert from "node:assert/strict";
import type { Lease } from "@paddock/api/leasing";
import { failureOf } from "@paddock/testing/services";
import { type LeaseStream, SECOND, seconds } from "./calls.ts";
import type { Dice } from "./dice.ts";
import type { Want } from "./fairness.ts";
import { required, type TestLeasing } from "./harness.ts";
import { Oracle, type Visit } from "./oracle.ts";

const REQUEST_TTL_MS = 30 * SECOND;
const RECONNECT_MS = 5 * SECOND;

/** A client of either protocol. Its owner name is its own, and is its request id too. */
interface Client extends Visit {
  readonly owner: string;
  readonly clauses: Want[];
  readonly state: string;
  readonly priority: number;
  readonly overHttp: boolean;
  stream?: LeaseStream;
}

/** Clients and operators that act at random, one at a time. */
export class Crowd {
  readonly oracle = new Oracle(({ owner }) => this.#client(owner));
  readonly #server: TestLeasing;
  readonly #dice: Dice;
  readonly #clients = new Map<string, Client>();
  #configs = 0;
  /** What clients have been told is theirs, and the oracle has yet to confirm. */
  readonly told: { owner: string; name: string }[] = [];

  constructor(server: TestLeasing, dice: Dice) {
    this.#server = server;
    this.#dice = dice;
  }

  async ask(): Promise<void> {
    await this.#open(this.#newClient(this.#dice.clauses(), false));
  }

  async poll(): Promise<void> {
    const client = this.#newClient([{ type: this.#dice.type(), count: 1 }], true);
    await this.#poll(client, this.#dice.oneIn(3) ? "" : client.owner);
  }

  async pollAgain(): Promise<void> {
    const client = this.#waiter(({ overHttp }) => overHttp);
    if (client) await this.#poll(client, client.owner);
  }

  async takeByName(): Promise<void> {
    const { owner, state } = this.#newClient([], true);
    const names = [this.#dice.name(), this.#dice.name()];
    const query = { names: names.join(), state, dest: "busy", owner };
    const { status } = await this.#server.boskos.post("acquirebystate", query);
    if (status === 200) this.told.push(...names.map((name) => ({ owner, name })));
  }

  async release(): Promise<void> {
    const lease = this.#dice.oneIn(8) ? this.#anyOf(this.oracle.waiting) : this.#anyOf();
    if (!lease) return;
    const state = this.#dice.pick(["free", "free", "free", "free", "dirty"]);
    const [first] = lease.resources;
    if (!first || this.#dice.oneIn(2)) return this.#server.release(lease, state);
    assert.equal((await this.#server.boskos.release(first.name, lease.owner, state)).status, 200);
  }

  async renew(): Promise<void> {
    const lease = this.#anyOf();
    if (!lease) return;
    const { name } = required(lease.resources[0]);
    if (this.#dice.oneIn(2)) await this.#server.rpc.renewLease({ id: lease.id });
    else assert.equal((await this.#server.boskos.update(name, lease.owner)).status, 200);
  }

  async revoke(): Promise<void> {
    const [lease, notice] = [this.#anyOf(), seconds(this.#dice.pick([0, 3]))];
    if (lease) await this.#server.rpc.revokeLease({ id: lease.id, notice });
  }

  async reset(): Promise<void> {
    await this.#server.boskos.reset(this.#dice.type(), "busy", "5s", "free");
  }

  async clean(): Promise<void> {
    const dirty = [...this.oracle.resources.values()].filter(({ state }) => state === "dirty");
    const name = this.#dice.pick(dirty)?.name;
    if (name) await this.#server.rpc.updateResource({ resource: { name, state: "free" } });
  }

  async drop(): Promise<void> {
    const client = this.#waiter(({ stream }) => stream !== undefined);
    if (!client) return;
    await this.#server.drop(required(client.stream));
    this.#leave(client);
  }

  async reattach(): Promise<void> {
    const client = this.#waiter(({ overHttp, stream }) => !overHttp && !stream);
    if (client) await this.#open(client);
  }

  async wait(): Promise<void> {
    await this.#server.advance(this.#dice.pick([1, 2, 5, 5, 25]) * SECOND);
  }

  async configure(): Promise<void> {
    const config = this.#dice.config(this.#dice.oneIn(2) ? { ttl: "40s" } : {});
    await this.#server.reload(`${config}\n# ${this.#configs++}`);
  }

  /** Creates, resizes or deletes a dynamic type that selectors can reach. */
  async changeType(): Promise<void> {
    const { rpc } = this.#server;
    const dynamicType = { name: "pod", maxCount: 1 + this.#dice.below(2), labels: { zone: "b" } };
    const { dynamicTypes } = await rpc.listDynamicTypes({});
    if (!dynamicTypes.some(({ name }) => name === "pod"))
      await rpc.createDynamicType({ dynamicType });
    else if (this.#dice.oneIn(2)) await rpc.updateDynamicType({ dynamicType });
    else await rpc.deleteDynamicType({ name: "pod" });
  }

  async restart(): Promise<void> {
    await this.#server.restart(this.#dice.pick([0, 100]) * SECOND);
    for (const client of this.#clients.values()) this.#leave(client);
  }

  /** Waits until each stream whose request has been granted has told its client. */
  async collectGrants(): Promise<void> {
    for (const { id, owner } of this.oracle.held.values()) {
      const client = this.#client(owner);
      if (!client.stream) continue;
      const lease = await client.stream.outcome;
      assert.equal(lease.id, id);
      client.stream = undefined;
      this.told.push(...lease.resources.map(({ name }) => ({ owner, name })));
    }
  }

  #newClient(clauses: Want[], overHttp: boolean): Client {
    const owner = `client-${this.#clients.size}`;
    const state = this.#dice.oneIn(12) ? "dirty" : "free";
    const priority = overHttp ? 0 : this.#dice.pick([0, 0, 0, 1, -1]);
    const client = { owner, clauses, state, priority, overHttp, keptUntilMs: 0 };
    this.#clients.set(owner, client);
    return client;
  }

  async #open(client: Client): Promise<void> {
    const { owner, clauses, state, priority } = client;
    const request = { owner, state, priority, requestId: owner, ttl: seconds(60) };
    client.stream = this.#server.ask(clauses, request);
    client.keptUntilMs = Infinity;
    await client.stream.opened.catch((error: unknown) => {
      assert.match(failureOf(error).reason, /^(UNSATISFIABLE|TYPE_NOT_FOUND|RESOURCE_NOT_FOUND)$/);
    });
  }

  async #poll(client: Client, requestId: string): Promise<void> {
    const { owner, clauses, state } = client;
    const id = [...this.oracle.waiting.values()].find((each) => each.owner === owner)?.id ?? "";
    const due = this.oracle.couldServe({ ...client, id }, this.#server.clock.now());
    const more = { state, request_id: requestId };
    const { status, body } = await this.#server.boskos.acquire(clauses[0]?.type ?? "", owner, more);
    assert.equal(status, due ? 200 : 404, `the poll of ${owner}`);
    if (due) this.told.push({ owner, name: (JSON.parse(body) as { name: string }).name });
    this.#leave(client);
  }

  #leave(client: Client): void {
    client.stream = undefined;
    client.keptUntilMs =
      this.#server.clock.now() + (client.overHttp ? REQUEST_TTL_MS : RECONNECT_MS);
  }

  #client(owner: string): Client {
    return required(this.#clients.get(owner));
  }

  #anyOf(leases = this.oracle.held): Lease | undefined {
    return this.#dice.pick([...leases.values()]);
  }

  #waiter(isWanted: (client: Client) => boolean): Client | undefined {
    const clients = Array.from(this.oracle.waiting.values(), ({ owner }) => this.#client(owner));
    return this.#dice.pick(clients.filter(isWanted));
  }
}

// The cases with waiters on the pure model, since a server takes at most 200,000 resources.
import {
  acquire,
  addResource,
  type Clause,
  grpcRequest,
  isRefused,
  type LiveLease,
  QueueReport,
  release,
  World,
} from "@paddock/leasing/testing/model";
import { TYPE } from "./clients.ts";

const CYCLES = 20_000;
const RESOURCES_PER_LEASE = 1000;
const NO_LABELS = {};
const ANY: Clause = { type: TYPE, count: 1 };

/** CPU µs for each of `count` steps. */
function cost(count: number, step: (index: number) => unknown): number {
  const before = process.cpuUsage();
  for (let index = 0; index < count; index++) step(index);
  const { user, system } = process.cpuUsage(before);
  return (user + system) / count;
}

class Model extends World {
  add(index: number): void {
    const resource = { name: nameAt(index), type: TYPE, state: "free", labels: NO_LABELS };
    this.decide((tx) => addResource(tx, { origin: "config", ...resource }));
    this.memory.keep();
  }

  ask(clause: Clause, expected: LiveLease["phase"]): string {
    this.nowMs++;
    const lease = this.decide((tx) => acquire(tx, grpcRequest([clause]), { kind: "attached" }));
    this.memory.keep();
    if (isRefused(lease) || lease.phase !== expected) throw new Error(`a lease is not ${expected}`);
    return lease.id;
  }

  hold(resources: number): number {
    const clause = { type: TYPE, count: RESOURCES_PER_LEASE };
    return cost(resources / clause.count, () => this.ask(clause, "held")) / clause.count;
  }

  release(id: string | undefined): void {
    if (id === undefined || this.fleet.leases.get(id)?.phase !== "held") {
      throw new Error("a lease was not granted in its turn");
    }
    this.decide((tx) => release(tx, id));
    this.memory.keep();
  }

  position(id = ""): number {
    const lease = this.fleet.leases.get(id);
    if (lease?.phase !== "waiting") throw new Error("a waiter has left the queue");
    return new QueueReport(this.fleet).of(lease).position;
  }
}

function nameAt(index: number): string {
  return `${TYPE}-${String(index).padStart(7, "0")}`;
}

/** There is one waiter for every ten resources, less one place in the queue for the cycles. */
export function modelCosts(resources: number): Record<string, number> {
  const waiters = resources / 10;
  return { ...beside(resources, waiters), ...through(resources, waiters - 1) };
}

function beside(resources: number, waiters: number): Record<string, number> {
  const model = new Model();
  const adding = cost(resources, (index) => model.add(index));
  model.hold(waiters);
  const queueing = cost(waiters, (at) => model.ask({ name: nameAt(at), count: 1 }, "waiting"));
  return {
    "Adding a resource, CPU µs": adding,
    "Queueing for a name, CPU µs": queueing,
    "A cycle beside the waiters, CPU µs": cost(CYCLES, () => model.release(model.ask(ANY, "held"))),
  };
}

function through(resources: number, waiters: number): Record<string, number> {
  const model = new Model();
  for (let index = 0; index < resources; index++) model.add(index);
  const granting = model.hold(resources);
  model.add(resources);
  const line = [model.ask(ANY, "held")];
  const join = (): number => line.push(model.ask(ANY, "waiting"));
  return {
    "Granting a resource among 1,000, CPU µs": granting,
    "Queueing for a type, CPU µs": cost(waiters, join),
    "A waiter's position, CPU µs": cost(waiters, (index) => model.position(line[index + 1])),
    "A cycle through the waiters, CPU µs": cost(CYCLES, (index) => {
      join();
      model.release(line[index]);
    }),
  };
}

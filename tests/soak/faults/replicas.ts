// Faults of the services' own processes.
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import {
  ExitedError,
  type Fleet,
  SERVICE_NAMES,
  type ServiceName,
  type ServiceProcess,
  until,
} from "../../support/fleet/index.ts";
import { type Blow, choose, type Fault, replicaName, type Roll } from "./fault.ts";

/** Load it into a service, and the clock faults work on it. */
export const STEPPED_CLOCK = new URL("stepped-clock.js", import.meta.url);

type Strike = (replica: ServiceProcess, meanwhile: () => Promise<void>) => Promise<void>;

const ending =
  (how: "kill" | "stop"): Strike =>
  async (replica, meanwhile) => {
    await replica[how]();
    await meanwhile();
    // As a kubelet would: a service does not start while its database is out of reach.
    await until(() =>
      replica.start().catch(async (error: unknown) => {
        if (error instanceof ExitedError) await replica.kill();
        throw error;
      }),
    );
  };

const pausing: Strike = async (replica, meanwhile) => {
  replica.signal("SIGSTOP");
  await meanwhile();
  replica.signal("SIGCONT");
};

export const REPLICA_FAULTS: readonly Fault[] = [
  ofRole("kill a leader", 6, "leader", ending("kill")),
  ofRole("kill a follower", 2, "follower", ending("kill")),
  ofRole("kill every replica", 1, "all", ending("kill")),
  ofRole("terminate a leader", 1, "leader", ending("stop")),
  ofRole("pause a leader", 10, "leader", pausing),
  ofRole("pause a follower", 4, "follower", pausing),
  clockStep("step a clock forwards", 1),
  clockStep("step a clock back", -1),
];

function ofRole(
  kind: string,
  weight: number,
  role: "leader" | "follower" | "all",
  strike: Strike,
): Fault {
  return {
    kind,
    weight,
    async aim(fleet, roll): Promise<Blow> {
      const least = role === "leader" ? 1 : 2;
      const service = choose(
        SERVICE_NAMES.filter((name) => fleet.replicas(name).length >= least),
        roll,
      );
      const replicas = fleet.replicas(service);
      const leader = role === "all" ? undefined : await leaderOf(fleet, service);
      const others = replicas.filter((replica) => replica !== leader);
      const takes =
        role === "all" ? replicas : [role === "leader" ? leader! : choose(others, roll)];
      return {
        target: takes.map((replica) => replicaName(service, replicas.indexOf(replica))).join(" "),
        takes,
        deal: (meanwhile) => Promise.all(takes.map((replica) => strike(replica, meanwhile))),
      };
    },
  };
}

function leaderOf(fleet: Fleet, service: ServiceName): Promise<ServiceProcess> {
  const replicas = fleet.replicas(service);
  const headers = { authorization: `Bearer ${fleet.env.PADDOCK_TOKEN}` };
  return until(async () => {
    if (replicas.length === 1) return fleet.service(service);
    for (const replica of replicas) {
      const { text } = await fleet.release.request(`${replica.adminUrl}/metrics`, { headers });
      if (/^paddock_store_leader\{.*\} 1$/m.test(text)) return replica;
    }
    throw new Error(`no replica of ${service} leads`);
  });
}

/** Healing it is a step the other way. */
function clockStep(kind: string, sign: 1 | -1): Fault {
  return {
    kind,
    weight: 6,
    aim(fleet: Fleet, roll: Roll): Blow {
      const { service, replica, at } = choose(
        SERVICE_NAMES.flatMap((name) =>
          fleet.replicas(name).map((one, place) => ({ service: name, replica: one, at: place })),
        ),
        roll,
      );
      const ms = sign * roll.stepMs;
      return {
        target: replicaName(service, at),
        takes: [replica],
        step: { service, ms },
        async deal(meanwhile) {
          await offsetClock(replica, ms);
          await meanwhile();
          await offsetClock(replica, 0);
        },
      };
    },
  };
}

async function offsetClock(replica: ServiceProcess, ms: number): Promise<void> {
  const path = join(replica.dir, "clock-offset");
  writeFileSync(path, `${ms}`);
  replica.signal("SIGUSR2");
  await until(() => expect(existsSync(path), "the clock's step is not yet taken").toBe(false));
}

// Faults of what the services depend on: PostgreSQL, NATS, the API server and their disks.
import { readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { describeExit, startProgram } from "@paddock/process";
import { type Fleet, SERVICE_NAMES } from "../../support/fleet/index.ts";
import { choose, type Fault } from "./fault.ts";

type Deal = (fleet: Fleet, meanwhile: () => Promise<void>) => Promise<void>;

function ofServer(kind: string, weight: number, target: string, deal: Deal): Fault {
  return {
    kind,
    weight,
    aim: (fleet) => ({ target, takes: [target], deal: (meanwhile) => deal(fleet, meanwhile) }),
  };
}

const RESTARTS: readonly Fault[] = [
  ofServer("restart PostgreSQL", 2, "PostgreSQL", ({ postgres }, meanwhile) =>
    postgres!.restart(meanwhile),
  ),
  ofServer("restart the API server", 1, "API server", (fleet, meanwhile) =>
    fleet.restartApiServer(meanwhile),
  ),
  ofServer("restart NATS", 3, "NATS", async ({ nats }, meanwhile) => {
    await nats.kill();
    await meanwhile();
    await nats.start();
  }),
  ofServer("wipe NATS' store", 1, "NATS", async ({ nats }, meanwhile) => {
    await nats.kill();
    rmSync(join(nats.dir, "var/lib/nats/jetstream"), { recursive: true });
    await meanwhile();
    await nats.start();
  }),
];

const FULL_DISKS: readonly Fault[] = [
  {
    kind: "fill the disk of SQLite",
    weight: 4,
    aim(fleet, roll) {
      const target = choose(
        SERVICE_NAMES.filter((name) => fleet.replicas(name).length === 1),
        roll,
      );
      const service = fleet.service(target);
      return {
        target,
        takes: [service],
        async deal(meanwhile) {
          await limitFiles(service.pid(), "0");
          await meanwhile();
          await limitFiles(service.pid(), "unlimited");
        },
      };
    },
  },
  // Neither of these gets over a full disk by itself, so each is then restarted.
  ofServer("fill the disk of PostgreSQL", 1.5, "PostgreSQL", async ({ postgres }, meanwhile) => {
    const { pid, restart } = postgres!;
    // Read first, since a server that is limited may be gone at any moment.
    const backends = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").match(/\d+/g) ?? [];
    await limitFiles(pid, "0");
    // The first that cannot write ends them all.
    await Promise.allSettled(backends.map((backend) => limitFiles(Number(backend), "0")));
    await meanwhile();
    await restart();
  }),
  ofServer("fill the disk of NATS", 1.5, "NATS", async ({ nats }, meanwhile) => {
    await limitFiles(nats.pid(), "0");
    await meanwhile();
    await nats.kill();
    await nats.start();
  }),
];

/** Only Linux can limit a process that is already running. */
export const SERVER_FAULTS = [...RESTARTS, ...(process.platform === "linux" ? FULL_DISKS : [])];

/** Makes a process's writes to files fail beyond a size. Only its own user may, if that is not root. */
async function limitFiles(pid: number, bytes: string): Promise<void> {
  const { uid, gid } = statSync(`/proc/${pid}`);
  const user = uid === process.getuid?.() ? {} : { uid, gid };
  const command = ["prlimit", `--pid=${pid}`, `--fsize=${bytes}:`];
  const exit = await (await startProgram(command, { cwd: "/", ...user })).exited;
  if (exit.code !== 0) throw new Error(`${command.join(" ")} ${describeExit(exit)}`);
}

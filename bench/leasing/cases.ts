import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { startNats, startPostgres } from "@paddock/sandbox";
import { PADDOCK, type Server, Stage } from "../shared/stage.ts";
import { median } from "../shared/statistics.ts";
import { type Cycle, GrpcClient, httpCycle, TYPE } from "./clients.ts";
import { CLIENTS, type Load, measure, type Rate } from "./load.ts";

export type Protocol = "HTTP" | "gRPC";

export const RESOURCES = 10_000;
export const LARGE_FLEET = 100_000;
const WAITERS = 10_000;
const HAND_OVERS = 1000;

/** A Boskos config with this many resources. */
export function configOf(resources: number): string {
  const names = Array.from(
    { length: resources },
    (_, at) => `${TYPE}-${String(at).padStart(6, "0")}`,
  );
  return JSON.stringify({ resources: [{ type: TYPE, state: "free", names }] });
}

export async function startPaddock(
  stage: Stage,
  resources: number,
  flags: string[] = [],
): Promise<Server> {
  const folder = await stage.folder();
  const config = join(folder, "config.json");
  await writeFile(config, configOf(resources));
  const place = flags.includes("--database-url") ? [] : ["--data-dir", folder];
  const quiet = ["--log-level", "warn"];
  return stage.server([
    PADDOCK,
    "serve",
    "leasing",
    "--leasing-config",
    config,
    ...place,
    ...quiet,
    ...flags,
  ]);
}

/** The usual clients, spread over the servers. */
function loadOn(stage: Stage, servers: Server[], protocol: Protocol, seconds: number): Load {
  const cycles = servers.map(({ port }) =>
    protocol === "HTTP"
      ? httpCycle(stage, `http://127.0.0.1:${port + 1}`)
      : new GrpcClient(stage, port).cycle,
  );
  return { clients: spread(cycles, CLIENTS), servers, seconds };
}

function spread(cycles: Cycle[], count: number): Cycle[] {
  return Array.from({ length: count }, (_, index) => cycles[index % cycles.length] ?? []).flat();
}

export function noStorage(protocol: Protocol, seconds: number): Promise<Rate> {
  return Stage.run(async (stage) => {
    const program = fileURLToPath(new URL("no-storage.ts", import.meta.url));
    const server = await stage.server(["--import", "tsx", program]);
    return measure(loadOn(stage, [server], protocol, seconds));
  });
}

export function onLibsql(protocol: Protocol, resources: number, seconds: number): Promise<Rate> {
  return Stage.run(async (stage) =>
    measure(loadOn(stage, [await startPaddock(stage, resources)], protocol, seconds)),
  );
}

/** `lagMs` is how far behind the relay was at the end, while the clients were still running. */
export function withNats(
  protocol: Protocol,
  resources: number,
  seconds: number,
): Promise<Rate & { lagMs: number }> {
  return Stage.run(async (stage) => {
    const nats = await startNats({ port: await stage.port(), dataDir: await stage.folder() });
    stage.defer(() => nats.stop());
    const server = await startPaddock(stage, resources, ["--nats-url", nats.url]);
    const rate = await measure(loadOn(stage, [server], protocol, seconds));
    const behind = await server.metric("paddock_events_unpublished");
    return { ...rate, lagMs: (behind / (2 * rate.cyclesPerSecond)) * 1000 };
  });
}

export function onPostgres(replicas: number, resources: number, seconds: number): Promise<Rate> {
  return Stage.run(async (stage) => {
    const postgres = await startPostgres({ port: await stage.port(), durable: true });
    stage.defer(() => postgres.stop());
    const servers: Server[] = [];
    while (servers.length < replicas) {
      servers.push(await startPaddock(stage, resources, ["--database-url", postgres.url]));
    }
    return measure(loadOn(stage, servers, "gRPC", seconds));
  });
}

/** The clients cycle through a large fleet, while each waiter queues for a held part of it by name. */
export function besideWaiters(seconds: number): Promise<Rate> {
  return Stage.run(async (stage) => {
    const server = await startPaddock(stage, LARGE_FLEET);
    const waiters = new GrpcClient(stage, server.port);
    const names: string[] = [];
    while (names.length < WAITERS) {
      const { resources } = await waiters.acquire("holder", { count: 1000 });
      names.push(...resources.map(({ name }) => name));
    }
    for (let first = 0; first < WAITERS; first += 100) {
      const queued = Array.from({ length: 100 }, (_, offset) => {
        return new Promise<void>((onQueued, reject) => {
          waiters
            .acquire(`waiter-${first + offset}`, { name: names[first + offset], onQueued })
            .catch(reject);
        });
      });
      await Promise.all(queued);
    }
    return measure(loadOn(stage, [server], "gRPC", seconds));
  });
}

/** A large fleet is all held, so every cycle goes through the whole queue of waiters. */
export function throughWaiters(seconds: number): Promise<Rate> {
  return Stage.run(async (stage) => {
    const server = await startPaddock(stage, LARGE_FLEET);
    const client = new GrpcClient(stage, server.port);
    for (let left = LARGE_FLEET - CLIENTS; left > 0; left -= 1000) {
      await client.acquire("holder", { count: Math.min(left, 1000) });
    }
    // They join over a few seconds, as real jobs would.
    const clients = Array.from({ length: WAITERS + CLIENTS }, (_, index): Cycle => {
      let joined: Promise<void> | undefined;
      return (owner) => (joined ??= delay(index / 2)).then(() => client.cycle(owner));
    });
    const settled = async (): Promise<void> => {
      while ((await server.metric("paddock_leasing_waiters")) < 0.95 * WAITERS) await delay(250);
    };
    return measure({ clients, servers: [server], seconds, settled });
  });
}

/** Medians: of a release that nobody waits for, and from sending one to a waiter's having the grant. */
export function handOver(): Promise<{ plainMs: number; handOverMs: number }> {
  return Stage.run(async (stage) => {
    const { port } = await startPaddock(stage, 1);
    const [holder, waiter] = [new GrpcClient(stage, port), new GrpcClient(stage, port)];
    const plain: number[] = [];
    const handed: number[] = [];
    for (let round = 0; round < 2 * HAND_OVERS; round++) {
      const held = await holder.acquire("holder");
      let granted = Promise.resolve(held);
      await new Promise<void>((onQueued, reject) => {
        (granted = waiter.acquire("waiter", { onQueued })).catch(reject);
      });
      const releasedMs = performance.now();
      const released = holder.release(held);
      const next = await granted;
      handed.push(performance.now() - releasedMs);
      await released;

      const calledMs = performance.now();
      await waiter.release(next);
      plain.push(performance.now() - calledMs);
    }
    return {
      plainMs: median(plain.slice(HAND_OVERS)),
      handOverMs: median(handed.slice(HAND_OVERS)),
    };
  });
}

export function boskos(url: string, seconds: number): Promise<Rate> {
  return Stage.run((stage) =>
    measure({ clients: spread([httpCycle(stage, url, 20)], CLIENTS), servers: [], seconds }),
  );
}

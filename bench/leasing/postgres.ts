// What each kind of operation costs PostgreSQL, by its own counters.
import { readFile } from "node:fs/promises";
import { setTimeout as delay } from "node:timers/promises";
import { startPostgres } from "@paddock/sandbox";
import pg from "pg";
import { figure, printTable } from "../shared/report.ts";
import { Stage } from "../shared/stage.ts";
import { RESOURCES, startPaddock } from "./cases.ts";
import { GrpcClient } from "./clients.ts";
import { CLIENTS } from "./load.ts";

/** A connection reports its counts at most once a second. */
const COUNTS_LAG_MS = 2000;
const MICROS_PER_TICK = 10_000;

const COUNTERS = `select
  pg_snapshot_xmax(pg_current_snapshot())::text::float as "Commits",
  (tup_inserted + tup_updated + tup_deleted)::float as "Rows written",
  (pg_current_wal_lsn() - '0/0')::float as "WAL bytes",
  pg_database_size(datname)::float as "Stored bytes"
  from pg_stat_database where datname = current_database()`;
const CONNECTIONS = "select 1 from pg_stat_activity where application_name = 'paddock-leasing'";

type Counters = Record<string, number>;

export function printPostgresCosts(): Promise<void> {
  return Stage.run(async (stage) => {
    const postgres = await startPostgres({ port: await stage.port(), durable: true });
    stage.defer(() => postgres.stop());
    const server = await startPaddock(stage, RESOURCES, ["--database-url", postgres.url]);
    const database = new pg.Client(postgres.url);
    await database.connect();
    stage.defer(() => database.end());
    const read = async (): Promise<Counters> => {
      await delay(COUNTS_LAG_MS);
      return {
        ...(await database.query<Counters>(COUNTERS)).rows[0],
        "PostgreSQL CPU µs": await cpuMicrosOf(postgres.pid),
        "Paddock CPU µs": (await server.metric("process_cpu_seconds_total")) * 1e6,
      };
    };

    const client = new GrpcClient(stage, server.port);
    const held = await Promise.all(Array.from({ length: CLIENTS }, () => client.acquire("holder")));
    const cycle = (): Promise<unknown> => client.cycle("client");
    const cycles = held.map(() => cycle);
    const renewals = held.map((lease) => () => client.renew(lease));
    const plan = [
      { name: `A cycle, ${CLIENTS} at once`, clients: cycles, times: 4000 },
      { name: "A cycle, alone", clients: [cycle], times: 500 },
      { name: `A renewal, ${CLIENTS} at once`, clients: renewals, times: 8000 },
      { name: "A renewal, alone", clients: renewals.slice(0, 1), times: 1000 },
    ];
    await repeat(cycles, 3000);
    let before = await read();
    const rows: string[][] = [];
    for (const { name, clients, times } of plan) {
      await repeat(clients, times);
      const after = await read();
      const costs = Object.entries(after).map(([key, sum]) => (sum - (before[key] ?? 0)) / times);
      rows.push([name, ...costs.map(figure)]);
      before = after;
    }
    printTable(["On PostgreSQL", ...Object.keys(before)], rows);
    console.log(`\nThe replica has ${(await database.query(CONNECTIONS)).rowCount} connections.`);
  });
}

async function repeat(clients: readonly (() => Promise<unknown>)[], times: number): Promise<void> {
  let left = times;
  await Promise.all(
    clients.map(async (operate) => {
      while (left-- > 0) await operate();
    }),
  );
}

/** Of a process and its children, living or not. NaN off Linux. */
async function cpuMicrosOf(pid: number | string): Promise<number> {
  const read = (file: string): Promise<string> =>
    readFile(`/proc/${pid}/${file}`, "utf8").catch(() => "");
  const stat = await read("stat");
  if (stat === "") return process.platform === "linux" ? 0 : NaN;
  // After the name: utime, stime, cutime and cstime.
  const ticks = stat.slice(stat.lastIndexOf(")")).split(" ").slice(12, 16);
  const children = (await read(`task/${pid}/children`)).match(/\d+/g) ?? [];
  const parts = await Promise.all(children.map(cpuMicrosOf));
  return [...ticks.map((each) => Number(each) * MICROS_PER_TICK), ...parts].reduce((a, b) => a + b);
}

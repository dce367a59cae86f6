import { randomUUID } from "node:crypto";
import { chown, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { obtainProgram, type ObtainOptions } from "./programs/obtain.ts";
import { environmentFor } from "./programs/search.ts";
import { runToEnd } from "./run.ts";
import { LOOPBACK, startServer, type Server } from "./server.ts";

// PostgreSQL refuses to run as root.
const NOBODY = { uid: 65_534, gid: 65_534 };

export interface PostgresOptions extends ObtainOptions {
  readonly port: number;
  /** False skips fsync: right for tests, and wrong for a benchmark. */
  readonly durable?: boolean;
}

export interface Postgres extends Server {
  /** Crashes it, runs `whileDown`, and resolves once it has recovered, with another `pid`. */
  restart(this: void, whileDown?: () => Promise<void> | void): Promise<void>;
}

/** Starts an empty PostgreSQL, whose files go when it stops. The URL is a superuser's. */
export async function startPostgres(options: PostgresOptions): Promise<Postgres> {
  const { port, durable = true } = options;
  const installation = await obtainProgram("postgresql", options);
  const dir = await mkdtemp(join(tmpdir(), "paddock-postgres-"));
  const removeFiles = () => rm(dir, { recursive: true, force: true, maxRetries: 3 });
  try {
    // Without a password, any user of this machine could run commands as this one.
    const password = randomUUID();
    await writeFile(join(dir, "password"), password);
    const user = process.getuid?.() === 0 ? NOBODY : undefined;
    if (user) {
      for (const path of [dir, join(dir, "password")]) await chown(path, user.uid, user.gid);
    }
    const place = { cwd: dir, env: { ...environmentFor(installation), LC_ALL: "C" }, ...user };

    const initdb = [join(installation.binDir, "initdb"), "--pgdata=data", "--no-sync"];
    const account = ["--username=paddock", "--pwfile=password", "--auth=password"];
    await runToEnd([...initdb, ...account, "--encoding=UTF8", "--locale=C"], place);

    const settings = Object.entries({
      listen_addresses: LOOPBACK,
      port,
      unix_socket_directories: "",
      max_connections: 200,
      fsync: durable ? "on" : "off",
    }).flatMap(([key, value]) => ["-c", `${key}=${value}`]);
    const postgres = [join(installation.binDir, "postgres"), "-D", "data", ...settings];
    const start = () =>
      startServer(postgres, {
        ...place,
        url: `postgres://paddock:${password}@${LOOPBACK}:${port}/postgres`,
        ready: "ready to accept connections",
        stopSignal: "SIGQUIT",
      });
    let server = await start();
    return {
      url: server.url,
      get pid() {
        return server.pid;
      },
      get ended() {
        return server.ended;
      },
      async restart(whileDown) {
        await server.stop();
        // Its backends hold its standard error open, and the next cannot start beside any of them.
        await server.ended;
        try {
          await whileDown?.();
        } finally {
          server = await start();
        }
      },
      stop: () => server.stop().finally(removeFiles),
    };
  } catch (error) {
    await removeFiles();
    throw error;
  }
}

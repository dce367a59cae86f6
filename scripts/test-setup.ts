// The integration tests' global setup: one PostgreSQL and one bundle for the whole run.
import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import { messageOf } from "@paddock/runtime/errors";
import { CLUSTER_PROGRAMS, obtainProgram, obtainPrograms, startPostgres } from "@paddock/sandbox";
import type { Prepared } from "@paddock/testing";
import { reservePorts } from "@paddock/testing/ports";
import type { TestProject } from "vitest/node";
import { bundleCli } from "./build/bundle.ts";
import { ROOT } from "./build/root.ts";

const TOOLS = ["nats-server", "grpcurl", "helm", "tilt", "promtool", "chromium"] as const;

export default async function setup(project: TestProject): Promise<() => Promise<void>> {
  const undo: (() => Promise<void>)[] = [];
  const onFetch = (message: string): void => console.error(message);

  const postgres = async (): Promise<string> => {
    const ports = await reservePorts();
    const server = await startPostgres({ port: ports.base, durable: false, onFetch });
    undo.push(() => server.stop().finally(ports.release));
    return server.url;
  };

  // Not dist/, so that runs and builds leave each other alone; but where libsql can be resolved.
  const parent = join(ROOT, "node_modules", ".cache");
  await mkdir(parent, { recursive: true });
  const outDir = await mkdtemp(join(parent, "paddock-"));
  undo.push(() => rm(outDir, { recursive: true, force: true }));
  const bundle = async (): Promise<void> => {
    project.provide("paddockBundle", await prepare(bundleCli(outDir)));
  };
  project.onTestsRerun(bundle);

  const [postgresUrl] = await Promise.all([
    prepare(postgres()),
    bundle(),
    // Fetched here, outside any test's timeout. If it fails, each test that needs it says why.
    ...TOOLS.map((name) => obtainProgram(name, { onFetch }).catch(() => {})),
    obtainPrograms(CLUSTER_PROGRAMS, { onFetch }).catch(() => {}),
  ]);
  project.provide("postgresUrl", postgresUrl);

  return async () => {
    await Promise.all(undo.map((step) => step()));
  };
}

function prepare(work: Promise<string>): Promise<Prepared> {
  return work.then(
    (value) => ({ value }),
    (error: unknown) => ({ failure: messageOf(error) }),
  );
}

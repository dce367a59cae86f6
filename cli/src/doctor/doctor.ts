import { type NatsSettings, natsSettings } from "@paddock/events/settings";
import { readSettings } from "@paddock/runtime/settings";
import { findTarget } from "../context/target.ts";
import type { OutputOptions, ServerOptions } from "../shared/options.ts";
import { print, printable, table } from "../shared/output.ts";
import { checkCluster } from "./cluster.ts";
import type { Finding } from "./finding.ts";
import { checkNode, checkPrograms } from "./machine.ts";
import { checkNats } from "./nats.ts";
import { checkServers } from "./server.ts";

export interface DoctorOptions extends OutputOptions, ServerOptions, NatsSettings {
  readonly kubeconfig?: string;
}

export async function doctor(options: DoctorOptions): Promise<void> {
  const { output, kubeconfig } = options;
  const { env } = process;
  const target = findTarget(options, env);
  const nats = readSettings(natsSettings, { ...options }, env);
  const groups = await Promise.all([
    checkPrograms(),
    nameContext(target.context),
    checkServers(target),
    checkNats(nats.natsUrl ?? env.NATS_URL, nats),
    checkCluster(kubeconfig || env.PADDOCK_KUBECONFIG || env.KUBECONFIG),
  ]);
  const checks = [checkNode(process.versions.node), ...groups.flat()];
  const ok = checks.every(({ status }) => status !== "failed");
  if (!ok) process.exitCode = 1;
  print(output, { ok, checks }, () => describe(checks));
}

async function nameContext(name: string | undefined): Promise<Finding[]> {
  return name ? [{ check: "context", status: "ok", detail: `"${name}" is in use` }] : [];
}

function describe(findings: readonly Finding[]): string {
  const rows = findings.map(({ check, status, detail }) => [check, status, detail]);
  const fixes = findings.flatMap((finding) =>
    finding.status === "ok" ? [] : [printable(`  ${finding.check}: ${finding.fix}`)],
  );
  const report = table(["CHECK", "STATUS", "DETAIL"], rows);
  return fixes.length === 0 ? report : [report, "", "To fix:", ...fixes].join("\n");
}

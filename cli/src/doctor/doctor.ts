import type { OutputOptions, ServerOptions } from "../shared/options.ts";
import { print, printable, table } from "../shared/output.ts";
import { checkCluster } from "./cluster.ts";
import type { Finding } from "./finding.ts";
import { checkNode, checkPrograms } from "./machine.ts";
import { checkNats } from "./nats.ts";
import { checkServers } from "./server.ts";

export interface DoctorOptions extends OutputOptions, ServerOptions {
  readonly natsUrl?: string;
  readonly kubeconfig?: string;
}

export async function doctor(options: DoctorOptions): Promise<void> {
  const { output, server, natsUrl, kubeconfig } = options;
  const { env } = process;
  const groups = await Promise.all([
    checkPrograms(),
    checkServers(server, env),
    checkNats(natsUrl || env.PADDOCK_NATS_URL || env.NATS_URL),
    checkCluster(kubeconfig || env.PADDOCK_KUBECONFIG || env.KUBECONFIG),
  ]);
  const checks = [checkNode(process.versions.node), ...groups.flat()];
  const ok = checks.every(({ status }) => status !== "failed");
  if (!ok) process.exitCode = 1;
  print(output, { ok, checks }, () => describe(checks));
}

function describe(findings: readonly Finding[]): string {
  const rows = findings.map(({ check, status, detail }) => [check, status, detail]);
  const fixes = findings.flatMap((finding) =>
    finding.status === "ok" ? [] : [printable(`  ${finding.check}: ${finding.fix}`)],
  );
  const report = table(["CHECK", "STATUS", "DETAIL"], rows);
  return fixes.length === 0 ? report : [report, "", "To fix:", ...fixes].join("\n");
}

import { fields, printable } from "../shared/output.ts";
import type { DevCluster } from "./cluster.ts";
import { shellWord } from "./shell.ts";

export interface Sandbox {
  readonly consoleUrl: string | undefined;
  readonly grpc: string;
  readonly boskosUrl: string | undefined;
  readonly adminUrl: string;
  readonly natsUrl: string | undefined;
  /** Undefined if traces go to the user's own collector. */
  readonly tracesUrl: string | undefined;
  readonly cluster: DevCluster | undefined;
  readonly configFile: string | undefined;
  readonly envFile: string;
  /** The whole sample fleet is there. */
  readonly hasDemo: boolean;
  /** A type with a free resource, if there is one. */
  readonly freeType: string | undefined;
}

/** The addresses, and three things to try that work in this sandbox as it is. */
export function welcome(sandbox: Sandbox): string {
  const { tracesUrl, freeType, cluster } = sandbox;
  const addresses = fields({
    Console: sandbox.consoleUrl,
    gRPC: sandbox.grpc,
    "Boskos HTTP": sandbox.boskosUrl,
    "Health, metrics": `${sandbox.adminUrl}/readyz, /metrics`,
    NATS: sandbox.natsUrl,
    Traces: tracesUrl && `${tracesUrl}/traces`,
    Kubernetes: cluster?.description,
    "Leasing config": sandbox.configFile,
  });
  const suggestions = [
    sandbox.hasDemo && "paddock demo",
    // A type could be named like a flag.
    freeType &&
      `paddock lease acquire ${freeType.startsWith("-") ? "-- " : ""}${shellWord(freeType)}`,
    cluster?.sampleApp
      ? `paddock graph apply -f ${shellWord(cluster.sampleApp)} --name shop`
      : cluster && "paddock graph list",
    tracesUrl && freeType && `curl --noproxy '*' ${tracesUrl}/traces/latest`,
    freeType && "paddock events --from-start",
    "paddock lease status",
    "paddock doctor",
    "paddock lease --help",
  ].filter((line): line is string => Boolean(line));
  const commands = [`. ${shellWord(sandbox.envFile)}`, ...suggestions.slice(0, 3)];
  return `
Paddock is ready.

${indent(addresses.split("\n"))}

In another terminal, try:

${indent(commands.map(printable))}

Ctrl-C stops it, and the next start has everything back.
`;
}

function indent(lines: readonly string[]): string {
  return lines.map((line) => `  ${line}`).join("\n");
}

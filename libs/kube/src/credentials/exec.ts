import { execFile, type ExecFileException } from "node:child_process";
import { LARGEST_CREDENTIAL_BYTES } from "@paddock/runtime/limits";
import type { Environment } from "@paddock/runtime/settings";
import { z } from "zod";
import { parseJson } from "../errors.ts";
import type { Credential } from "./credentials.ts";

export const execSchema = z.object({
  apiVersion: z.enum(["client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1"]),
  command: z.string().min(1),
  args: z.array(z.string()).nullish(),
  env: z.array(z.object({ name: z.string(), value: z.string() })).nullish(),
  installHint: z.string().nullish(),
  provideClusterInfo: z.boolean().nullish(),
  interactiveMode: z
    .enum(["Never", "IfAvailable"], "must be Never or IfAvailable: a service has no terminal")
    .nullish(),
});

export type ExecPlugin = z.infer<typeof execSchema>;

const outputSchema = z.object({
  status: z.object({
    token: z.string().nullish(),
    clientCertificateData: z.string().nullish(),
    clientKeyData: z.string().nullish(),
    expirationTimestamp: z.iso.datetime({ offset: true }).nullish(),
  }),
});

const TIMEOUT_MS = 60_000;
const LONGEST_COMPLAINT = 300;

/** Runs a credential plugin. `cluster` is what it is told if it asks with `provideClusterInfo`. */
export async function runPlugin(
  plugin: ExecPlugin,
  cluster: object,
  env: Environment,
  signal: AbortSignal,
): Promise<Credential> {
  const { apiVersion, command } = plugin;
  const spec = { interactive: false, ...(plugin.provideClusterInfo && { cluster }) };
  const output = await run(plugin, signal, {
    ...env,
    ...Object.fromEntries(plugin.env?.map(({ name, value }) => [name, value]) ?? []),
    KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion, kind: "ExecCredential", spec }),
  });
  const status = outputSchema.safeParse(parseJson(output)).data?.status;
  if (!status?.token && !status?.clientCertificateData) {
    throw new Error(`${command} did not print an ExecCredential with a token or a certificate`);
  }
  return {
    authorization: status.token ? `Bearer ${status.token.trim()}` : undefined,
    cert: status.clientCertificateData || undefined,
    key: status.clientKeyData || undefined,
    expiresAtMs: status.expirationTimestamp ? Date.parse(status.expirationTimestamp) : undefined,
  };
}

function run(plugin: ExecPlugin, signal: AbortSignal, env: Environment): Promise<string> {
  const options = {
    env,
    signal,
    timeout: TIMEOUT_MS,
    killSignal: "SIGKILL",
    maxBuffer: LARGEST_CREDENTIAL_BYTES,
  } as const;
  return new Promise((resolve, reject) => {
    const child = execFile(plugin.command, plugin.args ?? [], options, (error, stdout, stderr) => {
      if (error) reject(new Error(`${plugin.command} ${describeFailure(plugin, error, stderr)}`));
      else resolve(stdout);
    });
    child.stdin?.end();
  });
}

// Node's own message repeats the arguments, which may hold a client secret.
function describeFailure(plugin: ExecPlugin, error: ExecFileException, stderr: string): string {
  if (error.code === "ENOENT") return `is not installed${aside(plugin.installHint ?? "")}`;
  if (error.killed) return `did not finish within ${TIMEOUT_MS / 1000}s${aside(stderr)}`;
  return `failed (${error.code ?? error.signal})${aside(stderr)}`;
}

function aside(text: string): string {
  const line = text.replace(/[\s\p{Cc}]+/gu, " ").trim();
  return line && `: ${line.slice(-LONGEST_COMPLAINT)}`;
}

import { connect, type ConnectOptions, PaddockError } from "@paddock/client";
import { isServing } from "@paddock/client/health";
import {
  addressesOf,
  SERVICE_NAMES,
  type ServiceName,
  serverVariable,
} from "@paddock/client/settings";
import { UsageError } from "@paddock/runtime/errors";
import type { Target } from "../context/target.ts";
import { ADVICE } from "../shared/connect.ts";
import type { Finding } from "./finding.ts";
import { PROBES } from "./probes.ts";
import { checkClientCertificate, checkTls } from "./tls.ts";

const ONCE = { retryForMs: 0, attemptTimeoutMs: 5000 };
const TLS_REASONS = ["TLS_FAILED", "TLS_REQUIRED", "TOKEN_NEEDS_TLS"];
const FIX_CREDENTIALS = "give a valid token or certificate: see `paddock context set --help`";

/** Asks each replica on its own, since each reads the config file for itself. */
export async function checkServers({ connect: options }: Target): Promise<Finding[]> {
  const { server, env } = options;
  const named = SERVICE_NAMES.filter(
    (name) => server || env[serverVariable(name)] || env.PADDOCK_SERVER,
  );
  try {
    const expected = new Map<string, ServiceName[]>();
    for (const service of named.length > 0 ? named : SERVICE_NAMES) {
      for (const address of new Set(addressesOf(service, server, env))) {
        expected.set(address, [...(expected.get(address) ?? []), service]);
      }
    }
    const shared = { ...options, ...ONCE, token: askedOnce(options.token) };
    const findings = [...expected].map(([address, services]) =>
      checkServer({ ...shared, server: address }, services, named.length > 0),
    );
    return [...(await Promise.all(findings)).flat(), ...checkClientCertificate(options)];
  } catch (error) {
    if (!(error instanceof PaddockError)) throw error;
    if (error.reason !== "INVALID_CREDENTIALS") throw new UsageError(error.message);
    return [
      { check: "credentials", status: "failed", detail: error.message, fix: FIX_CREDENTIALS },
    ];
  }
}

/** A command that logs in should not be run once for each server. */
function askedOnce(token: ConnectOptions["token"]): ConnectOptions["token"] {
  if (typeof token !== "function") return token;
  let answer: ReturnType<typeof token> | undefined;
  return () => (answer ??= token());
}

async function checkServer(
  options: ConnectOptions & { server: string },
  services: readonly ServiceName[],
  named: boolean,
): Promise<Finding[]> {
  const { server } = options;
  const findings: Finding[] = [];
  const absent: Finding[] = [];
  let credentials = accepted(options);
  const paddock = connect(options);
  for (const check of services) {
    try {
      findings.push(await PROBES[check](paddock, server));
    } catch (error) {
      if (!(error instanceof PaddockError)) throw error;
      const { code, message: detail } = error;
      const outOfReach = judgeReach(error, named);
      if (outOfReach) {
        await paddock.close();
        return [outOfReach];
      }
      if (code === "UNAUTHENTICATED") {
        credentials = { check: "credentials", status: "failed", detail, fix: FIX_CREDENTIALS };
        absent.length = 0;
        break;
      }
      if (code === "PERMISSION_DENIED") {
        findings.push({ check, status: "warning", detail, fix: "ask for the viewer role" });
        continue;
      }
      const fix = `check that ${server} serves ${check}, and read its log`;
      (code === "UNIMPLEMENTED" ? absent : findings).push({ check, status: "failed", detail, fix });
    }
  }
  await paddock.close();
  const connection = await Promise.all([checkHealth(options), checkTls(server, options)]);
  // Any service may run alone, so only a server with none of them is at fault.
  return [...connection, credentials, ...(findings.length > 0 ? findings : absent)];
}

/** Having no server yet is no fault, unless one was named. */
function judgeReach(
  { reason, message: detail }: PaddockError,
  named: boolean,
): Finding | undefined {
  if (reason === "UNREACHABLE") {
    return {
      check: "server",
      status: named ? "failed" : "warning",
      detail,
      fix: ADVICE[reason] ?? "",
    };
  }
  if (!TLS_REASONS.includes(reason)) return undefined;
  const fix = "make --tls, --ca-file and --tls-server-name agree with the server's certificate";
  return { check: "tls", status: "failed", detail, fix };
}

function accepted({ server, token, tokenFile, tls }: ConnectOptions): Finding {
  const given = [
    (token || tokenFile) && "the token",
    typeof tls === "object" && tls.certFile && "the client certificate",
  ].filter(Boolean);
  const detail = `${server} lets you in with ${given.join(" and ") || "no credentials"}`;
  return { check: "credentials", status: "ok", detail };
}

async function checkHealth(options: ConnectOptions & { server: string }): Promise<Finding> {
  const { server } = options;
  const check = "server";
  const fix = "its /readyz, two ports above this one, says what is wrong";
  try {
    if (await isServing(options)) return { check, status: "ok", detail: `${server} is serving` };
    return { check, status: "failed", detail: `${server} is not ready`, fix };
  } catch (error) {
    if (!(error instanceof PaddockError)) throw error;
    return { check, status: "failed", detail: error.message, fix };
  }
}

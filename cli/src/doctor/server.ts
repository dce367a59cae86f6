import { connect, type Paddock, PaddockError } from "@paddock/client";
import { messageOf, UsageError } from "@paddock/runtime/errors";
import { processSettings } from "@paddock/runtime/settings";
import { createChannel, createClient } from "nice-grpc";
import { HealthDefinition } from "nice-grpc-server-health";
import type { Finding } from "./finding.ts";

const TIMEOUT_MS = 5000;
const SERVING = 1;

type Probe = (paddock: Paddock, server: string) => Promise<Finding>;

const PROBES: Readonly<Record<string, Probe>> = {
  leasing: async ({ leasing }, server) =>
    judgeLeasing(server, await leasing.listTypeStatuses({ pageSize: 1 })),
  maintenance: answering("maintenance", ({ maintenance }) => maintenance.getFleet()),
  capacity: answering("capacity", ({ capacity }) => capacity.listPools({ pageSize: 1 })),
  graph: answering("graph", ({ graph }) => graph.listSets({ pageSize: 1 })),
  quota: answering("quota", ({ quota }) => quota.listQuotas({ pageSize: 1 })),
};

function answering(check: string, call: (paddock: Paddock) => Promise<unknown>): Probe {
  return async (paddock, server) => {
    await call(paddock);
    return { check, status: "ok", detail: `${server} answers` };
  };
}

/** What is expected at one address. */
interface Target {
  readonly probes: [service: string, probe: Probe][];
  /** Having no server yet is no fault, unless one was named. */
  named: boolean;
}

/** Asks each replica on its own, since each reads the config file for itself. */
export async function checkServers(
  given: string | undefined,
  env: NodeJS.ProcessEnv,
): Promise<Finding[]> {
  const targets = new Map<string, Target>();
  for (const [service, probe] of Object.entries(PROBES)) {
    const named = given || env[`PADDOCK_${service.toUpperCase()}_SERVER`] || env.PADDOCK_SERVER;
    const addresses = (named || `127.0.0.1:${processSettings.portBase.default}`).split(",");
    for (const address of addresses.map((each) => each.trim()).filter(Boolean)) {
      const target = targets.get(address) ?? { probes: [], named: false };
      target.probes.push([service, probe]);
      target.named ||= Boolean(named);
      targets.set(address, target);
    }
  }
  const all = [...targets];
  const chosen = all.some(([, { named }]) => named) ? all.filter(([, { named }]) => named) : all;
  return (await Promise.all(chosen.map((entry) => checkServer(...entry)))).flat();
}

async function checkServer(server: string, { probes, named }: Target): Promise<Finding[]> {
  const findings: Finding[] = [];
  const absent: Finding[] = [];
  for (const [check, probe] of probes) {
    let paddock;
    try {
      paddock = connect({ server, retryForMs: 0, attemptTimeoutMs: TIMEOUT_MS });
      findings.push(await probe(paddock, server));
    } catch (error) {
      if (!(error instanceof PaddockError)) throw error;
      if (error.reason === "INVALID_ADDRESS") throw new UsageError(error.message);
      const detail = error.message;
      if (error.reason === "UNREACHABLE") {
        const fix =
          "start it with `paddock dev`, or give its address in --server or PADDOCK_SERVER";
        return [{ check: "server", status: named ? "failed" : "warning", detail, fix }];
      }
      const fix = `check that ${server} serves ${check}, and read its log`;
      const finding = { check, status: "failed", detail, fix } as const;
      (error.code === "UNIMPLEMENTED" ? absent : findings).push(finding);
    } finally {
      await paddock?.close();
    }
  }
  // Any service may run alone, so only a server with none of them is at fault.
  return [await checkHealth(server), ...(findings.length > 0 ? findings : absent)];
}

async function checkHealth(server: string): Promise<Finding> {
  const check = "server";
  const fix = "its /readyz, two ports above this one, says what is wrong";
  const channel = createChannel(server, undefined, { "grpc.enable_http_proxy": 0 });
  try {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const { status } = await createClient(HealthDefinition, channel).check(
      { service: "" },
      { signal },
    );
    if (Number(status) === SERVING) return { check, status: "ok", detail: `${server} is serving` };
    return { check, status: "failed", detail: `${server} is not ready`, fix };
  } catch (error) {
    return { check, status: "failed", detail: `${server}: ${messageOf(error)}`, fix };
  } finally {
    channel.close();
  }
}

export function judgeLeasing(
  server: string,
  { standby, configError }: { readonly standby: boolean; readonly configError: string },
): Finding {
  const check = "leasing";
  if (configError) {
    const detail = `${server} refused its config, and keeps the last good one: ${configError}`;
    return {
      check,
      status: "failed",
      detail,
      fix: "mend the file: `paddock check leasing FILE` lists every error",
    };
  }
  if (standby) {
    const fix = "end the standby with `paddock lease import`";
    return { check, status: "warning", detail: `${server} is on standby, and grants nothing`, fix };
  }
  return { check, status: "ok", detail: `${server} grants leases` };
}

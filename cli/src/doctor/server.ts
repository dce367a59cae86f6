import { connect, PaddockError } from "@paddock/client";
import { messageOf, UsageError } from "@paddock/runtime/errors";
import { processSettings } from "@paddock/runtime/settings";
import { createChannel, createClient } from "nice-grpc";
import { HealthDefinition } from "nice-grpc-server-health";
import type { Finding } from "./finding.ts";

const TIMEOUT_MS = 5000;
const SERVING = 1;

/** Asks each replica on its own, since each reads the config file for itself. */
export async function checkServers(configured: string | undefined): Promise<Finding[]> {
  const addresses = (configured || `127.0.0.1:${processSettings.portBase.default}`).split(",");
  // Having no server yet is no fault, unless one was named.
  const ifAbsent = configured ? "failed" : "warning";
  const given = addresses.map((address) => address.trim()).filter(Boolean);
  return (await Promise.all(given.map((address) => checkServer(address, ifAbsent)))).flat();
}

async function checkServer(server: string, ifAbsent: "failed" | "warning"): Promise<Finding[]> {
  let paddock;
  try {
    paddock = connect({ server, retryForMs: 0, attemptTimeoutMs: TIMEOUT_MS });
    const status = await paddock.leasing.listTypeStatuses({ pageSize: 1 });
    return [await checkHealth(server), judgeLeasing(server, status)];
  } catch (error) {
    if (!(error instanceof PaddockError)) throw error;
    if (error.reason === "INVALID_ADDRESS") throw new UsageError(error.message);
    const detail = error.message;
    if (error.reason === "UNREACHABLE") {
      const fix = "start it with `paddock dev`, or give its address in --server or PADDOCK_SERVER";
      return [{ check: "server", status: ifAbsent, detail, fix }];
    }
    const fix = `check that ${server} serves leasing, and read its log`;
    return [await checkHealth(server), { check: "leasing", status: "failed", detail, fix }];
  } finally {
    await paddock?.close();
  }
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

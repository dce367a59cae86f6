import type { Paddock } from "@paddock/client";
import type { ServiceName } from "@paddock/client/settings";
import type { Finding } from "./finding.ts";

type Probe = (paddock: Paddock, server: string) => Promise<Finding>;

/** One cheap read of each service, which the viewer role allows. */
export const PROBES: Readonly<Record<ServiceName, Probe>> = {
  leasing: async ({ leasing }, server) => judgeLeasing(server, await leasing.getFleet()),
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

function judgeLeasing(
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

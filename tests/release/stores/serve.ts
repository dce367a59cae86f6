import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { capacity } from "@paddock/capacity";
import { connect } from "@paddock/client";
import { graph } from "@paddock/graph";
import { leasing } from "@paddock/leasing";
import { maintenance } from "@paddock/maintenance";
import { quota } from "@paddock/quota";
import type { Clock, FlagValues } from "@paddock/runtime";
import { PORT_OFFSETS } from "@paddock/runtime/ports";
import { cleanUp, tempDir, type TestCluster } from "@paddock/testing";
import { startInProcess, untilReady } from "@paddock/testing/services";
import type { Place } from "./engines.ts";

const FIVE = [leasing, maintenance, capacity, graph, quota];
export const SERVICES = FIVE.map(({ name }) => name);

// Released files were made with these two, so they never change. They guard nothing.
const GRAPH_KEY = "the recorded runs are sealed with these words";
const tokenOf = (user: string) => `${user}-in-the-recorded-stores`;

export const PATIENTLY = { timeoutMs: 90_000 };

interface Options {
  readonly place: Place;
  readonly cluster: TestCluster;
  readonly configDir: string;
  readonly clock: Clock;
  readonly flags?: FlagValues;
}

export type Served = Awaited<ReturnType<typeof serve>>;

/** Today's five services in this process, and a client that calls them as `dana`. */
export async function serve({ place, cluster, configDir, clock, flags }: Options) {
  const graphKeyFile = join(tempDir(), "graph.key");
  writeFileSync(graphKeyFile, GRAPH_KEY);
  const { address, portBase, stop } = await startInProcess(FIVE, {
    clock,
    flags: {
      ...place,
      // On a busy machine, a shorter one would count a stall as an outage.
      heartbeat: "10s",
      kubeconfig: cluster.kubeconfigPath,
      authTokenFile: join(configDir, "users.yaml"),
      leasingConfig: join(configDir, "leasing.yaml"),
      maintenanceConfig: join(configDir, "maintenance.yaml"),
      capacityConfig: join(configDir, "capacity.yaml"),
      graphKeyFile,
      quotaInstallCrds: true,
      insecure: "webhook",
      ...flags,
    },
  });
  await untilReady(portBase);

  const connectAs = (user: string) => {
    const paddock = connect({ server: address, token: tokenOf(user), env: {} });
    cleanUp(() => paddock.close());
    return paddock;
  };
  return {
    paddock: connectAs("dana"),
    connectAs,
    async boskos(path: string, query: Record<string, string>): Promise<Response> {
      const url = `http://127.0.0.1:${portBase + PORT_OFFSETS.boskos}${path}?${new URLSearchParams(query).toString()}`;
      const reply = await fetch(url, {
        method: "POST",
        headers: { authorization: `Bearer ${tokenOf("dana")}` },
      });
      if (!reply.ok) throw new Error(`${path}: ${await reply.text()}`);
      return reply;
    },
    stop,
  };
}

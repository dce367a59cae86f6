import { once } from "node:events";
import { join } from "node:path";
import { capacitySettings } from "@paddock/capacity/settings";
import { connect, type Paddock } from "@paddock/client";
import { ADDRESS_VARIABLES, CREDENTIAL_VARIABLES } from "@paddock/client/settings";
import { NATS_VARIABLES } from "@paddock/events/settings";
import { kubeSettings } from "@paddock/kube/settings";
import { leasingSettings } from "@paddock/leasing/settings";
import { maintenanceSettings } from "@paddock/maintenance/settings";
import { processSettings, readSettings, startServices, type FlagValues } from "@paddock/runtime";
import { PORT_OFFSETS } from "@paddock/runtime/ports";
import { accessSettings, describeSettings } from "@paddock/runtime/settings";
import { ProgramUnavailableError, startNats, startTraceReceiver } from "@paddock/sandbox";
import { keepHeapSmall } from "../serve/heap.ts";
import { needsCluster, SERVICES } from "../serve/services.ts";
import { interruptible } from "../shared/interrupt.ts";
import { note } from "../shared/output.ts";
import { clusterIfPossible, ownCluster } from "./cluster.ts";
import { claimDataDir } from "./data-dir.ts";
import { untilReady } from "./readiness.ts";
import { provideSampleTeams, sampleConfigs } from "./sample-fleet.ts";
import { sampleLeasingConfig } from "./sample.ts";
import { hasOwnTracing, tracingTo } from "./tracing.ts";
import { welcome } from "./welcome.ts";

const CONFIG_SETTINGS = {
  leasingConfig: leasingSettings.leasingConfig,
  maintenanceConfig: maintenanceSettings.maintenanceConfig,
  capacityConfig: capacitySettings.capacityConfig,
};
/** The shell may name a real deployment. Neither the sandbox nor its user may reach it by mistake. */
const NO_OTHER_DEPLOYMENT = Object.fromEntries(
  [
    ...ADDRESS_VARIABLES,
    ...CREDENTIAL_VARIABLES,
    ...NATS_VARIABLES,
    "PADDOCK_CONTEXT",
    "PADDOCK_KUBECONFIG",
  ].map((name) => [name, undefined]),
);
const LOOPBACK_ONLY = Object.fromEntries(
  describeSettings(accessSettings).map(({ variable }) => [variable, undefined]),
);
/** Never for the user's own cluster, where a webhook that fails closed would outlive the sandbox. */
const ON_OUR_CLUSTER = { quotaInstallCrds: true, quotaRegisterWebhooks: true };

type OnStop = (stop: () => Promise<void> | void) => void;

// A second signal must not cut the stop short: under `npm start`, one Ctrl-C arrives twice.
export function dev(flags: FlagValues): Promise<void> {
  keepHeapSmall();
  return interruptible(async (signal) => {
    const stops: Parameters<OnStop>[0][] = [];
    try {
      await start(flags, signal, (stop) => stops.push(stop));
      if (!signal.aborted) await once(signal, "abort");
    } finally {
      for (const stop of stops.toReversed()) await stop();
    }
  });
}

async function start(flags: FlagValues, signal: AbortSignal, onStop: OnStop): Promise<void> {
  const env = {
    ...process.env,
    PADDOCK_DATABASE_URL: undefined,
    ...NO_OTHER_DEPLOYMENT,
    ...LOOPBACK_ONLY,
  };
  const { dataDir, portBase } = readSettings(processSettings, flags, env);
  for (const { settings } of SERVICES) readSettings(settings, flags, env);

  const dir = claimDataDir(dataDir);
  onStop(dir.release);

  const tracesPort = portBase + PORT_OFFSETS.traces;
  const traces = hasOwnTracing(env, tracesPort) ? undefined : await startTraceReceiver(tracesPort);
  onStop(() => traces?.stop());
  const natsUrl = await natsIfPossible(dataDir, portBase, signal, onStop);

  const { kubeconfig } = readSettings(kubeSettings, flags, env);
  const place = { dataDir, port: portBase + PORT_OFFSETS.cluster };
  const cluster = kubeconfig
    ? await ownCluster(kubeconfig, signal)
    : await clusterIfPossible({ ...place, withSample: !flags.empty, signal });
  onStop(() => cluster?.stop());

  const sampleDir = flags.empty ? undefined : cluster?.dir;
  // A config of the user's own takes the place of the sample's.
  const own = readSettings(CONFIG_SETTINGS, flags, env);
  const configs = {
    ...(sampleDir && sampleConfigs(dataDir)),
    ...(!flags.empty &&
      !own.leasingConfig && {
        leasingConfig: sampleLeasingConfig(dataDir, sampleDir !== undefined),
      }),
    ...Object.fromEntries(Object.entries(own).filter(([, path]) => path !== undefined)),
  };

  const possible = SERVICES.filter((entry) => cluster || !needsCluster(entry));
  const services = await Promise.all(possible.map((entry) => entry.load()));
  const running = await startServices(services, {
    flags: {
      ...flags,
      ...configs,
      ...(cluster?.dir && ON_OUR_CLUSTER),
      ...(traces && { consoleTraceBuffer: traces.url }),
      natsUrl,
      kubeconfig: cluster?.kubeconfig,
    },
    env: traces ? tracingTo(traces.url, env) : env,
  });
  onStop(() => running.stop());

  const { grpc, admin: adminUrl, boskos: boskosUrl, console: consoleUrl } = running.addresses;
  const paddock = connect({ server: grpc, env: {} });
  onStop(() => paddock.close());
  // The user's cluster may be down, or lack what quota needs, and the rest must still serve.
  if (cluster?.dir) await untilReady(adminUrl, signal);
  if (sampleDir) await provideSampleTeams(paddock.quota, sampleDir, signal);
  const freeType = await findFreeType(paddock, signal);
  onStop(dir.withdraw);
  const variables = {
    ...NO_OTHER_DEPLOYMENT,
    PADDOCK_SERVER: grpc,
    PADDOCK_CONSOLE_URL: consoleUrl,
    // Never unset, which would turn kubectl to the user's default cluster.
    ...(cluster && { KUBECONFIG: cluster.kubeconfig }),
    BOSKOS_URL: boskosUrl,
    NATS_URL: natsUrl,
    OTEL_EXPORTER_OTLP_ENDPOINT: traces?.url ?? process.env.OTEL_EXPORTER_OTLP_ENDPOINT,
  };
  dir.announce(variables, cluster?.kubectlPath);
  const hasDemo = sampleDir !== undefined && Object.values(own).every((path) => !path);
  const urls = { consoleUrl, grpc, boskosUrl, adminUrl, natsUrl, tracesUrl: traces?.url };
  process.stdout.write(
    welcome({
      ...urls,
      freeType,
      cluster,
      configFile: configs.leasingConfig,
      hasDemo,
      envFile: dir.envFile,
    }),
  );
}

async function natsIfPossible(
  dataDir: string,
  portBase: number,
  signal: AbortSignal,
  onStop: OnStop,
): Promise<string | undefined> {
  try {
    const place = { port: portBase + PORT_OFFSETS.nats, dataDir: join(dataDir, "nats") };
    const nats = await startNats({ ...place, signal, onFetch: note });
    let wanted = true;
    onStop(() => {
      wanted = false;
      return nats.stop();
    });
    void nats.ended.then((how) => {
      if (wanted) note(`${how}. Events are kept, and reach NATS at the next start.`);
    });
    return nats.url;
  } catch (error) {
    if (!(error instanceof ProgramUnavailableError)) throw error;
    note(`Running without NATS: ${error.message}`);
    return undefined;
  }
}

/** Asks the service, so that the suggestion also works on the user's own config. */
async function findFreeType(
  { leasing }: Paddock,
  signal: AbortSignal,
): Promise<string | undefined> {
  if ((await leasing.getFleet({}, { signal })).standby) return undefined;
  const { statuses } = await leasing.listTypeStatuses({}, { signal });
  // A node that the user takes would keep the demo from running.
  const free = statuses.filter(({ states, pool }) => states.free && !pool);
  return free.toSorted((a, b) => (b.states.free ?? 0) - (a.states.free ?? 0))[0]?.type;
}

// The soak's fleet with its console, tracing, and short histories.
import { otlpReceiver } from "@paddock/testing";
import { SHORTENED } from "../../bench/endurance/samples.ts";
import { startServices, stock } from "../soak/scene.ts";
import { addTeam, SERVICE_NAMES } from "../support/fleet/index.ts";

export const SEATS = "example.com/seats";

export type Scene = Awaited<ReturnType<typeof startScene>>;

export async function startScene({ postgres }: { postgres: boolean }) {
  const env = {
    ...SHORTENED,
    NODE_OPTIONS: `--import=${new URL("probe.js", import.meta.url).href}`,
    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `${(await otlpReceiver()).url}/v1/traces`,
    OTEL_TRACES_SAMPLER: "parentbased_traceidratio",
    OTEL_TRACES_SAMPLER_ARG: "0.1",
  };
  const replicas = Object.fromEntries(postgres ? SERVICE_NAMES.map((name) => [name, 1]) : []);
  const fleet = await startServices({ env, replicas, console: true });
  const { release, network, paddock } = fleet;
  const gateway = await release.pod("paddock-console");
  await Promise.all([gateway.start(), stock(fleet)]);
  await addTeam(fleet, "lab", { hard: { [SEATS]: "10" } });
  await paddock.leasing.createResource({
    resource: { name: "board", type: "board", state: "free" },
  });

  return {
    fleet,
    processes: new Map([
      ...SERVICE_NAMES.map((name) => [name, fleet.service(name)] as const),
      ["console", gateway],
      ["nats", fleet.nats],
    ]),
    viewerToken: await release.caller("viewer", "paddock-viewer"),
    boskosUrl: `http://127.0.0.1:${network.portOf("paddock-leasing", "boskos")}`,
    consoleUrl: `https://127.0.0.1:${network.portOf("paddock-console", "console")}`,
  };
}

// The chart's values for a fleet: each service in a pod of its own, with TLS and authentication.

export const SERVICE_NAMES = ["leasing", "maintenance", "capacity", "quota", "graph"] as const;
export type ServiceName = (typeof SERVICE_NAMES)[number];

/** The services that are on, each with its own values, such as `config`. */
export type Wanted = Partial<Record<ServiceName, object>>;

const DEFAULTS: Wanted = {
  leasing: { boskosService: { enabled: true } },
  capacity: {
    clusterApi: true,
    extraArgs: ["--capacity-interval=500ms", "--capacity-settle=100ms"],
  },
};

export function valuesFor(wanted: Wanted, env: Record<string, string>): object {
  const services = SERVICE_NAMES.map((name) => [
    name,
    { enabled: name in wanted, ...DEFAULTS[name], ...wanted[name] },
  ]);
  return {
    ...Object.fromEntries(services),
    console: { enabled: false },
    layout: "separate",
    auth: { insecure: ["webhook", "boskos"] },
    extraEnv: Object.entries(env).map(([name, value]) => ({ name, value })),
  };
}

// The chart's values for a fleet: each service in a pod of its own, with TLS and authentication.

export const SERVICE_NAMES = ["leasing", "maintenance", "capacity", "quota", "graph"] as const;
export type ServiceName = (typeof SERVICE_NAMES)[number];

/** The services that are on, each with its own values, such as `config`. */
export type Wanted = Partial<Record<ServiceName | "console", object>>;

export const DATABASE_SECRET = "paddock-database";

/** A service's values for replicas that share the fleet's own PostgreSQL. */
export function inPostgres(replicas: number): object {
  return { replicas, database: { existingSecret: DATABASE_SECRET } };
}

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
    console: { enabled: "console" in wanted, ...wanted.console },
    layout: "separate",
    auth: { insecure: ["webhook", "boskos"] },
    extraEnv: Object.entries(env).map(([name, value]) => ({ name, value })),
  };
}

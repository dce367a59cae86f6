// The roles, as RBAC rules. The token file and the chart's ClusterRoles both come from here.
// This module imports nothing.
import { CLAIM_OWNERS } from "@paddock/runtime/names";

export interface PolicyRule {
  readonly apiGroups: readonly string[];
  readonly resources: readonly string[];
  readonly verbs: readonly string[];
  readonly resourceNames?: readonly string[];
}

export interface Role {
  readonly description: string;
  readonly rules: readonly PolicyRule[];
}

/** Verbs by resource. */
type Verbs = Readonly<Record<string, readonly string[]>>;

const rulesIn =
  (group: string) =>
  (verbsByResource: Verbs): PolicyRule[] =>
    Object.entries(verbsByResource).map(([resource, verbs]) => ({
      apiGroups: [group],
      resources: [resource],
      verbs,
    }));

const named = (name: string, rules: PolicyRule[]): PolicyRule[] =>
  rules.map((rule) => ({ ...rule, resourceNames: [name] }));

const paddock = rulesIn("paddock.dev");
const leasing = rulesIn("leasing.paddock.dev");
const maintenance = rulesIn("maintenance.paddock.dev");
const capacity = rulesIn("capacity.paddock.dev");
const graph = rulesIn("graph.paddock.dev");
const quota = rulesIn("quota.paddock.dev");
const webConsole = rulesIn("console.paddock.dev");

const METRICS = paddock({ metrics: ["get"] });
const CLAIM_VERBS = ["list", "update", "delete"];

const VIEWER = [
  ...METRICS,
  ...leasing({
    leases: ["get", "list", "watch"],
    tokens: ["get"],
    holds: ["list"],
    resources: ["get", "list"],
    types: ["get", "list"],
    fleet: ["get"],
    claims: ["list"],
    events: ["watch"],
  }),
  ...maintenance({
    requests: ["get", "list", "watch"],
    fleet: ["get"],
    nodes: ["get", "list"],
    budgets: ["list"],
    history: ["list"],
    events: ["watch"],
  }),
  ...capacity({
    pools: ["get", "list"],
    nodes: ["get", "list"],
    pods: ["list"],
    machinetypes: ["list"],
    reservations: ["get", "list"],
    claims: ["list"],
    problems: ["list"],
    events: ["watch"],
  }),
  ...graph({ runs: ["get", "list", "watch"], sets: ["get", "list"], events: ["watch"] }),
  ...quota({
    namespaces: ["list"],
    usage: ["get", "check"],
    quotas: ["list"],
    denials: ["list"],
    claims: ["list"],
    events: ["watch"],
  }),
];

const USER = [
  ...VIEWER,
  ...leasing({ leases: ["create", "renew", "update", "release"] }),
  ...capacity({ simulations: ["create"] }),
  ...graph({ runs: ["create", "cancel"], sets: ["apply", "delete"], plans: ["create"] }),
];

const OPERATOR = [
  ...USER,
  ...leasing({
    leases: ["manage", "revoke", "charge", "prioritize"],
    states: ["acquire"],
    resources: ["create", "update", "delete", "reset"],
    types: ["create", "update", "delete"],
    fleet: ["import", "export", "pause", "recover"],
  }),
  ...maintenance({
    requests: ["create", "update", "approve", "cancel", "manage"],
    fleet: ["freeze"],
    budgets: ["update", "delete"],
  }),
  ...capacity({
    pools: ["create", "update", "delete", "resize"],
    nodes: ["update"],
    machinetypes: ["update", "delete"],
    reservations: ["update", "delete"],
  }),
  ...graph({ runs: ["manage"] }),
  ...quota({ namespaces: ["create", "update"], quotas: ["update", "delete"] }),
  ...webConsole({ traces: ["get"] }),
];

const RUNS_BUNDLES = graph({
  sets: ["apply", "delete"],
  runs: ["watch", "delegate"],
});

export const ROLES = {
  viewer: { description: "Reads everything but what is private to another caller.", rules: VIEWER },
  user: { description: "A viewer who also leases, runs graphs and simulates.", rules: USER },
  operator: {
    description: "A user who also runs the fleet, and acts for others.",
    rules: OPERATOR,
  },
  admin: {
    description: "Does everything.",
    rules: [paddock, leasing, maintenance, capacity, graph, quota, webConsole].flatMap((rules) =>
      rules({ "*": ["*"] }),
    ),
  },
  tenant: {
    description: "Charges leases to the namespace in which it is bound.",
    rules: leasing({ leases: ["charge"] }),
  },
  janitor: {
    description: "Takes resources in any state and resets them, as Boskos' janitor and reaper do.",
    rules: leasing({
      leases: ["create", "renew", "update", "release"],
      states: ["acquire"],
      resources: ["reset"],
      types: ["get"],
    }),
  },
  "metrics-reader": { description: "Scrapes /metrics.", rules: METRICS },
  "webhook-caller": {
    description: "Asks quota's webhooks for admission, as the API server does.",
    rules: quota({ admissionreviews: ["create"] }),
  },
  "leasing-service": {
    description: "What leasing asks of capacity, quota and graph.",
    rules: [
      ...capacity({ pools: ["get"], nodes: ["get", "list"], claims: CLAIM_VERBS }),
      ...quota({ claims: CLAIM_VERBS, events: ["watch"] }),
      ...named(CLAIM_OWNERS.leasing, capacity({ claims: ["manage"] })),
      ...named(CLAIM_OWNERS.leasing, quota({ claims: ["manage"] })),
      ...RUNS_BUNDLES,
    ],
  },
  "maintenance-service": {
    description: "What maintenance asks of leasing, capacity and graph.",
    rules: [
      ...leasing({ leases: ["list"], claims: CLAIM_VERBS }),
      ...capacity({ claims: CLAIM_VERBS }),
      ...named(CLAIM_OWNERS.maintenance, leasing({ claims: ["manage"] })),
      ...named(CLAIM_OWNERS.maintenance, capacity({ claims: ["manage"] })),
      ...RUNS_BUNDLES,
    ],
  },
} satisfies Record<string, Role>;

export type RoleName = keyof typeof ROLES;

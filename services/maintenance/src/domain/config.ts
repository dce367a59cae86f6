import type { Selector } from "@paddock/resources";
import type { CheckChain } from "./checks/types.ts";
import type { Schedule } from "./schedules.ts";
import type { JsonTemplate } from "./template/json.ts";
import type { Template } from "./template/types.ts";
import type { Trigger } from "./triggers/types.ts";

export const STATES = ["operational", "maintenance-required", "in-maintenance"] as const;
export type State = (typeof STATES)[number];

export const DEFAULT_PROFILE = "default";

/** A config file, with its names resolved and its expressions and templates compiled. */
export interface MaintenanceConfig {
  readonly requeueMs: number;
  /** The labels that `/api/v1/info` shows. */
  readonly labelFilter: readonly string[];
  /** Always has {@link DEFAULT_PROFILE}. */
  readonly profiles: ReadonlyMap<string, Profile>;
  readonly budgets: readonly BudgetConfig[];
}

export interface Profile {
  readonly name: string;
  readonly states: Readonly<Record<State, StateChains>>;
  readonly drain: DrainPolicy;
}

export interface StateChains {
  readonly enter: readonly Trigger[];
  readonly notify: readonly Notifier[];
  readonly transitions: readonly Transition[];
}

export interface Transition {
  readonly check: CheckChain;
  readonly trigger: readonly Trigger[];
  readonly next: State;
}

/** An entry of `paddock.budgets`. It has `max` (the key `maxUnavailable`), `maxDomains` or both. */
export interface BudgetConfig {
  readonly name: string;
  /** The nodes that it covers. */
  readonly selector: Selector;
  /** The label whose values are the domains. Without it, the covered nodes are one domain. */
  readonly groupBy?: string | undefined;
  /** How many nodes of each domain may be unavailable. */
  readonly max?: { readonly count: number } | { readonly percent: number } | undefined;
  /** How many domains may have a node in maintenance at once. */
  readonly maxDomains?: number | undefined;
}

/**
 * What follows a drain's deadline: `fail` puts the node back in service, `hold` stops evicting and
 * leaves it cordoned in its slot, and `force` deletes the pods that are left.
 */
export const TIMEOUT_ACTIONS = ["fail", "hold", "force"] as const;
export type TimeoutAction = (typeof TIMEOUT_ACTIONS)[number];

/** `paddock.drain`, overlaid with `paddock.profiles.NAME.drain`. */
export interface DrainPolicy {
  readonly preflight: boolean;
  readonly deadlineMs: number;
  readonly onTimeout: TimeoutAction;
  /** How long a node waits to be admitted again after an aborted drain. */
  readonly coolDownMs: number;
  /** Pods that are left to finish, not evicted. */
  readonly waitForPods?: Selector | undefined;
  /** Whether to go ahead though capacity has no room for the displaced pods, as upstream would. */
  readonly allowPending: boolean;
  /** How long after its notice a lease on the node is revoked. Unset: never. */
  readonly revokeAfterMs?: number | undefined;
}

export const DEFAULT_DRAIN_POLICY: DrainPolicy = {
  preflight: false,
  deadlineMs: 3_600_000,
  onTimeout: "fail",
  coolDownMs: 600_000,
  allowPending: true,
};

export interface Notifier {
  readonly name: string;
  readonly schedule: Schedule;
  readonly delivery: Delivery;
}

export type Delivery = SlackHook | SlackThread | Mail | Webhook;

export interface SlackHook {
  readonly type: "slack";
  readonly hook: Secret;
  readonly channel: string;
  readonly message: Template;
}

export interface SlackThread {
  readonly type: "slackThread";
  readonly apiUrl: string;
  readonly token: Secret;
  readonly channel: string;
  readonly title: Template;
  readonly message: Template;
  readonly lease: { readonly namespace: string; readonly name: string };
  readonly periodMs: number;
}

export interface Mail {
  readonly type: "mail";
  readonly host: string;
  readonly port: number;
  readonly from: string;
  readonly to: readonly string[];
  readonly subject: string;
  readonly message: Template;
  readonly login?:
    { readonly identity: string; readonly user: string; readonly password: Secret } | undefined;
}

export interface Webhook {
  readonly type: "webhook";
  readonly url: Secret;
  readonly headers: ReadonlyMap<string, Secret>;
  readonly message?: Template | undefined;
  /** Sent in place of the standard JSON. */
  readonly body?: JsonTemplate | undefined;
}

/** A credential. Logging or serializing a config cannot show it. */
export class Secret {
  readonly #value: string;

  constructor(value: string) {
    this.#value = value;
  }

  reveal(): string {
    return this.#value;
  }
}

import type { BundleManifest } from "@paddock/bundles/fill";

/** What a config file asks for, once read and checked. It is stored as JSON, as it stands. */
export interface FleetConfig {
  /** For the types that the file does not list: those created through the API. */
  readonly defaults: Policy;
  /** One for each type: entries that repeat a type are merged. */
  readonly types: readonly TypeConfig[];
}

export interface TypeConfig {
  readonly name: string;
  /** The type's own `paddock:` keys over the file's. */
  readonly policy: Policy;
  readonly resources: readonly StaticResource[];
  readonly lifeCycle?: LifeCycle;
  readonly mirror?: Mirror;
}

/** A type that has a resource for each node of a capacity pool. */
export interface Mirror {
  readonly pool: string;
  readonly initialState: string;
  /** Added to each node's own. */
  readonly labels: Labels;
}

export type Labels = Readonly<Record<string, string>>;

export interface StaticResource {
  readonly name: string;
  readonly state: string;
  readonly labels: Labels;
}

/** How a dynamic type's resources come and go. */
export interface LifeCycle {
  readonly initialState: string;
  readonly minCount: number;
  readonly maxCount: number;
  readonly lifespanMs?: number;
  readonly needs: Readonly<Record<string, number>>;
  readonly configType: string;
  readonly configContent: string;
  readonly labels: Labels;
}

/** The `paddock:` keys. An empty policy turns every helper off, except retiring. */
export interface Policy {
  /** The default TTL. Setting it also reaps silent Boskos HTTP holders. */
  readonly ttlMs?: number;
  readonly maxTtlMs?: number;
  readonly maxHoldMs?: number;
  /** The state that a resource returns to when its holder names none. */
  readonly returnState?: string;
  readonly clean?: StepConfig;
  readonly requireNamespace?: boolean;
  /** For Boskos owners, who cannot name one. The first that fits counts. */
  readonly namespaces?: readonly { readonly owner: string; readonly namespace: string }[];
  /** For nodes. False grants one whatever runs on it, and does not taint it. */
  readonly exclusive?: boolean;
  /** For dynamic resources and nodes. */
  readonly setup?: StepConfig;

  // The rest apply to dynamic resources only.
  readonly teardown?: StepConfig;
  /** How many to keep beyond those that are held or waited for. */
  readonly ready?: number;
  /** False leaves `toBeDeleted` resources to an outside cleaner. */
  readonly retire?: boolean;
}

export type StepName = "clean" | "setup" | "teardown";

export interface StepConfig {
  readonly action: StepAction;
  /** The type that defines the step, or "" for the file. Runs of one definition share a limit. */
  readonly definedBy: string;
  readonly concurrency: number;
  readonly timeoutMs: number;
  /** The pause after the first failure. It doubles with each further one. */
  readonly backoffMs: number;
  /** Failures in a row before quarantine. */
  readonly attempts: number;
}

export type StepAction = CommandAction | HookAction | BundleAction;

/** Manifests that the graph service applies. */
export interface BundleAction {
  readonly kind: "bundle";
  /** Empty for the tear-down that only deletes what a bundle set up. */
  readonly manifests: readonly BundleManifest[];
  readonly serviceAccount: { readonly namespace: string; readonly name: string };
  /** For the objects that name none. */
  readonly namespace: string;
}

export interface CommandAction {
  readonly kind: "command";
  /** The program and its arguments. No shell reads them. */
  readonly command: readonly [string, ...string[]];
  /** Puts `--<last dash-separated part of the type>=<name>` first, as Boskos' janitor does. */
  readonly janitorArgs: boolean;
}

export interface HookAction {
  readonly kind: "hook";
  readonly url: string;
  /** Read for each call and sent as a bearer token, so that no credential is stored. */
  readonly tokenFile?: string;
}

// Each comment becomes a row of docs/reference/limits.md.

export const LIMITS = {
  /** Unfinished requests */
  requests: 10_000,
  /** Unfinished requests that have bundles */
  withBundles: 200,
  /** Nodes in all unfinished requests */
  holds: 100_000,
  /** Budgets made through the API, which every admission checks */
  budgets: 100,
  /** A `stagger` check's `parallel` */
  parallel: 1000,
  /** Names and operators in a check expression */
  expressionTokens: 1000,
  /** Characters in a template, and that one use of it handles */
  templateCharacters: 1_000_000,
  /** Parts of one action in a template */
  templateTokens: 10_000,
  /** Levels of nesting in a template */
  templateDepth: 100,
  /** Steps that one use of a template takes */
  templateSteps: 100_000,
  /** Characters that a value of the config expands to */
  expandedCharacters: 1_000_000,
  /** Levels of `${…}` within each other, and of top-level keys that name each other */
  expansionDepth: 20,
  /** References to top-level keys in the whole config */
  references: 10_000,
  /** Characters that those references stand for */
  referredCharacters: 10_000_000,
  /** Values in an object that the config holds, such as a patch */
  objectValues: 10_000,
} as const;

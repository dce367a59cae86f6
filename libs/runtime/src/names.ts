// Names that one service writes and another relies on. This module imports nothing.

/** Under which a service keeps its claims. It releases any of its owner's that it does not know. */
export const CLAIM_OWNERS = {
  leasing: "paddock-leasing",
  maintenance: "paddock-maintenance",
} as const;

/** Graph keeps such sets for those who may delegate, so no tenant can take a service's name first. */
export const RESERVED_SET_PREFIX = "paddock.";

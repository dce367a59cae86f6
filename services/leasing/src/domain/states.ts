/** The states that mean something to Paddock. A resource may be in any other. */
export const STATE = {
  free: "free",
  busy: "busy",
  leased: "leased",
  dirty: "dirty",
  cleaning: "cleaning",
  toBeDeleted: "toBeDeleted",
  tombstone: "tombstone",
  quarantined: "quarantined",
  claimed: "claimed",
} as const;

/** A dynamic resource in such a state is on its way out. */
export function isFinalState(state: string): boolean {
  return state === STATE.toBeDeleted || state === STATE.tombstone;
}

/** Where a Boskos client that holds a resource in this state most likely took it from. */
export function takenFromOf(heldState: string): string {
  return heldState === STATE.cleaning ? STATE.dirty : STATE.free;
}

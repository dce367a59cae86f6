/** The bounds on what a config, a request or an import may hold. */
export const LIMITS = {
  /** Characters in a type, state, owner or request id. */
  textLength: 512,
  resources: 200_000,
  labelsPerResource: 64,
  /** A resource's user data, keys and values together. */
  userDataBytes: 256 * 1024,
  clausesPerLease: 64,
  resourcesPerLease: 1000,
  waiters: 100_000,
  claims: 100_000,
  claimsPerCall: 1000,
  priority: 1_000_000,
} as const;

/** What is wrong with a type, state, owner or request id, if anything is. */
export function textProblem(text: string): string | undefined {
  if (text.length > LIMITS.textLength) return `must be at most ${LIMITS.textLength} characters`;
  return /\p{Cc}/u.test(text) ? "must not hold control characters" : undefined;
}

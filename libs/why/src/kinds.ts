/** What a blocker's ref can name that a service can say more about. */
export const KINDS = [
  "lease",
  "node",
  "resource",
  "request",
  "budget",
  "pool",
  "quota",
  "run",
] as const;

export type Kind = (typeof KINDS)[number];

export function isKind(text: string): text is Kind {
  return KINDS.some((kind) => kind === text);
}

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

/** What to tell someone who named an object that is not there. */
export const WHERE_NAMED: Record<Kind, string> = {
  lease: "`paddock lease list` has their ids",
  node: "`kubectl get nodes` lists them",
  resource: "`paddock lease resources` lists them",
  request: "`paddock maintenance list` has their ids",
  budget: "`paddock maintenance budget list` lists them",
  pool: "`paddock capacity` lists them",
  quota: "write quota/NAMESPACE/NAME, which `paddock quota tree` lists",
  run: "write run/ID, which `paddock graph list --runs` lists",
};

import type { Ledger } from "../domain/ledger.ts";
import type { ClusterView } from "./view.ts";

/**
 * Whether a namespace belongs under the webhooks. The view hears of a new quota or parent first,
 * and only the ledger remembers the limits of an orphan, so the word of either is enough.
 */
export function isLimited(view: ClusterView, ledger: Ledger, name: string): boolean {
  const { path } = view.forest.ancestry(name);
  return path.some((each) => view.hasQuotaIn(each) || ledger.isLimited(each));
}

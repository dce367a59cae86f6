import type { Check, CheckChain, CheckContext, Verdict } from "./types.ts";

export interface CheckResult {
  readonly check: Check;
  readonly verdict: Verdict;
}

export interface ChainResult {
  readonly chain: CheckChain;
  readonly passed: boolean;
  /** One for each of the chain's checks. */
  readonly results: readonly CheckResult[];
  /** Set if any check could not decide. The chain has then not passed. */
  readonly error: string | undefined;
}

/** Runs every check that the chain mentions, with no short circuit. */
export function evaluateChain(chain: CheckChain, context: CheckContext): ChainResult {
  const results = chain.checks.map((check) => ({ check, verdict: check.evaluate(context) }));
  const broken = results.filter(({ verdict }) => verdict.error);
  if (broken.length === 0) {
    return { chain, passed: holds(chain, results), results, error: undefined };
  }
  const error = broken.map(({ check, verdict }) => `${check.name}: ${verdict.reason}`).join("; ");
  return { chain, passed: false, results, error };
}

/** The checks to name when saying why a chain did not pass. */
export function holdingChecks({ chain, passed, results, error }: ChainResult): CheckResult[] {
  if (passed) return [];
  if (error !== undefined) return results.filter(({ verdict }) => verdict.error);
  const blamed = chain.blame((name) => passedIn(results, name));
  return results.filter(({ check }) => blamed.has(check.name));
}

export function mentions(chain: CheckChain, type: "maxMaintenance" | "affinity"): boolean {
  return chain.checks.some((check) => check.type === type);
}

/** Whether facts must be gathered before the chain is evaluated. */
export function needsFacts(chain: CheckChain): boolean {
  return chain.checks.some((check) => check.probe);
}

function holds(chain: CheckChain, results: readonly CheckResult[]): boolean {
  return chain.holds((name) => passedIn(results, name));
}

function passedIn(results: readonly CheckResult[], name: string): boolean {
  return results.some(({ check, verdict }) => check.name === name && verdict.passed);
}

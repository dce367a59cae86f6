import { messageOf } from "./errors.ts";

type Check = () => string | undefined;

/** What `/readyz` and gRPC health report. */
export class Readiness {
  phase: "starting" | "serving" | "shutting down" = "starting";
  readonly #checks: { service: string; check: Check }[] = [];

  add(service: string, check: Check): void {
    this.#checks.push({ service, check });
  }

  /** What is wrong with one service, or with any. Nothing means ready. */
  problems(only?: string): string[] {
    const problems: string[] = this.phase === "serving" ? [] : [this.phase];
    for (const { service, check } of this.#checks) {
      if (only !== undefined && only !== service) continue;
      const problem = attempt(check);
      if (problem !== undefined) problems.push(`${service}: ${problem}`);
    }
    return problems;
  }
}

function attempt(check: Check): string | undefined {
  try {
    return check();
  } catch (error) {
    return `a readiness check failed: ${messageOf(error)}`;
  }
}

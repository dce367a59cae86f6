import type { Check, CheckContext, Fact, Probe, Verdict } from "./types.ts";

/** A check before the config has named it. */
export type Rule = Pick<Check, "probe" | "evaluate">;

/** Without `info`, the status page shows the reason. */
export function verdict(
  passed: boolean,
  reason: string,
  info: Verdict["info"] = { reason },
): Verdict {
  return { passed, reason, info };
}

export function undecided(reason: string, info: Verdict["info"] = {}): Verdict {
  return { passed: false, reason, info: { error: reason, ...info }, error: true };
}

/** A rule that judges what its probe found, and is undecided if the probe failed. */
export function probing<Kind extends Probe["kind"]>(
  name: string,
  probe: Probe & { readonly kind: Kind },
  judge: (fact: Extract<Fact, { kind: Kind }>, context: CheckContext) => Verdict,
  infoOnFailure?: Verdict["info"],
): Rule {
  const isWanted = (fact?: Fact): fact is Extract<Fact, { kind: Kind }> =>
    fact?.kind === probe.kind;
  return {
    probe,
    evaluate(context) {
      const fact = context.facts.get(name);
      if (isWanted(fact)) return judge(fact, context);
      return undecided(
        fact?.kind === "failure" ? fact.message : "it has not been asked yet",
        infoOnFailure,
      );
    },
  };
}

import type { KubernikusProbe, PrometheusProbe } from "./types.ts";
import { probing, type Rule, undecided, verdict } from "./verdict.ts";

export interface ValueTest {
  readonly text: string;
  holds(value: number): boolean;
}

/** `shownUrl` has no credentials. Upstream loads a check with no `expr`, which can never decide. */
export function prometheusInstant(
  name: string,
  probe: PrometheusProbe,
  shownUrl: string,
  test: ValueTest | undefined,
): Rule {
  const settings = { url: shownUrl, query: probe.query, expr: test?.text ?? "" };
  return probing(
    name,
    probe,
    ({ value, warnings }) => {
      // JSON has no NaN or infinity.
      const found = { value: Number.isFinite(value) ? value : String(value), ...settings };
      const info = warnings.length > 0 ? { warns: warnings, ...found } : found;
      if (!test) return undecided("it has no expr", info);
      const passed = test.holds(value);
      return verdict(passed, `the query gives ${value}, so ${test.text} is ${passed}`, info);
    },
    settings,
  );
}

export function kubernikusCount(name: string, probe: KubernikusProbe): Rule {
  return probing(name, probe, ({ wantedNodes }, { fleet }) =>
    verdict(
      fleet.size >= wantedNodes,
      `the cluster has ${fleet.size} of the ${wantedNodes} nodes in its Kubernikus pools`,
    ),
  );
}

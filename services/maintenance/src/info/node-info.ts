// The reply of upstream's /api/v1/info, field for field.
import type { Explanation, TransitionReport } from "../domain/explanation.ts";

export function nodeInfo({ status, atMs, profiles }: Explanation, labelFilter: readonly string[]) {
  const labels = Object.entries(status.labels).filter(([key]) => labelFilter.includes(key));
  return {
    node: status.node,
    profiles: profiles.map(({ name, state, next, error = "", transitions }) => ({
      applied: { next, transitions: transitions.map(transitionInfo), error },
      name,
      state,
    })),
    labels: Object.fromEntries(labels),
    updated: new Date(atMs).toISOString(),
  };
}

function transitionInfo({ passed, target, chain }: TransitionReport) {
  const checks = chain.results.map(
    ({ check, verdict }) =>
      [check.name, { id: check.type, passed: verdict.passed, info: verdict.info }] as const,
  );
  return {
    passed,
    target,
    chain: {
      passed: chain.passed,
      info: Object.fromEntries(checks),
      expression: chain.chain.expression,
    },
    error: chain.error ?? "",
  };
}

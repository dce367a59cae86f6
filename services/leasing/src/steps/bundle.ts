import {
  applyBundle,
  type BundleRun,
  deleteBundle,
  fillBundle,
  type RunWatch,
  setNameOf,
} from "@paddock/bundles";
import type { GraphClient } from "@paddock/client";
import { notLinked } from "@paddock/links";
import { sleep, systemClock } from "@paddock/runtime";
import type { BundleAction, StepConfig, StepName } from "../domain/config.ts";
import type { StepRun } from "../domain/step-results.ts";

/**
 * Has the graph service apply a step's manifests, and waits until they are ready. What sets up a
 * dynamic resource stays until its tear-down; any other bundle is deleted once it has done its work.
 */
export async function runBundle(
  graph: GraphClient | undefined,
  { step, config, resource, lease }: StepRun,
  action: BundleAction,
  watch: RunWatch,
): Promise<void> {
  if (action.manifests.length === 0) return;
  const manifests = fillBundle(action.manifests, {
    name: resource.name,
    id: lease.id,
    labels: resource.labels,
  });
  const run = runOf(step, resource.name, config, action);
  const linked = await untilLinked(graph, watch);
  // A finished Job from an earlier attempt would pass for this one's.
  await deleteBundle(linked, run, watch);
  await applyBundle(linked, { ...run, manifests, namespace: action.namespace }, watch);
  if (step !== "setup" || resource.origin !== "dynamic") await deleteBundle(linked, run, watch);
}

/** The end of every tear-down, whatever else that does. */
export async function deleteWhatWasSetUp(
  graph: GraphClient | undefined,
  { resource, setup }: StepRun,
  watch: RunWatch,
): Promise<void> {
  if (setup?.action.kind !== "bundle") return;
  await deleteBundle(
    await untilLinked(graph, watch),
    runOf("setup", resource.name, setup, setup.action),
    watch,
  );
}

function runOf(
  step: StepName,
  name: string,
  { timeoutMs }: StepConfig,
  { serviceAccount }: BundleAction,
): BundleRun {
  const { namespace } = serviceAccount;
  const runAs = {
    name: `system:serviceaccount:${namespace}:${serviceAccount.name}`,
    groups: ["system:serviceaccounts", `system:serviceaccounts:${namespace}`],
  };
  return { set: setNameOf(`lease-${step}`, name), runAs, timeoutMs };
}

/** With no link the step waits, as it would for an outage, and spends none of its attempts. */
async function untilLinked(
  graph: GraphClient | undefined,
  { signal, onBlocker }: RunWatch,
): Promise<GraphClient> {
  if (graph) return graph;
  onBlocker(notLinked("graph"));
  await sleep(systemClock, Infinity, signal);
  throw signal.reason;
}

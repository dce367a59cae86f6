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
  stepRun: StepRun,
  action: BundleAction,
  watch: RunWatch,
): Promise<void> {
  if (action.manifests.length === 0) return;
  const { step, config, resource } = stepRun;
  const contents = contentsOf(stepRun, action);
  const run = runOf(step, resource.name, config, action);
  const linked = await untilLinked(graph, watch);
  // A finished Job from an earlier attempt would pass for this one's.
  await deleteBundle(linked, run, watch);
  await applyBundle(linked, { ...run, ...contents }, watch);
  if (step !== "setup" || resource.origin !== "dynamic") await deleteBundle(linked, run, watch);
}

/** The end of every tear-down, whatever else that does. */
export async function deleteWhatWasSetUp(
  graph: GraphClient | undefined,
  stepRun: StepRun,
  watch: RunWatch,
): Promise<void> {
  const { resource, setup } = stepRun;
  if (setup?.action.kind !== "bundle") return;
  const run = runOf("setup", resource.name, setup, setup.action);
  const linked = await untilLinked(graph, watch);
  try {
    // A restored graph service deletes only what it has seen applied.
    if (resource.setUpUnrecorded && setup.action.manifests.length > 0) {
      await applyBundle(linked, { ...run, ...contentsOf(stepRun, setup.action) }, watch);
    }
  } finally {
    await deleteBundle(linked, run, watch);
  }
}

function contentsOf({ resource, lease }: StepRun, { manifests, namespace }: BundleAction) {
  const subject = { name: resource.name, id: lease.id, labels: resource.labels };
  return { manifests: fillBundle(manifests, subject), namespace };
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

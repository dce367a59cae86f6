import { isKubeError, type KubeClient, nameKey, refOf, type WriteOptions } from "@paddock/kube";
import { bootTimeMsOf } from "../annotations.ts";
import { controller, type Context, type Controller } from "../controller.ts";
import {
  DEPLOYMENT,
  DEPLOYMENT_LABEL,
  MACHINE,
  type Machine,
  type MachineDeployment,
} from "./kinds.ts";

const NODE = { apiVersion: "v1", kind: "Node" };
const FINALIZER = "machine.cluster.x-k8s.io";
const DELETE_FIRST = "cluster.x-k8s.io/delete-machine";

/** Keeps a Machine for each replica of a MachineDeployment, and a Node for each Machine. */
export function cloud(context: Context): [Controller<MachineDeployment>, Controller<Machine>] {
  const { client } = context;
  const deployments = controller<MachineDeployment>(context, DEPLOYMENT, {
    reconcile: (deployment, options) => keepReplicas(client, deployment, options),
  });
  const machines = controller<Machine>(context, MACHINE, {
    onChange({ object: { metadata } }) {
      const name = metadata.labels?.[DEPLOYMENT_LABEL];
      if (name) deployments.queue.add(nameKey({ namespace: metadata.namespace, name }));
    },
    async reconcile(machine, options) {
      if (machine.metadata.deletionTimestamp) return switchOff(client, machine, options);
      if (machine.status?.nodeRef) return undefined;
      const { creationTimestamp = "" } = machine.metadata;
      const upAtMs = Date.parse(creationTimestamp) + bootTimeMsOf(machine.metadata);
      const requeueAfterMs = upAtMs - client.clock.now();
      return requeueAfterMs > 0 ? { requeueAfterMs } : register(client, machine, options);
    },
  });
  return [deployments, machines];
}

async function keepReplicas(
  client: KubeClient,
  deployment: MachineDeployment,
  options: WriteOptions,
): Promise<void> {
  const { namespace, name, deletionTimestamp } = deployment.metadata;
  if (deletionTimestamp) return;
  const { signal } = options;
  // Not from the cache, which may lack the machines just made, or the mark on one that is to go.
  const labelSelector = `${DEPLOYMENT_LABEL}=${name}`;
  const { items } = await client.list<Machine>(MACHINE, { namespace, labelSelector, signal });
  const live = items.filter(({ metadata }) => !metadata.deletionTimestamp);
  const wanted = deployment.spec?.replicas ?? 1;

  for (const orphan of live.filter(({ metadata }) => !metadata.ownerReferences)) {
    await client.patch(
      refOf(orphan),
      { metadata: { ownerReferences: [ownerOf(deployment)] } },
      options,
    );
  }
  for (let count = live.length; count < wanted; count++) {
    await client.create({ ...MACHINE, namespace }, machineOf(deployment), options);
  }
  for (const machine of live.toSorted(byWorthKeeping).slice(wanted)) {
    await client.delete(refOf(machine), { signal });
  }
  const replicas = live.length;
  const readyReplicas = live.filter(({ status }) => status?.nodeRef).length;
  const { status: old } = deployment;
  if (old?.replicas === replicas && old.readyReplicas === readyReplicas) return;
  const status = { replicas, readyReplicas };
  await client.patch(refOf(deployment), { status }, { ...options, subresource: "status" });
}

/** Marked machines go first, then those with no node. Among the rest, pods are not considered. */
function byWorthKeeping(a: Machine, b: Machine): number {
  const rank = ({ metadata, status }: Machine): number => {
    if (metadata.annotations?.[DELETE_FIRST] !== undefined) return 2;
    return status?.nodeRef ? 0 : 1;
  };
  return rank(a) - rank(b);
}

function ownerOf({ metadata: { name, uid } }: MachineDeployment): object {
  return { ...DEPLOYMENT, name, uid, controller: true };
}

function machineOf(deployment: MachineDeployment): object {
  const {
    metadata: { name },
    spec,
  } = deployment;
  const metadata = {
    generateName: `${name}-`,
    labels: { [DEPLOYMENT_LABEL]: name },
    annotations: spec?.template?.metadata?.annotations,
    finalizers: [FINALIZER],
    ownerReferences: [ownerOf(deployment)],
  };
  return { ...MACHINE, metadata, spec: spec?.template?.spec };
}

async function register(
  client: KubeClient,
  machine: Machine,
  options: WriteOptions,
): Promise<void> {
  const { name, namespace } = machine.metadata;
  const template = machine.spec?.node;
  const annotations = {
    ...template?.metadata?.annotations,
    "cluster.x-k8s.io/machine": name,
    "cluster.x-k8s.io/cluster-namespace": namespace,
  };
  try {
    const metadata = { ...template?.metadata, name, annotations };
    await client.create(NODE, { ...template, ...NODE, metadata }, options);
  } catch (error) {
    if (!isKubeError(error, "AlreadyExists")) throw error;
  }
  const status = { phase: "Running", nodeRef: { name } };
  await client.patch(refOf(machine), { status }, { ...options, subresource: "status" });
}

async function switchOff(
  client: KubeClient,
  machine: Machine,
  options: WriteOptions,
): Promise<void> {
  const { name, resourceVersion, finalizers = [] } = machine.metadata;
  if (!finalizers.includes(FINALIZER)) return;
  try {
    await client.delete({ ...NODE, name }, { signal: options.signal });
  } catch (error) {
    if (!isKubeError(error, "NotFound")) throw error;
  }
  const metadata = { resourceVersion, finalizers: finalizers.filter((it) => it !== FINALIZER) };
  await client.patch(refOf(machine), { metadata }, options);
}

import type { ScaleTarget } from "@paddock/capacity-model";
import {
  type CallOptions,
  isKubeError,
  type KubeClient,
  type KubeObject,
  refOf,
} from "@paddock/kube";
import { textAt } from "@paddock/kube/json";
import { type Machine, machinesToRemove } from "../domain/machines.ts";
import { isRefused } from "../domain/refusals.ts";
import { OUR_MARK, unmark } from "./nodes.ts";
import type { Remover } from "./remover.ts";

const DEPLOYMENT_LABEL = "cluster.x-k8s.io/deployment-name";
const DELETE_FIRST = "cluster.x-k8s.io/delete-machine";

interface Listed extends Machine {
  readonly object: KubeObject;
  readonly deleting: boolean;
  /** The value of its annotation, if it has one. */
  readonly namedBy: string | undefined;
}

/** A MachineDeployment removes its annotated Machines first. */
export function machineRemover(
  client: KubeClient,
  { apiVersion, namespace, name }: ScaleTarget,
  options: CallOptions,
): Remover {
  async function list(): Promise<Listed[]> {
    const selection = {
      namespace,
      labelSelector: `${DEPLOYMENT_LABEL}=${name}`,
      trim: readMachine,
    };
    try {
      return (await client.list({ apiVersion, kind: "Machine" }, { ...options, ...selection }))
        .items;
    } catch (error) {
      if (isKubeError(error, "NotServed")) return [];
      throw error;
    }
  }

  async function annotate({ object }: Listed, value: string | null): Promise<void> {
    const { resourceVersion } = object.metadata;
    const metadata = { resourceVersion, annotations: { [DELETE_FIRST]: value } };
    await client.patch(refOf(object), { metadata }, options);
  }

  async function unname(machines: readonly Listed[]): Promise<void> {
    for (const machine of machines) if (machine.namedBy === OUR_MARK) await annotate(machine, null);
  }

  // A node is unnamed before it is unmarked, so that a named one never takes pods.
  async function release(machines: readonly Listed[], nodes: readonly string[]): Promise<void> {
    await unname(staying(machines));
    for (const node of nodes) await unmark(client, node, [], options);
  }

  return {
    async check(resize) {
      const chosen = machinesToRemove(resize, staying(await list()));
      return isRefused(chosen) ? chosen : undefined;
    },

    async name(resize) {
      const machines = staying(await list());
      const chosen = machinesToRemove(resize, machines);
      if (isRefused(chosen)) return chosen;
      await unname(machines.filter((machine) => !chosen.includes(machine)));
      for (const machine of chosen) {
        if (machine.namedBy === undefined) await annotate(machine, OUR_MARK);
      }
      return undefined;
    },

    // The mark stays for as long as the node does.
    finish: () => Promise.resolve(),

    async spare(nodes) {
      const machines = await list();
      const going = new Set(machines.filter(({ deleting }) => deleting).map(({ node }) => node));
      await release(
        machines,
        nodes.filter((node) => !going.has(node)),
      );
    },

    async spareLeftovers(nodes, size) {
      const machines = staying(await list());
      // It has yet to choose, and without our names it might choose a busy node.
      if (machines.length > size) return;
      await release(
        machines,
        nodes.filter((node) => machines.some((machine) => machine.node === node)),
      );
    },
  };
}

function staying(machines: readonly Listed[]): Listed[] {
  return machines.filter(({ deleting }) => !deleting);
}

function readMachine(object: KubeObject): Listed {
  const { name, annotations, deletionTimestamp, ownerReferences = [] } = object.metadata;
  const namedBy = annotations?.[DELETE_FIRST];
  return {
    object,
    name,
    node: textAt(object, "status", "nodeRef", "name"),
    owner: ownerReferences.find(({ controller }) => controller)?.uid ?? "",
    deleting: deletionTimestamp !== undefined,
    namedBy,
    namedByOther: namedBy !== undefined && namedBy !== OUR_MARK,
  };
}

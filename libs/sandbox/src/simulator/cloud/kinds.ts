// The two kinds of Cluster API that an autoscaler works with, cut down to the fields that it uses.
import type { KubeClient, KubeObject, ObjectMeta, ObjectType } from "@paddock/kube";
import { conditionOf, refOf } from "@paddock/kube/objects";
import { sleep } from "@paddock/runtime/time";

const GROUP = "cluster.x-k8s.io";
const VERSIONS = ["v1beta1", "v1beta2"];
const CRD = { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition" };
const POLL_MS = 20;

export const DEPLOYMENT = { apiVersion: `${GROUP}/v1beta2`, kind: "MachineDeployment" };
export const MACHINE = { apiVersion: `${GROUP}/v1beta2`, kind: "Machine" };
export const DEPLOYMENT_LABEL = `${GROUP}/deployment-name`;

/** `node` is the simulator's own field: what each machine registers as. */
export interface MachineSpec {
  readonly node?: Partial<KubeObject>;
}

export interface MachineDeployment extends ObjectType {
  readonly metadata: ObjectMeta;
  readonly spec?: {
    readonly replicas?: number;
    readonly template?: {
      readonly metadata?: Pick<ObjectMeta, "annotations">;
      readonly spec?: MachineSpec;
    };
  };
  readonly status?: { readonly replicas?: number; readonly readyReplicas?: number };
}

export interface Machine extends ObjectType {
  readonly metadata: ObjectMeta;
  readonly spec?: MachineSpec;
  readonly status?: { readonly nodeRef?: { readonly name: string } };
}

export async function installKinds(client: KubeClient, signal: AbortSignal): Promise<void> {
  const scale = { specReplicasPath: ".spec.replicas", statusReplicasPath: ".status.replicas" };
  const definitions = [
    definition(DEPLOYMENT.kind, { status: {}, scale }, [
      { name: "Desired", type: "integer", jsonPath: ".spec.replicas" },
      { name: "Ready", type: "integer", jsonPath: ".status.readyReplicas" },
    ]),
    definition(MACHINE.kind, { status: {} }, [
      { name: "Node", type: "string", jsonPath: ".status.nodeRef.name" },
      { name: "Phase", type: "string", jsonPath: ".status.phase" },
    ]),
  ];
  const install = async (wanted: KubeObject): Promise<void> => {
    const ref = refOf(wanted);
    let { object } = await client.apply(ref, wanted, { signal, force: true });
    while (conditionOf(object, "Established")?.status !== "True") {
      await sleep(client.clock, POLL_MS, signal);
      object = await client.get(ref, { signal });
    }
  };
  await Promise.all(definitions.map(install));
}

function definition(kind: string, subresources: object, columns: object[]): KubeObject {
  const plural = `${kind.toLowerCase()}s`;
  const openAPIV3Schema = { type: "object", "x-kubernetes-preserve-unknown-fields": true };
  const versions = VERSIONS.map((name) => ({
    name,
    served: true,
    storage: name === VERSIONS.at(-1),
    schema: { openAPIV3Schema },
    subresources,
    additionalPrinterColumns: columns,
  }));
  return {
    ...CRD,
    metadata: { name: `${plural}.${GROUP}` },
    spec: { group: GROUP, scope: "Namespaced", names: { kind, plural }, versions },
  };
}

import { nameKey, refOf } from "@paddock/kube";
import { Admissions } from "./admissions.ts";
import { wantsReady } from "./annotations.ts";
import { controller, type Context, type Controller } from "./controller.ts";
import { nextNodeWrite, type Node } from "./node.ts";
import { nextPodStep, type NodeState, type Pod } from "./pod.ts";

const NODE = { apiVersion: "v1", kind: "Node" };
const POD = { apiVersion: "v1", kind: "Pod" };

/** Every node's kubelet. They share two watches and send no heartbeats, so a node at rest is free. */
export function kubelets(context: Context): [Controller<Node>, Controller<Pod>] {
  const { client } = context;
  const admissions = new Admissions();

  const nodes: Controller<Node> = controller<Node>(context, NODE, {
    onChange(change) {
      if (change.type === "updated" && stateOf(change.old) === stateOf(change.object)) return;
      for (const { metadata, spec } of pods.informer.values()) {
        if (spec?.nodeName === change.key) pods.queue.add(nameKey(metadata));
      }
    },
    async reconcile(node, options) {
      const write = nextNodeWrite(node, client.clock.now());
      if (!write) return;
      const metadata = { ...write.metadata, resourceVersion: node.metadata.resourceVersion };
      const { subresource, fields } = write;
      await client.patch(refOf(node), { metadata, ...fields }, { ...options, subresource });
    },
  });

  const pods: Controller<Pod> = controller<Pod>(context, POD, {
    fieldSelector: "spec.nodeName!=",
    onChange({ type, object }) {
      if (type === "deleted") admissions.forget(object);
      else admissions.recall(object);
    },
    async reconcile(pod, options) {
      const nowMs = client.clock.now();
      const node = stateOf(nodes.informer.get(pod.spec?.nodeName ?? ""));
      const step = nextPodStep(pod, node, () => admissions.admit(pod, nowMs), nowMs);
      const { uid, resourceVersion } = pod.metadata;
      if (step.kind === "rest") {
        return step.untilMs === undefined ? undefined : { requeueAfterMs: step.untilMs - nowMs };
      }
      if (step.kind === "remove") {
        await client.delete(refOf(pod), { signal: options.signal, uid, gracePeriodSeconds: 0 });
      } else {
        const patch = { metadata: { resourceVersion }, status: step.status };
        await client.patch(refOf(pod), patch, { ...options, subresource: "status" });
      }
      return undefined;
    },
  });
  return [nodes, pods];
}

function stateOf(node: Node | undefined): NodeState {
  if (!node) return "absent";
  return wantsReady(node.metadata) ? "ready" : "unready";
}

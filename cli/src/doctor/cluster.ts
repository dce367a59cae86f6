import { conditionOf, connect, isKubeError, type KubeClient, type KubeObject } from "@paddock/kube";
import { messageOf } from "@paddock/runtime/errors";
import type { Finding } from "./finding.ts";

const TIMEOUT_MS = 5000;
const NODE = { apiVersion: "v1", kind: "Node" };
const check = "cluster";

export async function checkCluster(kubeconfig: string | undefined): Promise<Finding[]> {
  if (!kubeconfig) return [];
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  let client: KubeClient | undefined;
  try {
    client = await connect({ kubeconfig });
    await client.discovery.resolve(NODE, signal);
    return [await judgeNodes(client)];
  } catch (error) {
    const late = error === signal.reason;
    const detail = late ? `${client?.server} did not answer` : messageOf(error);
    const fix = "start it, or correct --kubeconfig, PADDOCK_KUBECONFIG or KUBECONFIG";
    return [{ check, status: "failed", detail, fix }];
  } finally {
    client?.close();
  }
}

async function judgeNodes(client: KubeClient): Promise<Finding> {
  const trim = (node: KubeObject) => conditionOf(node, "Ready")?.status === "True";
  let nodes;
  try {
    nodes = (await client.list(NODE, { trim, timeoutMs: TIMEOUT_MS })).items;
  } catch (error) {
    // Someone who works in one namespace has no need to see nodes.
    if (!isKubeError(error, "Forbidden")) throw error;
    return { check, status: "ok", detail: `${client.server} answers` };
  }
  const ready = nodes.filter(Boolean).length;
  const detail = `${client.server} has ${ready} of ${nodes.length} nodes ready`;
  if (ready > 0) return { check, status: "ok", detail };
  const fix =
    "pods will wait for a ready node; in the sandbox, any Node that you create becomes one";
  return { check, status: "warning", detail, fix };
}

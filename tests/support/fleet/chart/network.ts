// Stands in for a cluster's network: each pod has a block of loopback ports.
import { X509Certificate } from "node:crypto";
import { freePortBase } from "@paddock/testing";
import { isWorkload, named, NAMESPACE } from "./helm.ts";

const PORT_BASE = 7400;

export type Network = Awaited<ReturnType<typeof planNetwork>>;

export async function planNetwork(objects, certificate: string) {
  const workloads = objects.filter(isWorkload);
  const bases = new Map<string, number[]>();
  for (const { metadata, spec } of workloads) {
    bases.set(
      metadata.name,
      await Promise.all(Array.from({ length: spec.replicas }, freePortBase)),
    );
  }

  /** Where a port of a pod's container is, by its name or its number. */
  function portOf(pod: string, wanted: string | number, replica = 0): number {
    const { spec } = workloads.find(({ metadata }) => metadata.name === pod);
    const { ports } = spec.template.spec.containers[0];
    const at = ports.findIndex((port) => port.name === wanted || port.containerPort === wanted);
    if (at < 0) throw new Error(`${pod} has no port ${wanted}`);
    const offset = ports[at].containerPort - PORT_BASE;
    return baseOf(pod, replica) + (offset >= 0 && offset < 20 ? offset : at);
  }

  /** Follows a Service's selector and port, so that a wrong one fails as it would in a cluster. */
  function follow(service: string, port: number, replica = 0) {
    const { selector, ports } = named(objects, "Service", service).spec;
    const pods = workloads.filter(({ spec }) =>
      Object.entries(selector).every(
        ([key, value]) => spec.template.metadata.labels[key] === value,
      ),
    );
    if (pods.length !== 1) throw new Error(`Service ${service} selects ${pods.length} workloads`);
    const target = ports.find((each) => each.port === port)?.targetPort;
    return portOf(pods[0].metadata.name, target, replica);
  }

  /** The same for `NAME.NAMESPACE.svc`. Callers will dial 127.0.0.1, so the name is verified here. */
  function resolve(host: string, port: number, replica = 0): number {
    if (!new X509Certificate(certificate).checkHost(host)) {
      throw new Error(`the certificate is not for ${host}`);
    }
    return follow(host.replace(`.${NAMESPACE}.svc`, ""), port, replica);
  }

  const baseOf = (pod: string, replica = 0): number => bases.get(pod)?.[replica] ?? NaN;
  return { baseOf, portOf, follow, resolve };
}

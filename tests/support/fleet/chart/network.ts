// Stands in for a cluster's network: each pod has a block of loopback ports.
import { X509Certificate } from "node:crypto";
import { freePortBase } from "@paddock/testing";
import { isWorkload, named, NAMESPACE } from "./helm.ts";

const PORT_BASE = 7400;

export type Network = Awaited<ReturnType<typeof planNetwork>>;

export async function planNetwork(objects, certificate: string) {
  const workloads = objects.filter(isWorkload);
  const bases = new Map<string, number>();
  for (const { metadata } of workloads) bases.set(metadata.name, await freePortBase());

  /** Where a port of a pod's container is, by its name or its number. */
  function portOf(pod: string, wanted: string | number): number {
    const { spec } = workloads.find(({ metadata }) => metadata.name === pod);
    const { ports } = spec.template.spec.containers[0];
    const at = ports.findIndex((port) => port.name === wanted || port.containerPort === wanted);
    if (at < 0) throw new Error(`${pod} has no port ${wanted}`);
    const offset = ports[at].containerPort - PORT_BASE;
    return baseOf(pod) + (offset >= 0 && offset < 20 ? offset : at);
  }

  /** Follows a Service's selector and port, so that a wrong one fails as it would in a cluster. */
  function follow(service: string, port: number) {
    const { selector, ports } = named(objects, "Service", service).spec;
    const pods = workloads.filter(({ spec }) =>
      Object.entries(selector).every(
        ([key, value]) => spec.template.metadata.labels[key] === value,
      ),
    );
    if (pods.length !== 1) throw new Error(`Service ${service} selects ${pods.length} workloads`);
    const target = ports.find((each) => each.port === port)?.targetPort;
    return portOf(pods[0].metadata.name, target);
  }

  /** The same for `NAME.NAMESPACE.svc`. Callers will dial 127.0.0.1, so the name is verified here. */
  function resolve(host: string, port: number): number {
    if (!new X509Certificate(certificate).checkHost(host)) {
      throw new Error(`the certificate is not for ${host}`);
    }
    return follow(host.replace(`.${NAMESPACE}.svc`, ""), port);
  }

  const baseOf = (pod: string): number => bases.get(pod) ?? NaN;
  return { baseOf, portOf, follow, resolve };
}

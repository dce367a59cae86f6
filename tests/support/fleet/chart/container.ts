// Stands in for a kubelet. A container keeps its rendered command, environment, files and account:
// only its paths, ports and addresses change.
import { mkdirSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { tempDir, type TestCluster, testProgram } from "@paddock/testing";
import { inject } from "vitest";
import { filesOf, named, NAMESPACE } from "./helm.ts";
import type { Network } from "./network.ts";

const IMAGE_COMMAND = "/app/cli/bin/paddock.js";
/** As a pod knows it. */
export const API_SERVER = "kubernetes.default.svc";

export interface Site {
  readonly cluster: TestCluster;
  readonly objects: readonly object[];
  readonly network: Network;
  tokenFor(this: void, account: string, audience?: string): Promise<string>;
}

export interface PodOptions {
  /** Which of its workload's replicas it is, from 0. */
  readonly replica?: number;
  /** The port that is dialled to reach a Service's address. Undefined: the Service's own. */
  readonly dial?: (host: string, port: number) => number | undefined;
  /** In place of the run's own build of the command. */
  readonly bundle?: string;
}

export interface Container {
  readonly name: string;
  readonly command: readonly string[];
  readonly env: NodeJS.ProcessEnv;
  readonly cwd: string;
  readonly readinessUrl: string;
}

export async function containerOf(workload, site: Site, options: PodOptions): Promise<Container> {
  const { name } = workload.metadata;
  const pod = workload.spec.template.spec;
  const [container] = pod.containers;
  const root = tempDir();
  const localize = localizer(name, container, root, site, options);

  const claims = workload.spec.volumeClaimTemplates?.map(({ metadata }) => metadata) ?? [];
  for (const { name: volumeName, mountPath } of container.volumeMounts) {
    const volume = [...pod.volumes, ...claims].find((each) => each.name === volumeName);
    const dir = join(root, mountPath);
    mkdirSync(dir, { recursive: true });
    const mode = volume.configMap?.defaultMode ?? 0o644;
    for (const [file, text] of Object.entries(await filesIn(volume, pod, site))) {
      writeFileSync(join(dir, file), file === "nats.conf" ? localize(text) : text, { mode });
    }
  }

  const env: Record<string, string> = {};
  for (const { name: variable, value, valueFrom } of container.env) {
    const ref = valueFrom?.secretKeyRef;
    env[variable] = ref
      ? localize(filesOf(named(site.objects, "Secret", ref.name))[ref.key])
      : localize(expand(value, env));
  }
  const words = [...container.command, ...(container.args ?? [])];
  const command = words.map((word) => localize(expand(word, env)));
  if (pod.automountServiceAccountToken) {
    // A pod's own token is at a fixed path, which only a container can have.
    const server = localize(`https://${API_SERVER}:443`);
    env.PADDOCK_KUBECONFIG = await kubeconfigOf(pod.serviceAccountName, server, root, site);
  }
  const { scheme = "HTTP", port, path } = container.readinessProbe.httpGet;
  const probePort = site.network.portOf(name, port, options.replica);
  return {
    name,
    command,
    env: { ...env, ...(await imageEnvironment(container)) },
    cwd: root,
    readinessUrl: `${scheme.toLowerCase()}://127.0.0.1:${probePort}${path}`,
  };
}

/** As Kubernetes does: `$(NAME)` is a variable, and `$$` is `$`. */
function expand(text: string, env: Record<string, string>): string {
  return text.replace(/\$\$|\$\((\w+)\)/g, (whole, name) => (name ? (env[name] ?? whole) : "$"));
}

function localizer(pod: string, { volumeMounts }, root: string, site: Site, options: PodOptions) {
  const { network, cluster } = site;
  const dial = (host: string, port: number): number =>
    options.dial?.(host, port) ??
    (host === API_SERVER ? Number(new URL(cluster.url).port) : network.resolve(host, port));
  // Quota makes its webhooks' certificate itself, so the release's need not name them.
  const webhookPort = (service: string): number =>
    options.dial?.(`${service}.${NAMESPACE}.svc`, 443) ?? network.follow(service, 443);
  const paths = volumeMounts.map(({ mountPath }) => mountPath).join("|");
  return (text: string): string =>
    text
      .replace(new RegExp(`(?<=^|[=" ])(${paths})(?=$|[/"])`, "g"), (path) => join(root, path))
      .replace(IMAGE_COMMAND, () => options.bundle ?? bundle())
      .replace(/([\w.-]+\.svc):(\d+)/g, (_, host, port) => `127.0.0.1:${dial(host, Number(port))}`)
      .replace(/^--port-base=.*/, `--port-base=${network.baseOf(pod, options.replica)}`)
      .replace(
        /^--quota-webhook-service=(.*)/,
        (_, service) => `--quota-webhook-url=https://127.0.0.1:${webhookPort(service)}`,
      )
      .replace(/^port: /m, "host: 127.0.0.1\n$&")
      .replace(/(?<=^(?:http_)?port: )\d+/gm, (port) => `${network.portOf(pod, Number(port))}`);
}

function bundle(): string {
  const built = inject("paddockBundle");
  if (!built || "failure" in built) throw new Error(built?.failure ?? "no paddock was built");
  return built.value;
}

async function filesIn(volume, pod, { objects, tokenFor }: Site): Promise<Record<string, string>> {
  const { secret, configMap, projected, persistentVolumeClaim: claim } = volume;
  if (secret) return filesOf(named(objects, "Secret", secret.secretName));
  if (configMap) return filesOf(named(objects, "ConfigMap", configMap.name));
  if (claim) named(objects, "PersistentVolumeClaim", claim.claimName);
  if (!projected) return {};
  const { path, audience } = projected.sources[0].serviceAccountToken;
  return { [path]: await tokenFor(pod.serviceAccountName, audience) };
}

async function kubeconfigOf(
  account: string,
  url: string,
  dir: string,
  { cluster, tokenFor }: Site,
) {
  const authority = Buffer.from(cluster.ca).toString("base64");
  const server = { server: url, "certificate-authority-data": authority };
  const config = {
    clusters: [{ name: "pod", cluster: server }],
    users: [{ name: "pod", user: { token: await tokenFor(account) } }],
    contexts: [{ name: "pod", context: { cluster: "pod", user: "pod" } }],
    "current-context": "pod",
  };
  const path = join(dir, "kubeconfig");
  writeFileSync(path, JSON.stringify({ apiVersion: "v1", kind: "Config", ...config }));
  return path;
}

/** What finds the image's own program. */
async function imageEnvironment({ name }): Promise<NodeJS.ProcessEnv> {
  const { path, env } =
    name === "nats" ? await testProgram("nats-server") : { path: process.execPath, env: {} };
  return { ...env, PATH: [dirname(path), process.env.PATH].join(delimiter) };
}

import type { KubeClient } from "@paddock/kube";
import { dig, listAt, textAt } from "@paddock/kube/json";
import { isRecord } from "@paddock/kube/objects";
import { dnsLabelProblem } from "@paddock/resources";
import type { Fact, KubernikusProbe } from "../domain/checks/types.ts";
import { type CloudProvider, readCloudProvider } from "./cloud-provider.ts";
import { refusal, send } from "./http.ts";

/** Reads the sizes of a cluster's node pools. */
export class Kubernikus {
  readonly #kube: KubeClient;
  /** Each is used until it is refused, or the credentials that it came from change. */
  readonly #tokens = new WeakMap<KubernikusProbe, { login: string; token: string }>();

  constructor(kube: KubeClient) {
    this.#kube = kube;
  }

  async count(probe: KubernikusProbe, signal: AbortSignal): Promise<Fact> {
    const provider = await readCloudProvider(this.#kube, probe.secret, signal);
    const url = probe.url ?? regionalUrl(provider);
    const path = `/api/v1/clusters/${encodeURIComponent(probe.cluster)}`;
    const ask = (token: string) =>
      send({ peer: "Kubernikus", url, path, headers: { "x-auth-token": token } }, signal);

    const login = JSON.stringify([...provider]);
    const kept = this.#tokens.get(probe);
    let reply = kept?.login === login ? await ask(kept.token) : undefined;
    if (!reply || reply.status === 401) {
      const token = await logIn(provider, signal);
      this.#tokens.set(probe, { login, token });
      reply = await ask(token);
    }

    // An error's body has no pools either, and must not pass for a cluster that wants no nodes.
    if (!reply.ok) throw refusal("Kubernikus", reply, textAt(reply.json, "message"));
    const sizes = listAt(reply.json, "spec", "nodePools").map((pool) => dig(pool, "size") ?? 0);
    if (!isRecord(dig(reply.json, "spec")) || !sizes.every((size) => typeof size === "number")) {
      throw refusal("Kubernikus", reply, "not a cluster");
    }
    return { kind: "kubernikus", wantedNodes: sizes.reduce((sum, size) => sum + size, 0) };
  }
}

export function regionalUrl(provider: CloudProvider): string {
  const region = provider.get("region") ?? "";
  const problem = dnsLabelProblem(region);
  if (problem) throw new Error(`the region in cloudprovider.conf ${problem}`);
  return `https://kubernikus.${region}.cloud.sap`;
}

/** Asks Keystone v3 for a token that is scoped to the project. */
async function logIn(provider: CloudProvider, signal: AbortSignal): Promise<string> {
  const need = (key: string): string => {
    const value = provider.get(key);
    if (!value) throw new Error(`cloudprovider.conf has no ${key} under [Global]`);
    return value;
  };
  const url = need("auth-url").replace(/(?:\/v3)?\/?$/, "");
  const user = {
    name: need("username"),
    password: need("password"),
    domain: { name: need("domain-name") },
  };
  const auth = {
    identity: { methods: ["password"], password: { user } },
    scope: { project: { id: need("tenant-id") } },
  };
  const request = {
    peer: "Keystone",
    url,
    path: "/v3/auth/tokens",
    query: { nocatalog: "" },
    json: { auth },
  };
  const reply = await send(request, signal);
  const token = reply.headers.get("x-subject-token");
  if (!reply.ok || !token)
    throw refusal("Keystone", reply, "no token for the login in cloudprovider.conf");
  return token;
}

import http from "node:http";
import https from "node:https";
import { isIP } from "node:net";
import { checkServerIdentity, createSecureContext } from "node:tls";
import { urlToHttpOptions } from "node:url";
import type { Cluster } from "../config/cluster.ts";
import type { Credential } from "../credentials/credentials.ts";
import type { Headers } from "./headers.ts";

// Sooner than the API server (90 s) and the usual load balancers (60 s) close an idle connection.
const IDLE_TIMEOUT_MS = 30_000;

type MakeAgent = (options: https.AgentOptions) => http.Agent;

/** The kept-alive connections to one cluster. */
export class Pool {
  readonly #cluster: Cluster;
  readonly #makeAgent: MakeAgent;
  readonly #target: Pick<http.RequestOptions, "protocol" | "hostname" | "port">;
  readonly #prefix: string;
  #current: { agent: http.Agent; cert: string | undefined } | undefined;

  static async open(cluster: Cluster): Promise<Pool> {
    return new Pool(cluster, await agentMaker(cluster));
  }

  private constructor(cluster: Cluster, makeAgent: MakeAgent) {
    const { protocol, hostname, port } = urlToHttpOptions(cluster.server);
    this.#cluster = cluster;
    this.#makeAgent = makeAgent;
    this.#target = { protocol, hostname, port };
    this.#prefix = cluster.server.pathname.replace(/\/+$/, "");
  }

  request(method: string, path: string, headers: Headers, credential: Credential) {
    const { protocol, hostname, port } = this.#target;
    const agent = this.#agentFor(credential);
    const options = { protocol, hostname, port, agent, method, path: this.#prefix + path, headers };
    return protocol === "https:" ? https.request(options) : http.request(options);
  }

  /** When one connection has died unnoticed, those that idled beside it probably have too. */
  dropIdle(): void {
    for (const sockets of Object.values(this.#current?.agent.freeSockets ?? {})) {
      for (const socket of sockets ?? []) socket.destroy();
    }
  }

  close(): void {
    this.#current?.agent.destroy();
  }

  // A connection is authenticated once, so a new certificate needs new connections.
  #agentFor({ cert, key }: Credential): http.Agent {
    if (this.#current && this.#current.cert === cert) return this.#current.agent;
    const { ca, insecure, tlsServerName } = this.#cluster;
    const agent = this.#makeAgent({
      keepAlive: true,
      timeout: IDLE_TIMEOUT_MS,
      // Given as PEM, these would be copied into the pool's key on every request.
      secureContext: createSecureContext({ ca, cert, key }),
      rejectUnauthorized: !insecure,
      ...(tlsServerName && verifyAs(tlsServerName)),
    });
    this.dropIdle();
    if (this.#current) this.#current.agent.maxFreeSockets = 0;
    this.#current = { agent, cert };
    return agent;
  }
}

// TLS can ask for a host's name but not for an address, which is then only verified.
function verifyAs(name: string): https.AgentOptions {
  if (!isIP(name)) return { servername: name };
  return { servername: "", checkServerIdentity: (_host, cert) => checkServerIdentity(name, cert) };
}

async function agentMaker({ server, proxy }: Cluster): Promise<MakeAgent> {
  const secure = server.protocol === "https:";
  if (!proxy) return (options) => (secure ? new https.Agent(options) : new http.Agent(options));
  if (proxy.protocol === "socks5:") {
    const { SocksProxyAgent } = await import("./proxy-agents.ts");
    // As with kubectl, the proxy resolves the name: it may be the only one that can.
    const url = proxy.href.replace("socks5:", "socks5h:");
    return (options) => new SocksProxyAgent(url, options);
  }
  const { HttpProxyAgent, HttpsProxyAgent } = await import("./proxy-agents.ts");
  return (options) => new (secure ? HttpsProxyAgent : HttpProxyAgent)({ ...options, proxy });
}

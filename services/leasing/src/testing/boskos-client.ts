export interface HttpReply {
  readonly status: number;
  readonly contentType: string | null;
  readonly body: string;
}

type Query = Record<string, string>;

/** Boskos' routes, with the parameters that most tests want as defaults. */
export class BoskosClient {
  readonly baseUrl: string;
  readonly #headers: Query;

  constructor(baseUrl: string, headers: Query = {}) {
    this.baseUrl = baseUrl;
    this.#headers = headers;
  }

  /** The same client, with Basic credentials. */
  withPassword(password: string): BoskosClient {
    const authorization = `Basic ${btoa(`anyone:${password}`)}`;
    return new BoskosClient(this.baseUrl, { authorization });
  }

  async send(method: string, url: string, init: RequestInit = {}): Promise<HttpReply> {
    // A kept connection would not survive a restart on the same port.
    const headers = {
      connection: "close",
      ...this.#headers,
      ...(init.headers as Query | undefined),
    };
    const response = await fetch(this.baseUrl + url, { ...init, method, headers });
    const contentType = response.headers.get("content-type");
    return { status: response.status, contentType, body: await response.text() };
  }

  post(route: string, query: Query, init?: RequestInit): Promise<HttpReply> {
    return this.send("POST", `/${route}?${new URLSearchParams(query).toString()}`, init);
  }

  acquire(type: string, owner: string, more: Query = {}): Promise<HttpReply> {
    return this.post("acquire", { type, owner, state: "free", dest: "busy", ...more });
  }

  /** An acquire that must succeed. Returns the resource's name. */
  async take(type: string, owner: string, more: Query = {}): Promise<string> {
    const { status, body } = await this.acquire(type, owner, more);
    if (status !== 200) throw new Error(`/acquire answered ${status}: ${body}`);
    return (JSON.parse(body) as { name: string }).name;
  }

  release(name: string, owner: string, dest = "free"): Promise<HttpReply> {
    return this.post("release", { name, owner, dest });
  }

  update(name: string, owner: string, userData?: object, state = "busy"): Promise<HttpReply> {
    return this.post("update", { name, owner, state }, { body: JSON.stringify(userData) });
  }

  reset(type: string, state: string, expire: string, dest = "dirty"): Promise<HttpReply> {
    return this.post("reset", { type, state, expire, dest });
  }

  metric(type: string): Promise<HttpReply> {
    return this.send("GET", `/metric?${new URLSearchParams({ type }).toString()}`);
  }
}

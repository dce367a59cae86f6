import { isAnonymous, isLocal } from "@paddock/runtime/caller";
import type { Clock } from "@paddock/runtime/time";
import { type Call, calls } from "./calls.ts";
import { eventDecoder, readPages, typed } from "./collections.ts";
import type { Discovery } from "./discovery/discovery.ts";
import { isKubeError } from "./errors.ts";
import type { KubeObject, ObjectRef, ObjectType } from "./objects.ts";
import type {
  Applied,
  ApplyOptions,
  Body,
  CallOptions,
  DeleteOptions,
  GetOptions,
  Identity,
  List,
  ListOptions,
  PatchOptions,
  WatchEvent,
  WatchOptions,
  WriteOptions,
} from "./options.ts";
import type { Resource } from "./paths.ts";
import type { Reply } from "./transport/exchange.ts";
import { type Headers, impersonationHeaders } from "./transport/headers.ts";
import { jsonOf, type Transport } from "./transport/transport.ts";

const WATCH_SECONDS = 60;

/** The server would put a user of any other name in the group system:authenticated. */
const ANONYMOUS: Identity = { user: "system:anonymous", groups: ["system:unauthenticated"] };

type Target = ObjectType & Partial<ObjectRef>;

export interface Connection {
  readonly transport: Transport;
  readonly discovery: Discovery;
  readonly namespace: string;
}

/**
 * Reads and writes any kind of object as raw JSON. A method's type argument says what the caller
 * expects, and is not checked. Failures are `KubeError`s.
 */
export class KubeClient {
  readonly server: string;
  /** The context's or the pod's namespace. No method falls back to it. */
  readonly namespace: string;
  readonly discovery: Discovery;
  readonly clock: Clock;
  /** Aborts once the client is closed. */
  readonly closed: AbortSignal;
  readonly #connection: Connection;
  readonly #impersonation: Headers | undefined;

  constructor(connection: Connection, impersonation: Headers | undefined) {
    this.server = connection.transport.server;
    this.namespace = connection.namespace;
    this.discovery = connection.discovery;
    this.clock = connection.transport.clock;
    this.closed = connection.transport.closed;
    this.#connection = connection;
    this.#impersonation = impersonation;
  }

  /** How many requests may be in flight now. It falls while the server sheds load. */
  get concurrency(): number {
    return this.#connection.transport.limiter.limit;
  }

  /** A client that acts as someone else, over the same connections and discovery. */
  as(identity: Identity): KubeClient {
    return new KubeClient(this.#connection, impersonationHeaders(identity));
  }

  /** Only the unauthenticated user of a loopback listener borrows the service's own account. */
  asCaller(caller: { name: string; groups: readonly string[] }): KubeClient {
    if (isLocal(caller)) return this;
    return this.as(isAnonymous(caller) ? ANONYMOUS : { user: caller.name, groups: caller.groups });
  }

  async get<T = KubeObject>(ref: ObjectRef, options: GetOptions = {}): Promise<T> {
    return objectIn<T>(await this.#send(ref, calls.get(ref, options), options), ref, options);
  }

  /** Like {@link get}, but undefined if there is no such object. */
  async find<T = KubeObject>(ref: ObjectRef, options?: GetOptions): Promise<T | undefined> {
    try {
      return await this.get<T>(ref, options);
    } catch (error) {
      if (isKubeError(error, "NotFound")) return undefined;
      throw error;
    }
  }

  /** Every match as of one moment, read in pages. */
  list<T = KubeObject, Kept = T>(
    type: ObjectType,
    options: ListOptions<T, Kept> = {},
  ): Promise<List<Kept>> {
    const { trim = (object: T) => object as unknown as Kept } = options;
    return readPages(
      async (token) => jsonOf(await this.#send(type, calls.page(token, options), options)),
      (object) => trim(typed(object, type) as T),
    );
  }

  /** One watch, which resolves when the server ends it. An `Informer` keeps watching. */
  async watch<T = KubeObject>(
    type: ObjectType,
    options: WatchOptions,
    onEvent: (event: WatchEvent<T>) => void,
  ): Promise<void> {
    const { timeoutSeconds = WATCH_SECONDS } = options;
    const { timeoutMs = timeoutSeconds * 1250 + 1000 } = options;
    const stream = {
      open: () => options.onOpen?.(),
      data: eventDecoder((event) => {
        typed(event.object, type);
        onEvent(event as WatchEvent<T>);
      }),
    };
    await this.#send(type, calls.watch(stream, timeoutSeconds, options), { ...options, timeoutMs });
  }

  /** The name is needed only for a subresource, such as a pod's `eviction`. */
  async create<T = KubeObject>(ref: Target, body: Body, options: WriteOptions = {}): Promise<T> {
    const reply = await this.#send(ref, calls.create(ref, body, options), options);
    return objectIn<T>(reply, ref, options);
  }

  /** The body's `metadata.resourceVersion` is the precondition. */
  async replace<T = KubeObject>(ref: ObjectRef, body: Body, options: WriteOptions = {}) {
    const reply = await this.#send(ref, calls.replace(ref, body, options), options);
    return objectIn<T>(reply, ref, options);
  }

  /** A `metadata.resourceVersion` in the patch is a precondition. */
  async patch<T = KubeObject>(ref: ObjectRef, patch: Body, options: PatchOptions = {}) {
    const reply = await this.#send(ref, calls.patch(ref, patch, options), options);
    return objectIn<T>(reply, ref, options);
  }

  /** Server-side apply. */
  async apply<T = KubeObject>(
    ref: ObjectRef,
    body: Body,
    options: ApplyOptions = {},
  ): Promise<Applied<T>> {
    const reply = await this.#send(ref, calls.apply(ref, body, options), options);
    return { object: objectIn<T>(reply, ref, options), created: reply.status === 201 };
  }

  /** Resolves to undefined if the object is surely gone, and otherwise to its last known state. */
  async delete<T = KubeObject>(ref: ObjectRef, options: DeleteOptions = {}) {
    const answer = jsonOf(await this.#send(ref, calls.delete(ref, options), options));
    return answer.kind === "Status" && answer.apiVersion === "v1" ? undefined : (answer as T);
  }

  /** Closes the connections, also for the clients made by {@link as}, and fails what is under way. */
  close(): void {
    this.#connection.transport.close();
  }

  async #send(target: Target, call: Call, options: CallOptions): Promise<Reply> {
    const { discovery, transport } = this.#connection;
    const cached = discovery.cached(target);
    const resource = cached ?? (await discovery.resolve(target, options.signal));
    try {
      return await transport.send(call(resource), this.#impersonation, options);
    } catch (error) {
      if (!cached || !castsDoubt(error, cached, target)) throw error;
      discovery.forget(cached);
      const fresh = await discovery.resolve(target, options.signal);
      if (fresh.plural === cached.plural && fresh.namespaced === cached.namespaced) throw error;
      return transport.send(call(fresh), this.#impersonation, options);
    }
  }
}

/** Whether the kind's CRD may have gone, or come back with another plural or scope. */
function castsDoubt(error: unknown, { namespaced }: Resource, { namespace }: Target): boolean {
  if (isKubeError(error, "NotServed")) return true;
  return namespaced && !namespace && isKubeError(error, "BadRequest");
}

function objectIn<T>(reply: Reply, type: ObjectType, { metadataOnly }: GetOptions): T {
  const object = jsonOf(reply);
  return (metadataOnly ? typed(object, type) : object) as T;
}

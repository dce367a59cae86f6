import { timeOrderedId } from "@paddock/runtime/ids";
import { Scope } from "@paddock/runtime/scope";
import type { CompatServiceDefinition } from "nice-grpc";
import type { Credentials } from "../credentials/credentials.ts";
import { PaddockError } from "../error.ts";
import type { CallOptions, ConnectOptions } from "../options.ts";
import { isRecord } from "../shape-errors.ts";
import { Caller } from "./caller.ts";
import type { Definition, MethodDefinition, Methods, RequestOf, ResponseOf } from "./methods.ts";
import { Replicas } from "./replicas.ts";
import { checkRequest } from "./request-check.ts";

type Key<Service extends Definition> = keyof Service["methods"] & string;

/** The fields that the connection fills in. */
interface Request {
  requestId?: string;
  cursor?: string;
}

/** The connection to one service, on which its hand-written helpers are built. */
export class Connection<Service extends Definition> {
  readonly caller: Caller;
  readonly methods: Methods<Service>;
  readonly #definition: Service;
  readonly #open = new Scope();
  readonly #finishing = new Set<Promise<unknown>>();

  constructor(
    definition: Service & CompatServiceDefinition,
    addresses: readonly string[],
    credentials: Credentials,
    options: ConnectOptions,
  ) {
    this.#definition = definition;
    this.caller = new Caller(new Replicas(addresses, definition), credentials, options);
    const methods = Object.entries<MethodDefinition>(this.#definition.methods);
    this.methods = Object.fromEntries(
      methods.map(([key, method]) => [key, this.#method(key, method)]),
    ) as Methods<Service>;
  }

  /** Aborts when `close` is called, while calls can still be made. */
  get closing(): AbortSignal {
    return this.#open.signal;
  }

  newRequestId(): string {
    return timeOrderedId(this.caller.clock.now());
  }

  /** A unary call whose request is made anew for each attempt. */
  async unary<Name extends Key<Service>>(
    method: Name,
    request: () => RequestOf<Service["methods"][Name]>,
    options: CallOptions,
  ): Promise<ResponseOf<Service["methods"][Name]>> {
    type Reply = ResponseOf<Service["methods"][Name]>;
    for await (const reply of this.#call<Reply>(method, request, false, options)) return reply;
    throw new Error(`${method} ended without a reply`);
  }

  /** A stream that, once it has answered, outlasts any outage by sending `request()` again. */
  follow<Name extends Key<Service>>(
    method: Name,
    request: () => RequestOf<Service["methods"][Name]>,
    options: CallOptions,
  ): AsyncIterable<ResponseOf<Service["methods"][Name]>> {
    return this.#call(method, request, true, options);
  }

  /** Keeps the channels open until `work`, which must heed `closing`, has cleaned up. */
  async finishBeforeClose<Result>(work: Promise<Result>): Promise<Result> {
    this.#finishing.add(work);
    try {
      return await work;
    } finally {
      this.#finishing.delete(work);
    }
  }

  async close(): Promise<void> {
    const reason = new PaddockError("CANCELLED", "CLIENT_CLOSED", "the Paddock client is closed");
    this.#open.abort(reason);
    await Promise.allSettled(this.#finishing);
    this.caller.close(reason);
  }

  #call<Reply>(method: string, request: () => unknown, resumable: boolean, options: CallOptions) {
    const fullName = `${this.#definition.fullName}/${this.#definition.methods[method]?.name}`;
    const replies = this.caller.call({ method, fullName, request, resumable }, options);
    return replies as AsyncIterable<Reply>;
  }

  /** The API's conventions show in a request's fields, so no service has to list its own. */
  #method(key: string, { requestType, responseStream }: MethodDefinition) {
    const fields = requestType.create();
    const complete = (request: Request): Request => {
      checkRequest(requestType, request);
      if ("requestId" in fields) request.requestId ||= this.newRequestId();
      return request;
    };
    return (given: Request = {}, options: CallOptions = {}) => {
      const copy = isRecord(given) ? { ...given } : given;
      const prepare = () => complete(copy);
      if (responseStream) return this.#stream(key, prepare, "cursor" in fields, options);
      return this.#ask(key, prepare, options);
    };
  }

  // These two prepare the request themselves, so that a refusal comes as the server's would.

  async #ask(key: string, prepare: () => Request, options: CallOptions) {
    const request = prepare();
    return this.unary(key, (() => request) as never, options);
  }

  async *#stream(key: string, prepare: () => Request, isWatch: boolean, options: CallOptions) {
    const request = prepare();
    for await (const reply of this.#call<{ cursor: string }>(
      key,
      () => request,
      isWatch,
      options,
    )) {
      if (isWatch) request.cursor = reply.cursor;
      yield reply;
    }
  }
}

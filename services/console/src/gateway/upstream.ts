import type { IncomingMessage } from "node:http";
import { type Context, ROOT_CONTEXT, trace, TraceFlags } from "@opentelemetry/api";
import { type CallOptions, PaddockError } from "@paddock/client";
import { connectForUsers } from "@paddock/links";
import type { LinkSettings } from "@paddock/links/settings";
import {
  declaredPermission,
  invalidField,
  isAnonymous,
  messageOf,
  type Permission,
  type Principal,
  type Runtime,
  tokenOf,
} from "@paddock/runtime";
import { DEFINITIONS, type JsonMethod, SERVICE_NAMES, type ServiceName } from "../protocol.ts";

/** An open page reads all the time, and those traces would bury the ones that people look for. */
const UNSAMPLED: Context = trace.setSpanContext(ROOT_CONTEXT, {
  traceId: "1".repeat(32),
  spanId: "1".repeat(16),
  traceFlags: TraceFlags.NONE,
});

type Method = JsonMethod & Parameters<typeof declaredPermission>[0];
type Send = (request: object, options: CallOptions) => Promise<object> | AsyncIterable<object>;

export interface Rpc {
  readonly service: ServiceName;
  readonly method: JsonMethod;
  readonly permission: Permission | undefined;
  /** Undefined if the console has no address for the service. */
  readonly send: Send | undefined;
}

export interface UserCall extends Pick<CallOptions, "signal" | "onRetry"> {
  /** Whose credentials the call carries. The console has none of its own. */
  readonly sender: IncomingMessage;
}

/** The public API, in proto-JSON. */
export class Upstream {
  readonly #rpcs = new Map<string, Rpc>();
  readonly #runtime: Runtime;

  constructor(runtime: Runtime, settings: LinkSettings) {
    this.#runtime = runtime;
    for (const service of SERVICE_NAMES) {
      const client = connectForUsers(runtime, service, settings) as
        Readonly<Record<string, Send>> | undefined;
      for (const [key, method] of Object.entries<Method>(DEFINITIONS[service].methods)) {
        const permission = declaredPermission(method);
        this.#rpcs.set(`${service}.${key}`, { service, method, permission, send: client?.[key] });
      }
    }
  }

  /** `name` is as in the SDK, such as `leasing.getLease`. */
  find(name: string): Rpc {
    const rpc = this.#rpcs.get(name);
    if (!rpc) throw invalidField("rpc", "there is no such RPC");
    return rpc;
  }

  /** A forecast, for greying out buttons. The service itself decides. */
  async permits({ caller, may }: Principal, name: string): Promise<boolean> {
    const { service, permission } = this.find(name);
    // Where the console's own listener is open, only the service knows who the user is.
    return isAnonymous(caller) || (permission !== undefined && may({ ...permission, service }));
  }

  /** Yields the one reply, or each of a stream's. */
  async *call(name: string, json: unknown, { sender, ...options }: UserCall): AsyncGenerator {
    const { service, method, send } = this.find(name);
    if (!send) {
      const message = `the console has no address for ${service}: give it --${service}-server`;
      throw new PaddockError("UNIMPLEMENTED", "NOT_LINKED", message);
    }
    const request = decode(method, json);
    const context = "requestId" in request ? ROOT_CONTEXT : UNSAMPLED;
    // What stands in for a client certificate is good only within this process.
    const token = this.#runtime.addressOf(service)
      ? await this.#runtime.tokenFor(sender)
      : tokenOf(sender);
    const replies = send(request, { ...options, context, token: token ?? "" });
    for await (const reply of Symbol.asyncIterator in replies ? replies : [await replies]) {
      yield method.responseType.toJSON(reply);
    }
  }
}

function decode({ requestType }: JsonMethod, json: unknown): object {
  try {
    return requestType.fromJSON(json);
  } catch (error) {
    throw invalidField("body", `is not this RPC's request: ${messageOf(error)}`);
  }
}

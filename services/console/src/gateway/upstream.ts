import { type Context, ROOT_CONTEXT, trace, TraceFlags } from "@opentelemetry/api";
import { type CallOptions, PaddockError } from "@paddock/client";
import { connectForUsers } from "@paddock/links";
import type { LinkSettings } from "@paddock/links/settings";
import { invalidField, messageOf, type Runtime } from "@paddock/runtime";
import { type JsonMethod, methodsOf, SERVICE_NAMES, type ServiceName } from "../protocol.ts";

/** An open page reads all the time, and those traces would bury the ones that people look for. */
const UNSAMPLED: Context = trace.setSpanContext(ROOT_CONTEXT, {
  traceId: "1".repeat(32),
  spanId: "1".repeat(16),
  traceFlags: TraceFlags.NONE,
});

type Send = (request: object, options: CallOptions) => Promise<object> | AsyncIterable<object>;

export interface Rpc {
  readonly service: ServiceName;
  readonly method: JsonMethod;
  /** Undefined if the console has no address for the service. */
  readonly send: Send | undefined;
}

/** A call carries its user's token, or "" for none. The console has no credentials of its own. */
export type UserCall = CallOptions & { readonly token: string };

/** The public API, in proto-JSON. */
export class Upstream {
  readonly #rpcs = new Map<string, Rpc>();

  constructor(runtime: Runtime, settings: LinkSettings) {
    for (const service of SERVICE_NAMES) {
      const client = connectForUsers(runtime, service, settings) as
        Readonly<Record<string, Send>> | undefined;
      for (const [key, method] of methodsOf(service)) {
        this.#rpcs.set(`${service}.${key}`, { service, method, send: client?.[key] });
      }
    }
  }

  /** `name` is as in the SDK, such as `leasing.getLease`. */
  find(name: string): Rpc {
    const rpc = this.#rpcs.get(name);
    if (!rpc) throw invalidField("rpc", "there is no such RPC");
    return rpc;
  }

  /** Yields the one reply, or each of a stream's. */
  async *call(name: string, json: unknown, options: UserCall): AsyncGenerator {
    const { service, method, send } = this.find(name);
    if (!send) {
      const message = `the console has no address for ${service}: give it --${service}-server`;
      throw new PaddockError("UNIMPLEMENTED", "NOT_LINKED", message);
    }
    const request = decode(method, json);
    const context = "requestId" in request ? ROOT_CONTEXT : UNSAMPLED;
    const replies = send(request, { ...options, context });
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

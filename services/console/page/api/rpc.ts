import type { Methods } from "@paddock/client/methods";
import {
  type DEFINITIONS,
  type JsonMethod,
  methodsOf,
  SERVICE_NAMES,
  type ServiceName,
} from "../../src/protocol.ts";
import { result, results } from "./transport.ts";

type Api = { readonly [Service in ServiceName]: Methods<(typeof DEFINITIONS)[Service]> };

/** Of the SDK's options, this is the one that the page heeds. */
interface CallOptions {
  readonly signal?: AbortSignal;
}

/** Such as `leasing.revokeLease`. */
export type RpcName = {
  [Service in ServiceName]: `${Service}.${keyof Api[Service] & string}`;
}[ServiceName];

/** Every RPC, shaped as in the SDK. A stream takes one of the browser's six connections. */
export const api = Object.fromEntries(
  SERVICE_NAMES.map((service) => [
    service,
    Object.fromEntries(
      methodsOf(service).map(([key, method]) => [key, bind(`rpc/${service}.${key}`, method)]),
    ),
  ]),
) as unknown as Api;

function bind(path: string, { requestType, responseType, responseStream }: JsonMethod) {
  const encode = (request?: object) => requestType.toJSON(requestType.create(request));
  if (!responseStream) {
    return async (request?: object, { signal }: CallOptions = {}) =>
      responseType.fromJSON(await result(path, encode(request), signal));
  }
  return async function* (request?: object, { signal }: CallOptions = {}) {
    for await (const each of results(path, encode(request), signal)) {
      yield responseType.fromJSON(each);
    }
  };
}

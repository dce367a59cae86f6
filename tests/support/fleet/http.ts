import { once } from "node:events";
import { request as plainRequest } from "node:http";
import { request as tlsRequest, type RequestOptions } from "node:https";
import { text } from "node:stream/consumers";

export type HttpClient = ReturnType<typeof httpClient>;

/** In place of `fetch`, which cannot be given an authority. */
export function httpClient(ca: string) {
  return async (url: string, { body, ...options }: RequestOptions & { body?: string } = {}) => {
    const send = url.startsWith("https:") ? tlsRequest : plainRequest;
    const [reply] = await once(send(url, { ca, agent: false, ...options }).end(body), "response");
    return { status: reply.statusCode as number, text: await text(reply) };
  };
}

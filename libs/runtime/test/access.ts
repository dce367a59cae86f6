import { writeFileSync } from "node:fs";
import { type IncomingHttpHeaders, request as plainRequest } from "node:http";
import { request as tlsRequest, type RequestOptions } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { cleanUp, tempDir } from "@paddock/testing";
import {
  type CallOptions,
  ChannelCredentials,
  type ChannelOptions,
  createChannel,
  createClientFactory,
  Metadata,
} from "nice-grpc";
import { errorDetailsClientMiddleware } from "nice-grpc-error-details";
import { type Authority, sendRefusal, type Service, type StartOptions } from "../src/index.ts";
import { Echo, echo, service, start } from "./harness.ts";

/** Answers with who called. */
export const WHO = echo({
  ask: async (_request, { caller, may }) => ({
    ...caller,
    manages: await may({ resource: "leases", verb: "manage" }),
  }),
});

/** The same over HTTP. */
export const SITE = service("site", (runtime) =>
  runtime.listen("console", 3, (request, response) => {
    runtime.identify(request).then(
      ({ caller }) => response.end(caller.name),
      (error: unknown) => sendRefusal(response, error),
    );
  }),
);

/** A short token is its user's name, but for "stranger", and all may do anything. */
export function everyone(): Authority {
  return {
    failing: false,
    identify: async (name) =>
      name === "stranger" || name.length > 20 ? undefined : { name, groups: [] },
    allows: async () => true,
  };
}

/** Starts a process that authenticates, with an authority that the test may change. */
export async function guarded(services: Service[], given: Partial<StartOptions> = {}) {
  const keeper = everyone();
  const flags = { authTokenFile: "unread", ...given.flags };
  const running = await start(services, { ...given, flags, openAuthority: async () => keeper });
  return { ...running, keeper };
}

export function as(token = ""): CallOptions {
  return { metadata: Metadata({ authorization: `Bearer ${token}` }) };
}

export function dial(
  address = "",
  tls?: { ca: string; cert?: string; key?: string },
  options: ChannelOptions = {},
) {
  const [ca, key, cert] = [tls?.ca, tls?.key, tls?.cert].map((pem) =>
    pem ? Buffer.from(pem) : null,
  );
  const channel = createChannel(address, tls && ChannelCredentials.createSsl(ca, key, cert), {
    "grpc.enable_http_proxy": 0,
    "grpc.use_local_subchannel_pool": 1,
    ...(tls && { "grpc.ssl_target_name_override": "localhost" }),
    ...options,
  });
  cleanUp(() => channel.close());
  return createClientFactory().use(errorDetailsClientMiddleware).create(Echo, channel);
}

/** On a connection of its own. Unlike fetch, it can set Host and show a certificate. */
export function send(url = "", options: RequestOptions = {}, body?: string) {
  const request = url.startsWith("https") ? tlsRequest : plainRequest;
  return new Promise<{ status?: number | undefined; headers: IncomingHttpHeaders; body: string }>(
    (resolve, reject) => {
      request(url, { agent: false, ...options }, (response) => {
        const { statusCode: status, headers } = response;
        text(response).then((answer) => resolve({ status, headers, body: answer }), reject);
      })
        .on("error", reject)
        .end(body);
    },
  );
}

/** Writes each text to a file, and gives the paths under the same keys. */
export function writeFiles(texts: Record<string, string>): Record<string, string> {
  const dir = tempDir();
  return Object.fromEntries(
    Object.entries(texts).map(([name, content]) => {
      writeFileSync(join(dir, name), content);
      return [name, join(dir, name)];
    }),
  );
}

import { once } from "node:events";
import type { Server, ServerDuplexStream } from "@grpc/grpc-js";
import { descriptorSetBase64 } from "@paddock/api/descriptors";
import { ServerReflection, ServerReflectionService } from "nice-grpc-server-reflection";
import { ApiError } from "../errors.ts";
import type { Arrival } from "./entrance.ts";

type Stream = ServerDuplexStream<Arrival, unknown>;
type Answer = (requests: AsyncIterable<unknown>) => AsyncIterable<unknown>;

const { serverReflectionInfo: info } = ServerReflectionService;

/** v1, and v1alpha, which differs only in name. */
export const REFLECTION_PATHS = ["v1", "v1alpha"].map(
  (version) => `/grpc.reflection.${version}.ServerReflection/ServerReflectionInfo`,
);

export const decodeReflection: (bytes: Buffer) => unknown = info.requestDeserialize;

/** `services` is asked at the first call, by when all of them are served. */
export function addReflection(
  server: Server,
  services: () => string[],
  stopping: AbortSignal,
): void {
  let answer: Answer | undefined;
  const open = new Set<Stream>();
  // Generic clients hold a stream for as long as they run, which would stall a shutdown.
  stopping.addEventListener("abort", () => open.forEach((stream) => stream.end()));

  async function converse(stream: Stream): Promise<void> {
    // The package's handler is a plain generator, which never looks at its call's context.
    answer ??= ServerReflection(Buffer.from(descriptorSetBase64, "base64"), services())
      .serverReflectionInfo as Answer;
    const closed = new AbortController();
    stream.once("close", () => closed.abort());
    open.add(stream);
    try {
      for await (const response of answer(requestsOn(stream))) {
        // A client that asks and never reads must fill no buffer.
        if (!stream.write(response)) await once(stream, "drain", { signal: closed.signal });
      }
    } catch {
      // The client has left, so there is nobody to tell.
    } finally {
      open.delete(stream);
      stream.end();
    }
  }

  for (const path of REFLECTION_PATHS) {
    server.addService(
      { info: { ...info, path, requestDeserialize: (bytes) => bytes } },
      { info: (stream: Stream) => void converse(stream) },
    );
  }
}

async function* requestsOn(stream: Stream): AsyncIterable<unknown> {
  const arrivals = stream.iterator({ destroyOnReturn: false }) as AsyncIterable<Arrival>;
  for await (const { request, pass } of arrivals) {
    if (request instanceof ApiError || pass.withdrawn) return;
    yield request;
  }
}

import { setMaxListeners } from "node:events";
import { descriptorSetBase64 } from "@paddock/api/descriptors";
import type { Server } from "nice-grpc";
import { ServerReflection, ServerReflectionService } from "nice-grpc-server-reflection";

/** Serves reflection v1, and v1alpha, which differs only in name. */
export function addReflection(server: Server, services: string[], stopping: AbortSignal): void {
  const reflection = ServerReflection(Buffer.from(descriptorSetBase64, "base64"), services);
  setMaxListeners(0, stopping);
  for (const version of ["v1", "v1alpha"]) {
    const serverReflectionInfo = {
      ...ServerReflectionService.serverReflectionInfo,
      path: `/grpc.reflection.${version}.ServerReflection/ServerReflectionInfo`,
    };
    server.add(
      { serverReflectionInfo },
      {
        serverReflectionInfo: (requests, context) =>
          reflection.serverReflectionInfo(until(stopping, requests), context),
      },
    );
  }
}

/** Generic clients hold this stream open for as long as they run, which would stall a shutdown. */
async function* until<T>(stopping: AbortSignal, items: AsyncIterable<T>): AsyncIterable<T> {
  const iterator = items[Symbol.asyncIterator]();
  while (!stopping.aborted) {
    const next = await new Promise<IteratorResult<T> | undefined>((resolve, reject) => {
      const stop = (): void => resolve(undefined);
      stopping.addEventListener("abort", stop);
      iterator
        .next()
        .finally(() => stopping.removeEventListener("abort", stop))
        .then(resolve, reject);
    });
    if (!next || next.done) return;
    yield next.value;
  }
}

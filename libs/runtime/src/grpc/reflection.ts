import type { Server, ServerDuplexStream } from "@grpc/grpc-js";
import { descriptorSetBase64 } from "@paddock/api/descriptors";
import { ServerReflection, ServerReflectionService } from "nice-grpc-server-reflection";

type Stream = ServerDuplexStream<unknown, unknown>;
type Answer = (requests: AsyncIterable<unknown>) => AsyncIterable<unknown>;

/** Serves reflection v1, and v1alpha, which differs only in name. */
export function addReflection(server: Server, services: string[], stopping: AbortSignal): void {
  const descriptors = Buffer.from(descriptorSetBase64, "base64");
  // The package's handler is a plain generator, which never looks at its call's context.
  const answer = ServerReflection(descriptors, services).serverReflectionInfo as Answer;
  const open = new Set<Stream>();
  // Generic clients hold a stream for as long as they run, which would stall a shutdown.
  stopping.addEventListener("abort", () => open.forEach((stream) => stream.end()));

  async function converse(stream: Stream): Promise<void> {
    open.add(stream);
    try {
      for await (const response of answer(stream.iterator({ destroyOnReturn: false }))) {
        stream.write(response);
      }
    } catch {
      // The client has left, so there is nobody to tell.
    } finally {
      open.delete(stream);
      stream.end();
    }
  }

  for (const version of ["v1", "v1alpha"]) {
    const path = `/grpc.reflection.${version}.ServerReflection/ServerReflectionInfo`;
    server.addService(
      { info: { ...ServerReflectionService.serverReflectionInfo, path } },
      { info: (stream: Stream) => void converse(stream) },
    );
  }
}

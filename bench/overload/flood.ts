// A process of its own, so that its work delays none of the renewals that are timed. It speaks bare
// HTTP/2, since a gRPC client would cost more than the server does, and it ignores every pushback.
import { type ClientHttp2Session, connect, type IncomingHttpHeaders } from "node:http2";
import { AcquireLeaseRequest, ListResourcesRequest } from "@paddock/api/leasing";
import { BinaryWriter } from "@bufbuild/protobuf/wire";
import { TYPE } from "../leasing/clients.ts";

export interface Order {
  readonly port: number;
  readonly kind: keyof typeof REQUESTS;
  /** How many calls to keep in flight. */
  readonly callers: number;
}

export interface Tally {
  answered: number;
  shed: number;
  /** Ended in any other way. */
  failed: number;
}

const CONNECTIONS = 16;
const RESOURCE_EXHAUSTED = "8";
const UNKNOWN_FIELD = 1000;

const list = ListResourcesRequest.fromPartial({ pageSize: 10 });
const wait = AcquireLeaseRequest.fromPartial({ owner: "flood", clauses: [{ type: TYPE }] });
const mebibyte = new BinaryWriter().tag(UNKNOWN_FIELD, 2).bytes(new Uint8Array(2 ** 20));

const REQUESTS = {
  calls: { method: "ListResources", message: ListResourcesRequest.encode(list).finish() },
  streams: { method: "AcquireLease", message: AcquireLeaseRequest.encode(wait).finish() },
  bytes: { method: "ListResources", message: ListResourcesRequest.encode(list, mebibyte).finish() },
};

const tally: Tally = { answered: 0, shed: 0, failed: 0 };

function flood({ port, kind, callers }: Order): void {
  const { method, message } = REQUESTS[kind];
  const frame = Buffer.concat([Buffer.alloc(5), message]);
  frame.writeUInt32BE(message.length, 1);
  const headers = {
    ":method": "POST",
    ":path": `/paddock.leasing.v1.LeasingService/${method}`,
    "content-type": "application/grpc",
    te: "trailers",
  };
  const call = (session: ClientHttp2Session): void => {
    let status: unknown;
    const note = (fields: IncomingHttpHeaders): void => void (status ??= fields["grpc-status"]);
    const stream = session.request(headers).on("response", note).on("trailers", note);
    // It counts as failed when it closes.
    stream.on("error", () => {});
    stream.on("close", () => {
      tally[status === "0" ? "answered" : status === RESOURCE_EXHAUSTED ? "shed" : "failed"] += 1;
      if (!session.destroyed && !session.closed) call(session);
    });
    stream.resume().end(frame);
  };
  const limits = { maxSessionMemory: 4096, peerMaxConcurrentStreams: callers };
  const open = (index: number): void => {
    const session = connect(`http://127.0.0.1:${port}`, limits);
    session.on("error", (error: Error) => console.error(`a connection broke: ${error.message}`));
    // Or the flood would narrow whenever the server hung up.
    session.once("connect", () => session.once("close", () => open(index)));
    for (let caller = index; caller < callers; caller += CONNECTIONS) call(session);
  };
  for (let index = 0; index < CONNECTIONS; index++) open(index);
}

process.on("message", (message: Order | "report") => {
  if (message === "report") process.send?.(tally);
  else flood(message);
});
process.on("disconnect", () => process.exit());

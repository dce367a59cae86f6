export { SERVICE_NAMES, type ServiceName } from "../../src/protocol.ts";
export { type Query, staleQueries, useFollowed } from "./followed.ts";
export { type LiveEvent, liveStatus } from "./live.ts";
export { type Mirror, smallPageFirst, useMirror } from "./mirror.ts";
export { refreshQueries, useQuery } from "./query.ts";
export { api, type RpcName } from "./rpc.ts";
export { useMay } from "./session.ts";
export { fetchTrace, hasSpans, type Span, traceLink } from "./traces.ts";
export { asCallError, CallError } from "./transport.ts";

export * from "./generated/paddock/graph/v1/event.ts";
export * from "./generated/paddock/graph/v1/graph_service.ts";
export * from "./generated/paddock/graph/v1/object.ts";
export * from "./generated/paddock/graph/v1/run.ts";

export * from "./generated/paddock/maintenance/v1/event.ts";
export * from "./generated/paddock/maintenance/v1/maintenance_service.ts";
export * from "./generated/paddock/maintenance/v1/node.ts";
export * from "./generated/paddock/maintenance/v1/request.ts";

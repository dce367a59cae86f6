export * from "./generated/paddock/capacity/v1/capacity_service.ts";
export * from "./generated/paddock/capacity/v1/claim.ts";
export * from "./generated/paddock/capacity/v1/event.ts";
export * from "./generated/paddock/capacity/v1/node.ts";
export * from "./generated/paddock/capacity/v1/placement.ts";
export * from "./generated/paddock/capacity/v1/pool.ts";
export * from "./generated/paddock/capacity/v1/reservation.ts";

import type { QuotaServiceDefinition } from "@paddock/api/quota";
import type { Methods } from "../rpc/methods.ts";

/** Every RPC of the quota service. */
export type QuotaClient = Methods<QuotaServiceDefinition>;

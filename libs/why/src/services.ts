import type { Paddock } from "@paddock/client";

/** The calls that an explanation makes. They reject with an error whose `code` names the status. */
export interface Services {
  readonly leasing: Pick<Paddock["leasing"], "getLease" | "getResource" | "listClaims">;
  readonly maintenance: Pick<
    Paddock["maintenance"],
    "explainNode" | "getRequest" | "listBudgets" | "listHolds" | "listNodes"
  >;
  readonly capacity: Pick<Paddock["capacity"], "getNode" | "getSizing">;
  readonly graph: Pick<Paddock["graph"], "getRun" | "listVertices">;
  readonly quota: Pick<Paddock["quota"], "listClaims" | "listNamespaces">;
}

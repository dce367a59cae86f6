import type { CapacityServiceDefinition } from "@paddock/api/capacity";
import type { GraphServiceDefinition } from "@paddock/api/graph";
import type { LeasingServiceDefinition } from "@paddock/api/leasing";
import type { MaintenanceServiceDefinition } from "@paddock/api/maintenance";
import type { QuotaServiceDefinition } from "@paddock/api/quota";
import { codeOf } from "@paddock/runtime/errors";

const PAGE_SIZE = 1000;

interface Method {
  readonly requestType: { create(): object };
  readonly responseType: { create(): object };
}

type Calls<Methods extends Record<Name, Method>, Name extends string> = {
  readonly [Key in Name]: (
    request: Partial<ReturnType<Methods[Key]["requestType"]["create"]>>,
  ) => Promise<ReturnType<Methods[Key]["responseType"]["create"]>>;
};

/** The calls that an explanation makes. They reject with an error whose `code` names the status. */
export interface Services {
  readonly leasing: Calls<
    LeasingServiceDefinition["methods"],
    "getLease" | "getResource" | "listClaims"
  >;
  readonly maintenance: Calls<
    MaintenanceServiceDefinition["methods"],
    "explainNode" | "getRequest" | "listBudgets" | "listHolds" | "listNodes"
  >;
  readonly capacity: Calls<CapacityServiceDefinition["methods"], "getNode" | "getSizing">;
  readonly graph: Calls<GraphServiceDefinition["methods"], "getRun" | "listVertices">;
  readonly quota: Calls<QuotaServiceDefinition["methods"], "listClaims" | "listNamespaces">;
}

/** The items of every page of a list. */
export async function listAll<Page extends { nextPageToken: string }, Item>(
  list: (paging: { pageSize: number; pageToken: string }) => Promise<Page>,
  itemsOf: (page: Page) => readonly Item[],
): Promise<Item[]> {
  const items: Item[] = [];
  let pageToken = "";
  do {
    const page = await list({ pageSize: PAGE_SIZE, pageToken });
    items.push(...itemsOf(page));
    pageToken = page.nextPageToken;
  } while (pageToken !== "");
  return items;
}

/** A word that is not even formed like a name, or like an id, names nothing either. */
export async function unlessMissing<Reply>(call: Promise<Reply>): Promise<Reply | undefined> {
  try {
    return await call;
  } catch (error) {
    const code = codeOf(error);
    if (code === "NOT_FOUND" || code === "INVALID_ARGUMENT") return undefined;
    throw error;
  }
}

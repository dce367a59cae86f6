import { sizeProblem } from "@paddock/runtime/limits";
import { LIMITS } from "./limits.ts";
import { badField, isRefused, type Refused } from "./refusals.ts";
import type { Resource, UserData } from "./resource.ts";
import { changeResource } from "./stocking.ts";
import type { Transaction } from "./transaction.ts";

/** An empty value deletes its key. */
export function mergeUserData(
  old: UserData,
  patch: UserData,
  field = "user_data",
): UserData | Refused {
  const entries = Object.entries({ ...old, ...patch }).filter(([, value]) => value !== "");
  const size = entries.reduce((sum, [key, value]) => sum + Buffer.byteLength(key + value), 0);
  const problem =
    sizeProblem(size, LIMITS.userDataBytes, "bytes in all") ??
    sizeProblem(entries.length, LIMITS.userDataKeys, "keys in all");
  return problem ? badField(field, problem) : Object.fromEntries(entries);
}

export function patchUserData(tx: Transaction, of: Resource, patch: UserData): Refused | undefined {
  const current = (key: string): unknown =>
    Object.hasOwn(of.userData, key) ? of.userData[key] : "";
  if (Object.entries(patch).every(([key, value]) => current(key) === value)) return undefined;
  const userData = mergeUserData(of.userData, patch);
  if (isRefused(userData)) return userData;
  changeResource(tx, of, { userData });
  return undefined;
}

// From the API's messages, already validated, to the domain.
import { type Duration, durationToMs } from "@paddock/api/common";
import type * as api from "@paddock/api/leasing";
import { formatSelector, parseSelector, SelectorError } from "@paddock/resources";
import type { LifeCycle } from "../domain/config.ts";
import type { ImportedResource } from "../domain/importing.ts";
import type { Clause } from "../domain/lease.ts";
import { STATE } from "../domain/states.ts";

/** Proto3 has only the empty string for a text that was not given. */
export function given(text: string): string | undefined {
  return text === "" ? undefined : text;
}

export function millisOf(duration: Duration | undefined): number | undefined {
  return duration && durationToMs(duration);
}

/** Undefined for one that selects everything. */
export function canonicalSelector(text: string): string | undefined {
  if (text === "") return undefined;
  const selector = parseSelector(text);
  if (selector instanceof SelectorError) throw new Error("a selector escaped validation");
  return given(formatSelector(selector));
}

export function clauseOf({ type, selector, name, count }: api.Clause): Clause {
  return {
    type: given(type),
    selector: canonicalSelector(selector),
    name: given(name),
    count: count || 1,
  };
}

export function lifeCycleOf(message: api.DynamicType): LifeCycle {
  const { minCount, maxCount, needs, configType, configContent, labels } = message;
  return {
    initialState: given(message.initialState) ?? STATE.free,
    minCount,
    maxCount,
    lifespanMs: millisOf(message.lifespan),
    needs,
    configType,
    configContent,
    labels,
  };
}

export function importedResourceOf(message: api.Resource): ImportedResource {
  const { name, type, owner, userData } = message;
  return {
    name,
    type,
    state: given(message.state) ?? STATE.free,
    owner,
    userData,
    updatedAtMs: message.updateTime?.getTime(),
    expiresAtMs: message.expireTime?.getTime(),
  };
}

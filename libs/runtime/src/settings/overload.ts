import { setting, type Settings } from "./setting.ts";

/** How much a process takes on before it sheds calls. */
export interface OverloadSettings {
  readonly maxCalls: number;
  readonly maxStreams: number;
  readonly maxRequestMib: number;
}

export const overloadSettings: Settings<OverloadSettings> = {
  maxCalls: setting.integer("shed calls beyond this many in flight", { default: 10_000, min: 1 }),
  maxStreams: setting.integer("shed streams, such as waiters and watches, beyond this many", {
    default: 50_000,
    min: 1,
  }),
  maxRequestMib: setting.integer("shed calls once those in flight hold this many MiB of requests", {
    default: 256,
    min: 1,
  }),
};

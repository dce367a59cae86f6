import type { TimeZone } from "../domain/calendar.ts";
import type { Setting } from "./setting.ts";

export interface Instance {
  readonly name: string;
  /** `paddock.timeZone`, or UTC. */
  readonly zone: TimeZone;
}

/** Reads the `config` of one type of plugin. It returns undefined only after reporting an error. */
export type PluginReader<Plugin> = (config: Setting, instance: Instance) => Plugin | undefined;

export type PluginReaders<Plugin> = Readonly<Record<string, PluginReader<Plugin>>>;

import type { FieldValue } from "../domain/checks/objects.ts";
import type { Setting } from "./setting.ts";
import { readTexts, unknownName } from "./values.ts";

type Read = (setting: Setting) => FieldValue;

const fields = (read: Read, names: string) => names.split(" ").map((name) => [name, read] as const);
const text: Read = (setting) => setting.text();
const flag: Read = (setting) => setting.required().boolean();
const count: Read = (setting) => setting.required().integer(0) ?? 0;

/** The fields of a kvm.cloud.sap/v1 Hypervisor that hold a plain value or a list of names. */
const FIELDS = {
  status: new Map([
    ...fields(text, "libVirtVersion hypervisorVersion hypervisorId serviceId internalIp specHash"),
    ...fields(flag, "evicted"),
    ...fields(count, "numInstances"),
    ...fields(readTexts, "traits"),
  ]),
  spec: new Map([
    ...fields(text, "version maintenance maintenanceReason"),
    ...fields(flag, "reboot evacuateOnReboot lifecycleEnabled skipTests highAvailability"),
    ...fields(flag, "createCertManagerCertificate installCertificate"),
    ...fields(readTexts, "customTraits aggregates allowedProjects"),
  ]),
};

export function readHypervisorFields(
  config: Setting,
  part: keyof typeof FIELDS,
): Map<string, FieldValue> {
  const values = new Map<string, FieldValue>();
  for (const [name, setting] of config.required().entries()) {
    const read = FIELDS[part].get(name);
    if (read) values.set(name, read(setting));
    else
      setting.error(
        unknownName(config, name, `a plain field of a Hypervisor's ${part}`, FIELDS[part].keys()),
      );
  }
  return values;
}

import { dnsLabelProblem, labelKeyProblem } from "@paddock/resources";
import { UsageError } from "@paddock/runtime/errors";
import { type Setting, setting, type Settings } from "@paddock/runtime/settings";

export interface HierarchySettings {
  readonly quotaBesideHnc: boolean;
  readonly quotaParentLabel?: string;
  readonly quotaPodSingletons: "true" | "false";
  readonly quotaNamespace: string;
  readonly quotaExcludedNamespaces: readonly string[];
  readonly quotaManagedLabels?: string;
  readonly quotaManagedAnnotations?: string;
  readonly quotaInstallCrds: boolean;
  readonly quotaRegisterWebhooks: boolean;
  readonly quotaWebhookUrl?: string;
  readonly quotaWebhookService?: string;
  readonly quotaTlsDir?: string;
}

export const hierarchySettings: Settings<HierarchySettings> = {
  quotaBesideHnc: setting.flag("leave the hierarchy to a running HNC, and only enforce quota"),
  quotaParentLabel: checked(
    setting.text("a namespace label that names the parent", { placeholder: "KEY" }),
    labelKeyProblem,
  ),
  quotaPodSingletons: setting.choice("whether singletons also hold pod resources", {
    choices: ["true", "false"],
    default: "true",
  }),
  quotaNamespace: checked(
    setting.text("the service's own namespace, which is never limited", {
      default: "paddock-system",
      placeholder: "NAME",
    }),
    dnsLabelProblem,
  ),
  quotaExcludedNamespaces: checked(
    setting.list("more namespaces to keep out of every tree", "NAME,..."),
    (names) => names.map(dnsLabelProblem).find(Boolean),
  ),
  quotaManagedLabels: checked(
    setting.text("the label keys that a hierarchy may pass down", { placeholder: "REGEX" }),
    patternProblem,
  ),
  quotaManagedAnnotations: checked(
    setting.text("the annotation keys that a hierarchy may pass down", { placeholder: "REGEX" }),
    patternProblem,
  ),
  quotaInstallCrds: setting.flag("install the CRDs and their roles at start"),
  quotaRegisterWebhooks: setting.flag("register the webhooks at start"),
  quotaWebhookUrl: checked(
    setting.text("where the API server reaches the webhooks; by default, their loopback port", {
      placeholder: "URL",
    }),
    urlProblem,
  ),
  quotaWebhookService: checked(
    setting.text("reach the webhooks on port 443 of this Service in --quota-namespace", {
      placeholder: "NAME",
    }),
    dnsLabelProblem,
  ),
  quotaTlsDir: setting.path("serve tls.crt and tls.key from here, in place of a self-made pair", {
    placeholder: "DIR",
  }),
};

function checked<T extends string | readonly string[] | undefined>(
  base: Setting<T>,
  problemOf: (value: NonNullable<T>) => string | undefined,
): Setting<T> {
  return {
    ...base,
    parse(text) {
      const value = base.parse(text);
      const problem = value === undefined ? undefined : problemOf(value);
      if (problem) throw new UsageError(problem);
      return value;
    },
  };
}

function patternProblem(pattern: string): string | undefined {
  try {
    RegExp(pattern);
    return undefined;
  } catch {
    return "must be a regular expression";
  }
}

function urlProblem(text: string): string | undefined {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== "https:") return "must start with https://";
  return url.username || url.search || url.hash
    ? "must have no user, query or fragment"
    : undefined;
}

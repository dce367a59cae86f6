import { resolve } from "node:path";
import { placeholderProblems, readBundleSync } from "@paddock/bundles";
import type { Field } from "@paddock/documents";
import { dnsLabelProblem, subdomainProblem } from "@paddock/resources";
import type { BundleAction } from "../domain/config.ts";
import { required } from "./values.ts";

type Keys = (key: "manifests" | "service-account" | "namespace") => Field;

/** The files are read now, so that a bad one is refused with the config. */
export function readBundleAction(key: Keys, folder: string): BundleAction | undefined {
  const serviceAccount = readServiceAccount(required(key("service-account")));
  const namespace = key("namespace").text() ?? serviceAccount?.namespace;
  const badNamespace = namespace !== undefined && dnsLabelProblem(namespace);
  if (badNamespace) key("namespace").error(badNamespace);

  const field = key("manifests");
  const path = field.written();
  if (path === undefined) return undefined;
  const { manifests, errors, warnings } = readBundleSync(resolve(folder, path));
  for (const problem of [...errors, ...placeholderProblems(manifests)]) field.error(problem);
  if (manifests.length === 0 && errors.length === 0) field.error("holds no manifests");
  else for (const warning of warnings) field.warn(warning);
  return serviceAccount && namespace
    ? { kind: "bundle", manifests, serviceAccount, namespace }
    : undefined;
}

function readServiceAccount(field: Field): BundleAction["serviceAccount"] | undefined {
  const text = field.text();
  if (text === undefined) return undefined;
  const [namespace = "", name = "", extra] = text.split("/");
  const isValid = extra === undefined && !dnsLabelProblem(namespace) && !subdomainProblem(name);
  return isValid
    ? { namespace, name }
    : field.error("must be NAMESPACE/NAME, as in ci/lease-steps");
}

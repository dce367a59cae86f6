// What the references, the protos' options and the source already list.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { getOption } from "@bufbuild/protobuf";
import { ROLES } from "@paddock/access/roles";
import { load } from "js-yaml";
import { ROOT } from "../../../scripts/build/root.ts";
import { registry, services } from "../../../scripts/reference/protos.ts";
import { addSchema } from "./schemas.ts";
import type { Surface } from "./surface.ts";

const read = (path: string): string => readFileSync(join(ROOT, path), "utf8");
const filesIn = (dir: string, pattern: RegExp): string[] =>
  readdirSync(join(ROOT, dir), { recursive: true, encoding: "utf8" })
    .map((name) => `${dir}/${name}`)
    .filter((path) => pattern.test(path));

export function addEvents(surface: Surface): void {
  const { channels, components } = JSON.parse(read("docs/reference/asyncapi.json"));
  for (const { address, description, messages } of Object.values(channels)) {
    const body = messages.event.$ref.split("/").at(-1);
    const [stream] = /PADDOCK_\w+/.exec(description)!;
    surface.add(`event ${address}`, `carries ${body}`, `goes to ${stream}`);
  }
  const { properties, required } = components.schemas.headers;
  for (const name of Object.keys(properties)) {
    surface.add(`event header ${name}`, ...(required.includes(name) ? ["is always set"] : []));
  }
}

export function addReasons(surface: Surface): void {
  for (const [, reason, statuses] of read("docs/reference/errors.md").matchAll(
    /^\| `([A-Z_]+)` \| ([^|]*)\|/gm,
  )) {
    const codes = statuses!.match(/(?<=`)[A-Z_]+(?=`)/g) ?? [];
    surface.add(`reason ${reason}`, ...codes.map((code) => `comes with ${code}`));
  }
}

/** A user's own RBAC rules name these. */
export function addPermissions(surface: Surface): void {
  const option = registry.getExtension("paddock.common.v1.permission")!;
  for (const method of services.flatMap(({ methods }) => methods)) {
    const { resource, verb } = getOption(method, option);
    surface.add(`rpc ${method.parent.typeName}.${method.name}`, `needs ${verb} on ${resource}`);
  }
  for (const [name, { rules }] of Object.entries(ROLES)) {
    const grants = rules.flatMap(({ apiGroups, resources, verbs }) =>
      verbs.map((verb) => `grants ${verb} on ${resources.join()}.${apiGroups.join()}`),
    );
    surface.add(`role ${name}`, ...grants);
  }
}

export function addFileFormats(surface: Surface): void {
  for (const path of filesIn("docs/reference", /-config\.schema\.json$/)) {
    addSchema(surface, `config ${/(\w+)-config/.exec(path)![1]}`, JSON.parse(read(path)));
  }
  addSchema(surface, "chart", JSON.parse(read("deploy/helm/paddock/values.schema.json")));
  for (const path of filesIn("deploy/crds", /\.yaml$/)) {
    const documents = read(path)
      .split(/^---$/m)
      .map((text) => load(text));
    for (const { metadata, spec } of documents.filter((one) => one?.spec?.versions)) {
      for (const { name, schema } of spec.versions) {
        addSchema(surface, `crd ${metadata.name}/${name}`, schema.openAPIV3Schema);
      }
    }
  }
}

/** Labels, annotations and taints, and the variables that are read or given to a child program. */
export function addNames(surface: Surface): void {
  const workspaces = ["libs", "services"].flatMap((group) => filesIn(group, /\/src\/.*\.ts$/));
  const shipped = [...workspaces, ...filesIn("cli/src", /\.ts$/)].filter(
    (path) => !/\.test\.ts$|\/(test(ing)?|node_modules|generated|demo)[/.]/.test(path),
  );
  for (const source of shipped.map(read)) {
    for (const [key] of source.matchAll(/(?<=")paddock\.dev\/[\w-]+(?=")/g)) {
      surface.add(`key ${key}`);
    }
    for (const [name] of source.matchAll(/(?<="|env\.|^ +)PADDOCK_[A-Z_]*[A-Z]\b/gm)) {
      surface.add(`variable ${name}`);
    }
  }
}

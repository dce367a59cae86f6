import type { Schema } from "../json-schema.ts";
import { document, DURATION, either, list, map, object, text } from "./shapes.ts";

const flag = (description: string): Schema => ({ description, type: "boolean" });
const count = (description: string, minimum = 0): Schema => ({
  description,
  type: "integer",
  minimum,
});
const duration = (description: string): Schema => ({
  description: `${description} A duration such as 90s or 1h30m.`,
  type: "string",
  pattern: `^${DURATION}$`,
});

const step = (description: string): Schema =>
  either(
    object(`${description} It has one of command, url and manifests; false turns it off.`, {
      command: list("The program and its arguments. No shell is used.", text("One argument.")),
      "janitor-args": flag("With command: passes --<type's last part>=<name> first."),
      url: text("An http:// or https:// hook."),
      "token-file": text("With url: a file whose content is sent as a bearer token."),
      manifests: text("A file or folder of manifests."),
      "service-account": text("With manifests: the NAMESPACE/NAME that applies them."),
      namespace: text("With manifests: for objects that name none. Default: the account's."),
      concurrency: count("Runs at once. Default: 20.", 1),
      timeout: duration("The longest that a run may take. Default: 1h."),
      backoff: duration("The pause after the first failure, which then doubles. Default: 30s."),
      attempts: count("Failures in a row before quarantine. Default: 5.", 1),
    }),
    { const: false },
  );

const paddock = (description: string): Schema =>
  object(description, {
    ttl: duration("A lease's TTL when its holder names none. It also reaps silent Boskos holders."),
    "max-ttl": duration("The longest TTL that a holder may have."),
    "max-hold": duration("The longest that a lease may last, renewals included."),
    "return-state": text("The state that a resource returns to when its holder names none."),
    ready: count("Dynamic: how many to keep beyond those that are held or waited for."),
    retire: flag("Dynamic: false leaves toBeDeleted resources to an outside cleaner."),
    labels: map("On an entry only: labels for selectors.", text("The label's value.")),
    pool: text("On an entry only: the capacity pool whose nodes are its resources."),
    exclusive: flag("With pool: grants only an empty node, and taints it. Default: true."),
    "require-namespace": flag("Refuses a request with no namespace to charge."),
    namespaces: map(
      "The namespace to charge for each Boskos owner, or prefix that ends in *.",
      text("A namespace."),
    ),
    clean: step("Cleans a dirty resource."),
    setup: step("Builds a dynamic resource, or runs once for each node of a pool."),
    teardown: step("Takes a dynamic resource down."),
  });

const entry = object(
  "Static with names, a pool's nodes with paddock.pool, and otherwise dynamic.",
  {
    type: text("What clients ask for."),
    state: text("The state of a new resource. Default: free."),
    names: either(list("The static resources.", text("A DNS-1123 subdomain.")), { type: "null" }),
    "min-count": count("Dynamic: the fewest resources, held ones included."),
    "max-count": count("Dynamic: the most resources."),
    lifespan: either(duration("Dynamic: how long a released resource may sit idle."), {
      type: "integer",
    }),
    needs: map("Dynamic: how many of each other type go into one of these.", count("How many.")),
    config: object("Dynamic: passed to the set-up step.", {
      type: text("What kind of content it is."),
      content: text("Any text."),
    }),
    paddock: paddock("Paddock's own settings for this type, which win over the file's."),
  },
  "type",
);

export const leasingSchema = document(
  "Paddock's leasing config",
  object(
    "A Boskos config, with Paddock's own settings under `paddock` keys.",
    {
      resources: list("The fleet.", entry),
      paddock: paddock("Paddock's own settings for every type."),
    },
    "resources",
  ),
);

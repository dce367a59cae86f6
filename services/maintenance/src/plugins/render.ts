import type { KubeClient } from "@paddock/kube";
import { TemplateError } from "../domain/template/error.ts";
import type { Subject, Template } from "../domain/template/types.ts";

export type Render = (template: Template) => Promise<string>;

/** Renders for one node, which is fetched once if a template reads what the informer trims away. */
export function renderer(kube: KubeClient, subject: Subject, signal: AbortSignal): Render {
  let wholeNode: Promise<object> | undefined;
  const fetchNode = () =>
    kube.get({ apiVersion: "v1", kind: "Node", name: subject.node.name }, { signal });
  return async (template) => {
    const node = template.readsWholeNode ? await (wholeNode ??= fetchNode()) : undefined;
    try {
      return template.render(subject, node);
    } catch (error) {
      if (!(error instanceof TemplateError)) throw error;
      throw new Error(`line ${error.line} of a template: ${error.message}`, { cause: error });
    }
  };
}

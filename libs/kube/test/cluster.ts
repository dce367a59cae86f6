import { testCluster, type TestCluster } from "@paddock/testing";
import { beforeAll } from "vitest";
import { type KubeClient, type KubeObject, refOf } from "../src/index.ts";
import { CONFIG_MAP, open, writeKubeconfig } from "./harness.ts";

export const base64 = (text: string): string => Buffer.from(text).toString("base64");

/** One API server for the calling test file. */
export function sharedCluster() {
  let cluster: TestCluster;
  let admin: KubeClient;
  let namespaces = 0;
  beforeAll(async () => {
    cluster = await testCluster();
    admin = await open({ kubeconfig: cluster.kubeconfigPath });
  });

  const apply = async (object: KubeObject): Promise<KubeObject> =>
    (await admin.apply(refOf(object), object)).object;
  return {
    get cluster() {
      return cluster;
    },
    get admin() {
      return admin;
    },
    get port() {
      return Number(new URL(cluster.url).port);
    },
    apply,
    async namespace(): Promise<string> {
      const name = `test-${++namespaces}`;
      await apply({ apiVersion: "v1", kind: "Namespace", metadata: { name } });
      return name;
    },
    /** The admin's kubeconfig, with other cluster settings or another user. */
    kubeconfig(settings: object, user: object = { token: cluster.token }, dir?: string): string {
      const usual = { server: cluster.url, "certificate-authority-data": base64(cluster.ca) };
      return writeKubeconfig({ ...usual, ...settings }, user, dir);
    },
  };
}

export function configMap(
  namespace: string,
  name: string,
  value = "1",
  labels?: Record<string, string>,
): KubeObject {
  return { ...CONFIG_MAP, metadata: { namespace, name, labels }, data: { value } };
}

export async function whoAmI(client: KubeClient) {
  const type = { apiVersion: "authentication.k8s.io/v1", kind: "SelfSubjectReview" };
  const review = await client.create<{ status: { userInfo: { username: string } } }>(type, type);
  return review.status.userInfo;
}

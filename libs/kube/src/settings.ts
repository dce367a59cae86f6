import { type Environment, setting, type Settings } from "@paddock/runtime/settings";

export interface KubeSettings {
  readonly kubeconfig?: string;
}

export const kubeSettings: Settings<KubeSettings> = {
  kubeconfig: setting.text("the cluster to work on; in a pod, its own cluster by default", {
    placeholder: "FILE",
  }),
};

export function isInCluster(env: Environment): boolean {
  return Boolean(env.KUBERNETES_SERVICE_HOST && env.KUBERNETES_SERVICE_PORT);
}

/**
 * The environment from which `paddock serve` reads its settings: outside a pod, KUBECONFIG stands
 * in for a missing `--kubeconfig`. Nothing else honours it, so the sandbox never finds a real
 * cluster by accident.
 */
export function honourKubeconfigVariable(env: Environment): Environment {
  if (env.PADDOCK_KUBECONFIG || isInCluster(env)) return env;
  return { ...env, PADDOCK_KUBECONFIG: env.KUBECONFIG };
}

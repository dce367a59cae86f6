export type ManagerName = "conda" | "apt" | "brew";

export interface ProgramEntry {
  /** All of them must be in one directory. */
  readonly executables: readonly string[];
  /** Where distributions put it off `PATH`, below the root. A `*` stands for a version. */
  readonly systemDirs: readonly string[];
  /** The package that holds it under each manager, in the order in which to try them. */
  readonly packages: readonly [Package, ...Package[]];
}

export type Package = readonly [manager: ManagerName, name: string];

export const CATALOGUE = {
  "nats-server": {
    executables: ["nats-server"],
    systemDirs: ["usr/sbin"],
    packages: [
      ["apt", "nats-server"],
      ["brew", "nats-server"],
      // Last, since not every mirror of conda-forge carries it.
      ["conda", "nats-server"],
    ],
  },
  postgresql: {
    executables: ["postgres", "initdb"],
    systemDirs: ["usr/lib/postgresql/*/bin"],
    packages: [
      ["conda", "postgresql"],
      ["apt", "postgresql"],
      ["brew", "postgresql@17"],
    ],
  },
  etcd: { executables: ["etcd"], systemDirs: [], packages: [["conda", "etcd"]] },
  // Held to one minor version, since each removes a few flags.
  "kubernetes-server": {
    executables: ["kube-apiserver", "kube-controller-manager", "kube-scheduler"],
    systemDirs: [],
    packages: [["conda", "kubernetes-server=1.34"]],
  },
  kubectl: {
    executables: ["kubectl"],
    systemDirs: [],
    packages: [["conda", "kubernetes-client=1.34"]],
  },
  grpcurl: {
    executables: ["grpcurl"],
    systemDirs: [],
    packages: [
      ["conda", "grpcurl"],
      ["brew", "grpcurl"],
    ],
  },
  helm: {
    executables: ["helm"],
    systemDirs: [],
    packages: [
      ["conda", "kubernetes-helm"],
      ["brew", "helm"],
    ],
  },
  tilt: {
    executables: ["tilt"],
    systemDirs: [],
    packages: [
      ["conda", "tilt"],
      ["brew", "tilt"],
    ],
  },
  promtool: {
    executables: ["promtool"],
    systemDirs: ["usr/bin"],
    packages: [
      ["apt", "prometheus"],
      ["brew", "prometheus"],
    ],
  },
  // The browser itself: Debian's launcher in usr/bin works only where the package is installed.
  chromium: {
    executables: ["chromium"],
    systemDirs: ["usr/lib/chromium"],
    packages: [["apt", "chromium"]],
  },
} as const satisfies Record<string, ProgramEntry>;

export type ProgramName = keyof typeof CATALOGUE;

/** What a cluster and its users need. One manager has them all, so one command installs them. */
export const CLUSTER_PROGRAMS = ["etcd", "kubernetes-server", "kubectl"] as const;

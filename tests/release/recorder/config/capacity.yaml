machineTypes:
  - { name: gpu-8, resources: { cpu: 8, memory: 32Gi }, labels: { family: gpu } }

pools:
  - name: gpu
    selector: karpenter.sh/nodepool=gpu
    shape:
      resources: { cpu: 8, memory: 32Gi }
      labels: { karpenter.sh/nodepool: gpu }
      taints: [{ key: gpu, value: present, effect: PreferNoSchedule }]
    machineTypes: [gpu-8]
    rules: { minSize: 1, maxSize: 4, minIdle: 0, maxIdle: 4, minScaleUpStep: 1, autoScaling: false }
    headroom: { chunk: { cpu: 1 }, chunks: 1, percent: 5 }
    target: { apiVersion: apps/v1, kind: Deployment, namespace: default, name: gpu }
    bootstrapTimeout: 10m
    coolDown: 1h
    includeKubeletBackend: true

reservations:
  - { pool: gpu, name: training, resources: { cpu: 2 }, count: 1 }

apiVersion: v2
name: paddock
description: Leasing, node maintenance, pool capacity, ordered applies and quota for a shared Kubernetes fleet
type: application
version: 0.1.0
appVersion: 0.1.0
# For the webhooks' match conditions, and a preStop hook that sleeps.
kubeVersion: ">=1.30.0-0"
keywords: [boskos, leasing, maintenance, capacity, quota]
annotations:
  artifacthub.io/license: Apache-2.0

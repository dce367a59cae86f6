intervals: { requeue: 1h }

paddock:
  budgets:
    - { name: per-zone, groupBy: topology.kubernetes.io/zone, maxUnavailable: 9 }

instances:
  check:
    - { type: hasLabel, name: needed, config: { key: reboot, value: needed } }
  trigger:
    - { type: eviction, name: drain, config: { action: drain } }
    - { type: eviction, name: uncordon, config: { action: uncordon } }

profiles:
  - name: reboot
    operational:
      transitions: [{ check: needed, next: maintenance-required }]
    maintenance-required:
      transitions: [{ check: needed, next: in-maintenance }]
    in-maintenance:
      enter: drain
      transitions: [{ check: "! needed", trigger: uncordon, next: operational }]

paddock:
  ttl: 2h
  max-ttl: 24h

resources:
  - type: board
    names: [board-1, board-2, board-3, board-4, board-5]
    paddock:
      labels: { arch: arm64 }
      max-hold: 48h
      namespaces: { "ci-*": team-a }
  - type: rig
    names: [rig-1]
  - type: project
    names: [project-1, project-2, project-3]
  - type: gpu-node
    paddock: { pool: gpu }

  # One is quarantined, and one waits to be tried again.
  - type: broken
    state: dirty
    names: [broken-1]
    paddock:
      clean: { command: ["false"], attempts: 1 }
  - type: flaky
    state: dirty
    names: [flaky-1]
    paddock:
      clean: { command: ["false"], backoff: 1h }

  - type: part
    names: [part-1]
  - type: cluster
    state: dirty
    min-count: 1
    max-count: 1
    lifespan: 4h
    needs: { part: 1 }
    config: { type: kind, content: "nodes: 3" }
    paddock:
      clean: false
      setup: { manifests: note.yaml, service-account: default/lease-steps }

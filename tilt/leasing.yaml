# The fleet that `tilt up` serves. Leasing reloads it with no restart.
paddock:
  clean:
    command: [sleep, "2"]

resources:
  - type: board
    names: [board-1, board-2]
  - type: cluster
    min-count: 1
    max-count: 3

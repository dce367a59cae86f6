apiVersion: batch/v1
kind: Job
metadata:
  name: flash-${paddock.name}
spec:
  # A flash that failed is for a person to look at.
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      # This skips the scheduler, so the node's cordon is no obstacle.
      nodeName: ${paddock.name}
      tolerations:
        - operator: Exists
      containers:
        - name: flash
          image: busybox:1.37
          command: [sh, -c, 'echo "flashing ${NODE} for request ${REQUEST}"']
          env:
            - { name: NODE, value: "${paddock.name}" }
            - { name: REQUEST, value: "${paddock.id}" }

apiVersion: batch/v1
kind: Job
metadata:
  name: check-${paddock.name}
spec:
  backoffLimit: 1
  template:
    spec:
      restartPolicy: Never
      nodeName: ${paddock.name}
      tolerations:
        - operator: Exists
      containers:
        - name: check
          image: busybox:1.37
          command: [sh, -c, "cat /sys/class/dmi/id/bios_version"]

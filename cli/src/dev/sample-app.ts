import { sampleFile } from "./sample.ts";

const SHOP = `# A sample for \`paddock graph\`. Edit it, then try \`paddock graph diff\`.
# The order here does not matter: it is worked out from what each object needs.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
  annotations:
    config.kubernetes.io/depends-on: batch/namespaces/shop/Job/migrate
spec:
  replicas: 3
  selector:
    matchLabels: { app: web }
  template:
    metadata:
      labels: { app: web }
    spec:
      containers:
        - name: web
          image: registry.example/shop:1
          envFrom:
            - configMapRef: { name: settings }
          resources:
            requests: { cpu: 500m, memory: 256Mi }
---
apiVersion: v1
kind: Service
metadata:
  name: web
  namespace: shop
spec:
  selector: { app: web }
  ports:
    - port: 80
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  namespace: shop
spec:
  template:
    metadata:
      # The sandbox runs no images. This is how long the pod will seem to work.
      annotations: { paddock.dev/run-time: 2s }
    spec:
      restartPolicy: Never
      containers:
        - name: migrate
          image: registry.example/shop-migrate:1
          envFrom:
            - configMapRef: { name: settings }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  namespace: shop
data:
  CURRENCY: EUR
---
apiVersion: v1
kind: Namespace
metadata:
  name: shop
`;

/** The path of a small set of manifests. */
export function sampleApp(dataDir: string): string {
  return sampleFile(dataDir, "shop.yaml", SHOP);
}

apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: websites.examples.paddock.dev
spec:
  group: examples.paddock.dev
  names: { kind: Website, plural: websites }
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      additionalPrinterColumns:
        - { name: Serving, type: string, jsonPath: .status.serving }
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [html]
              properties:
                html: { type: string }
                replicas: { type: integer, minimum: 0, default: 1 }
                paused: { type: boolean }
            status:
              type: object
              properties:
                observedGeneration: { type: integer }
                serving: { type: string, description: The ConfigMap that every pod serves. }

apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: subnamespaceanchors.hnc.x-k8s.io
spec:
  group: hnc.x-k8s.io
  scope: Namespaced
  names:
    kind: SubnamespaceAnchor
    listKind: SubnamespaceAnchorList
    singular: subnamespaceanchor
    plural: subnamespaceanchors
    shortNames:
      - subns
  versions:
    - name: v1alpha2
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          description: Makes a child namespace of this name, and deletes it when it is deleted.
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              properties:
                labels:
                  type: array
                  description: Labels for the namespace and all below it.
                  items:
                    type: object
                    required:
                      - key
                      - value
                    properties:
                      key:
                        type: string
                      value:
                        type: string
                annotations:
                  type: array
                  description: Annotations for the namespace and all below it.
                  items:
                    type: object
                    required:
                      - key
                      - value
                    properties:
                      key:
                        type: string
                      value:
                        type: string
            status:
              type: object
              properties:
                status:
                  type: string
                  description: Missing, Ok, Conflict or Forbidden.

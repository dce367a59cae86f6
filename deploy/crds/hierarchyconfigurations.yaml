apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: hierarchyconfigurations.hnc.x-k8s.io
spec:
  group: hnc.x-k8s.io
  scope: Namespaced
  names:
    kind: HierarchyConfiguration
    listKind: HierarchyConfigurationList
    singular: hierarchyconfiguration
    plural: hierarchyconfigurations
  versions:
    - name: v1alpha2
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          description: A namespace's place in its tree.
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
              properties:
                name:
                  type: string
                  enum:
                    - hierarchy
            spec:
              type: object
              properties:
                parent:
                  type: string
                  description: The parent namespace. Without one, this is a root.
                allowCascadingDeletion:
                  type: boolean
                  description: Lets a deletion here or below take subnamespaces with it.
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
                children:
                  type: array
                  description: The direct children, sorted.
                  items:
                    type: string
                conditions:
                  type: array
                  description: What is wrong, if anything is.
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    properties:
                      type:
                        type: string
                        description: ActivitiesHalted or BadConfiguration.
                      status:
                        type: string
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                      reason:
                        type: string
                      message:
                        type: string
                      lastTransitionTime:
                        type: string
                        format: date-time
                      observedGeneration:
                        type: integer
                        format: int64

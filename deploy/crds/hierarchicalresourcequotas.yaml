apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: hierarchicalresourcequotas.hnc.x-k8s.io
spec:
  group: hnc.x-k8s.io
  scope: Namespaced
  names:
    kind: HierarchicalResourceQuota
    listKind: HierarchicalResourceQuotaList
    singular: hierarchicalresourcequota
    plural: hierarchicalresourcequotas
    shortNames:
      - hrq
  versions:
    - name: v1alpha2
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Request
          type: string
          jsonPath: .status.requestsSummary
        - name: Limit
          type: string
          jsonPath: .status.limitsSummary
      schema:
        openAPIV3Schema:
          type: object
          description: Limits what a namespace and all below it may use together.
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
                hard:
                  type: object
                  description: The limit for each resource.
                  additionalProperties:
                    x-kubernetes-preserve-unknown-fields: true
                scopes:
                  type: array
                  description: Counts only the pods that are in all of these scopes.
                  items:
                    type: string
                scopeSelector:
                  type: object
                  properties:
                    matchExpressions:
                      type: array
                      description: Counts only the pods that match all of these.
                      items:
                        type: object
                        required:
                          - scopeName
                          - operator
                        properties:
                          scopeName:
                            type: string
                            description: A scope, such as PriorityClass.
                          operator:
                            type: string
                            description: In, NotIn, Exists or DoesNotExist.
                          values:
                            type: array
                            description: For In and NotIn.
                            items:
                              type: string
            status:
              type: object
              properties:
                hard:
                  type: object
                  description: The limits that are in force.
                  additionalProperties:
                    x-kubernetes-preserve-unknown-fields: true
                used:
                  type: object
                  description: What the namespace and all below it use.
                  additionalProperties:
                    x-kubernetes-preserve-unknown-fields: true
                requestsSummary:
                  type: string
                  description: Usage and limit of each resource not named limits.*.
                limitsSummary:
                  type: string
                  description: Usage and limit of each resource named limits.*.

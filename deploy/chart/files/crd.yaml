# Generated from `loadline crd` by `scripts/generate-deploy`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: autoscalers.loadline.dev
spec:
  group: loadline.dev
  names:
    kind: Autoscaler
    listKind: AutoscalerList
    plural: autoscalers
    singular: autoscaler
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: ".spec.scaleTargetRef.kind"
      name: Kind
      type: string
    - jsonPath: ".spec.scaleTargetRef.name"
      name: Target
      type: string
    - jsonPath: ".spec.minReplicas"
      name: MinPods
      type: integer
    - jsonPath: ".spec.maxReplicas"
      name: MaxPods
      type: integer
    - jsonPath: ".status.currentReplicas"
      name: Replicas
      type: integer
    - jsonPath: ".metadata.creationTimestamp"
      name: Age
      type: date
    - jsonPath: ".status.conditions[?(@.type==\"Summary\")].message"
      name: Why
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: "A HorizontalPodAutoscaler that `loadline control` runs. Its spec and status are those of autoscaling/v2, and its options are annotations that start with loadline.dev/."
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            anyOf:
            - properties:
                minReplicas:
                  minimum: 1
            - properties:
                metrics:
                  not:
                    items:
                      properties:
                        type:
                          enum:
                          - Resource
                          - ContainerResource
                          - Pods
              required:
              - metrics
            properties:
              behavior:
                description: "Stabilization windows, rate limits and tolerances, for each direction."
                properties:
                  scaleDown:
                    properties:
                      policies:
                        items:
                          properties:
                            periodSeconds:
                              format: int32
                              maximum: 1800
                              minimum: 1
                              type: integer
                            type:
                              enum:
                              - Pods
                              - Percent
                              type: string
                            value:
                              format: int32
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                          required:
                          - type
                          - value
                          - periodSeconds
                          type: object
                        minItems: 1
                        type: array
                      selectPolicy:
                        enum:
                        - Max
                        - Min
                        - Disabled
                        type: string
                      stabilizationWindowSeconds:
                        format: int32
                        maximum: 3600
                        minimum: 0
                        type: integer
                      tolerance:
                        minimum: 0
                        pattern: "^\\+?([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$"
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                  scaleUp:
                    properties:
                      policies:
                        items:
                          properties:
                            periodSeconds:
                              format: int32
                              maximum: 1800
                              minimum: 1
                              type: integer
                            type:
                              enum:
                              - Pods
                              - Percent
                              type: string
                            value:
                              format: int32
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                          required:
                          - type
                          - value
                          - periodSeconds
                          type: object
                        minItems: 1
                        type: array
                      selectPolicy:
                        enum:
                        - Max
                        - Min
                        - Disabled
                        type: string
                      stabilizationWindowSeconds:
                        format: int32
                        maximum: 3600
                        minimum: 0
                        type: integer
                      tolerance:
                        minimum: 0
                        pattern: "^\\+?([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$"
                        x-kubernetes-preserve-unknown-fields: true
                    type: object
                type: object
              maxReplicas:
                description: "The most replicas; no less than minReplicas."
                format: int32
                maximum: 2147483647
                minimum: 1
                type: integer
              metrics:
                description: "The one that asks for most replicas decides. With none, CPU is held at 80%."
                items:
                  anyOf:
                  - properties:
                      type:
                        enum:
                        - Resource
                    required:
                    - resource
                  - properties:
                      type:
                        enum:
                        - ContainerResource
                    required:
                    - containerResource
                  - properties:
                      type:
                        enum:
                        - Pods
                    required:
                    - pods
                  - properties:
                      type:
                        enum:
                        - Object
                    required:
                    - object
                  - properties:
                      type:
                        enum:
                        - External
                    required:
                    - external
                  maxProperties: 2
                  properties:
                    containerResource:
                      properties:
                        container:
                          pattern: "^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$"
                          type: string
                        name:
                          pattern: "^(cpu|memory|ephemeral-storage|hugepages-[^/ ]+|[a-z0-9.-]+/[A-Za-z0-9._-]+)$"
                          type: string
                        target:
                          oneOf:
                          - required:
                            - averageUtilization
                          - required:
                            - averageValue
                          properties:
                            averageUtilization:
                              format: int32
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            averageValue:
                              exclusiveMinimum: true
                              minimum: 0
                              pattern: "^\\+?(0*[1-9][0-9]*(\\.[0-9]*)?|0*\\.0*[1-9][0-9]*)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$"
                              x-kubernetes-preserve-unknown-fields: true
                            type:
                              enum:
                              - Utilization
                              - AverageValue
                              - Value
                              type: string
                            value:
                              exclusiveMinimum: true
                              minimum: 0
                              pattern: "^\\+?(0*[1-9][0-9]*(\\.[0-9]*)?|0*\\.0*[1-9][0-9]*)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$"
                              x-kubernetes-preserve-unknown-fields: true
                          required:
                          - type
                          type: object
                      required:
                      - container
                      - name
                      - target
                      type: object
                    external:
                      properties:
                        metric:
                          properties:
                            name:
                              pattern: "^([^/%.][^/%]*|\\.[^/%.][^/%]*|\\.\\.[^/%]+)$"
                              type: string
                            selector:
                              properties:
                                matchExpressions:
                                  items:
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        enum:
                                        - In
                                        - NotIn
                                        - Exists
                                        - DoesNotExist
                                        type: string
                                      values:
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  type: object
                              type: object
                          required:
                          - name
                          type: object
                        target:
                          oneOf:
                          - required:
                            - value
                          - required:
                            - averageValue
                          properties:
                            averageUtilization:
                              format: int32
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            averageValue:
                              exclusiveMinimum: true
                              minimum: 0
                              pattern: "^\\+?(0*[1-9][0-9]*(\\.[0-9]*)?|0*\\.0*[1-9][0-9]*)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$"
                              x-kubernetes-preserve-unknown-fields: true
                            type:
                              enum:
                              - Utilization
                              - AverageValue
                              - Value
                              type: string
                            value:
                              exclusiveMinimum: true
                              minimum: 0
                              pattern: "^\\+?(0*[1-9][0-9]*(\\.[0-9]*)?|0*\\.0*[1-9][0-9]*)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$"
                              x-kubernetes-preserve-unknown-fields: true
                          required:
                          - type
                          type: object
                      required:
                      - metric
                      - target
                      type: object
                    object:
                      properties:
                        describedObject:
                          properties:
                            apiVersion:
                              pattern: "^[^/]*(/[^/]*)?$"
                              type: string
                            kind:
                              pattern: "^([^/%.][^/%]*|\\.[^/%.][^/%]*|\\.\\.[^/%]+)$"
                              type: string
                            name:
                              pattern: "^([^/%.][^/%]*|\\.[^/%.][^/%]*|\\.\\.[^/%]+)$"
                              type: string
                          required:
                          - kind
                          - name
                          type: object
                        metric:
                          properties:
                            name:
                              pattern: "^([^/%.][^/%]*|\\.[^/%.][^/%]*|\\.\\.[^/%]+)$"
                              type: string
                            selector:
                              properties:
                                matchExpressions:
                                  items:
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        enum:
                                        - In
                                        - NotIn
                                        - Exists
                                        - DoesNotExist
                                        type: string
                                      values:
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  type: object
                              type: object
                          required:
                          - name
                          type: object
                        target:
                          anyOf:
                          - required:
                            - value
                          - required:
                            - averageValue
                          properties:
                            averageUtilization:
                              format: int32
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            averageValue:
                              exclusiveMinimum: true
                              minimum: 0
                              pattern: "^\\+?(0*[1-9][0-9]*(\\.[0-9]*)?|0*\\.0*[1-9][0-9]*)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$"
                              x-kubernetes-preserve-unknown-fields: true
                            type:
                              enum:
                              - Utilization
                              - AverageValue
                              - Value
                              type: string
                            value:
                              exclusiveMinimum: true
                              minimum: 0
                              pattern: "^\\+?(0*[1-9][0-9]*(\\.[0-9]*)?|0*\\.0*[1-9][0-9]*)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$"
                              x-kubernetes-preserve-unknown-fields: true
                          required:
                          - type
                          type: object
                      required:
                      - describedObject
                      - metric
                      - target
                      type: object
                    pods:
                      properties:
                        metric:
                          properties:
                            name:
                              pattern: "^([^/%.][^/%]*|\\.[^/%.][^/%]*|\\.\\.[^/%]+)$"
                              type: string
                            selector:
                              properties:
                                matchExpressions:
                                  items:
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        enum:
                                        - In
                                        - NotIn
                                        - Exists
                                        - DoesNotExist
                                        type: string
                                      values:
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  type: object
                              type: object
                          required:
                          - name
                          type: object
                        target:
                          anyOf:
                          - required:
                            - averageValue
                          properties:
                            averageUtilization:
                              format: int32
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            averageValue:
                              exclusiveMinimum: true
                              minimum: 0
                              pattern: "^\\+?(0*[1-9][0-9]*(\\.[0-9]*)?|0*\\.0*[1-9][0-9]*)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$"
                              x-kubernetes-preserve-unknown-fields: true
                            type:
                              enum:
                              - Utilization
                              - AverageValue
                              - Value
                              type: string
                            value:
                              exclusiveMinimum: true
                              minimum: 0
                              pattern: "^\\+?(0*[1-9][0-9]*(\\.[0-9]*)?|0*\\.0*[1-9][0-9]*)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$"
                              x-kubernetes-preserve-unknown-fields: true
                          required:
                          - type
                          type: object
                      required:
                      - metric
                      - target
                      type: object
                    resource:
                      properties:
                        name:
                          pattern: "."
                          type: string
                        target:
                          oneOf:
                          - required:
                            - averageUtilization
                          - required:
                            - averageValue
                          properties:
                            averageUtilization:
                              format: int32
                              maximum: 2147483647
                              minimum: 1
                              type: integer
                            averageValue:
                              exclusiveMinimum: true
                              minimum: 0
                              pattern: "^\\+?(0*[1-9][0-9]*(\\.[0-9]*)?|0*\\.0*[1-9][0-9]*)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$"
                              x-kubernetes-preserve-unknown-fields: true
                            type:
                              enum:
                              - Utilization
                              - AverageValue
                              - Value
                              type: string
                            value:
                              exclusiveMinimum: true
                              minimum: 0
                              pattern: "^\\+?(0*[1-9][0-9]*(\\.[0-9]*)?|0*\\.0*[1-9][0-9]*)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$"
                              x-kubernetes-preserve-unknown-fields: true
                          required:
                          - type
                          type: object
                      required:
                      - name
                      - target
                      type: object
                    type:
                      enum:
                      - Resource
                      - ContainerResource
                      - Pods
                      - Object
                      - External
                      type: string
                  required:
                  - type
                  type: object
                type: array
              minReplicas:
                default: 1
                description: The fewest replicas. 0 needs an Object or External metric.
                format: int32
                maximum: 2147483647
                minimum: 0
                type: integer
              scaleTargetRef:
                description: The workload to scale.
                properties:
                  apiVersion:
                    pattern: "^[^/]*(/[^/]*)?$"
                    type: string
                  kind:
                    pattern: "^([^/%.][^/%]*|\\.[^/%.][^/%]*|\\.\\.[^/%]+)$"
                    type: string
                  name:
                    pattern: "^([^/%.][^/%]*|\\.[^/%.][^/%]*|\\.\\.[^/%]+)$"
                    type: string
                required:
                - kind
                - name
                type: object
            required:
            - scaleTargetRef
            - maxReplicas
            type: object
          status:
            properties:
              conditions:
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      type: string
                    observedGeneration:
                      format: int64
                      type: integer
                    reason:
                      type: string
                    status:
                      type: string
                    type:
                      type: string
                  required:
                  - type
                  - status
                  type: object
                type: array
              currentMetrics:
                items:
                  properties:
                    containerResource:
                      properties:
                        container:
                          type: string
                        current:
                          properties:
                            averageUtilization:
                              format: int32
                              type: integer
                            averageValue:
                              pattern: "^[+-]?([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$"
                              x-kubernetes-preserve-unknown-fields: true
                            value:
                              pattern: "^[+-]?([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$"
                              x-kubernetes-preserve-unknown-fields: true
                          type: object
                        name:
                          type: string
                      type: object
                    external:
                      properties:
                        current:
                          properties:
                            averageUtilization:
                              format: int32
                              type: integer
                            averageValue:
                              pattern: "^[+-]?([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$"
                              x-kubernetes-preserve-unknown-fields: true
                            value:
                              pattern: "^[+-]?([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$"
                              x-kubernetes-preserve-unknown-fields: true
                          type: object
                        metric:
                          properties:
                            name:
                              type: string
                            selector:
                              properties:
                                matchExpressions:
                                  items:
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        enum:
                                        - In
                                        - NotIn
                                        - Exists
                                        - DoesNotExist
                                        type: string
                                      values:
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  type: object
                              type: object
                          type: object
                      type: object
                    object:
                      properties:
                        current:
                          properties:
                            averageUtilization:
                              format: int32
                              type: integer
                            averageValue:
                              pattern: "^[+-]?([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$"
                              x-kubernetes-preserve-unknown-fields: true
                            value:
                              pattern: "^[+-]?([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$"
                              x-kubernetes-preserve-unknown-fields: true
                          type: object
                        describedObject:
                          properties:
                            apiVersion:
                              type: string
                            kind:
                              type: string
                            name:
                              type: string
                          type: object
                        metric:
                          properties:
                            name:
                              type: string
                            selector:
                              properties:
                                matchExpressions:
                                  items:
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        enum:
                                        - In
                                        - NotIn
                                        - Exists
                                        - DoesNotExist
                                        type: string
                                      values:
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  type: object
                              type: object
                          type: object
                      type: object
                    pods:
                      properties:
                        current:
                          properties:
                            averageUtilization:
                              format: int32
                              type: integer
                            averageValue:
                              pattern: "^[+-]?([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$"
                              x-kubernetes-preserve-unknown-fields: true
                            value:
                              pattern: "^[+-]?([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$"
                              x-kubernetes-preserve-unknown-fields: true
                          type: object
                        metric:
                          properties:
                            name:
                              type: string
                            selector:
                              properties:
                                matchExpressions:
                                  items:
                                    properties:
                                      key:
                                        type: string
                                      operator:
                                        enum:
                                        - In
                                        - NotIn
                                        - Exists
                                        - DoesNotExist
                                        type: string
                                      values:
                                        items:
                                          type: string
                                        type: array
                                    required:
                                    - key
                                    - operator
                                    type: object
                                  type: array
                                matchLabels:
                                  additionalProperties:
                                    type: string
                                  type: object
                              type: object
                          type: object
                      type: object
                    resource:
                      properties:
                        current:
                          properties:
                            averageUtilization:
                              format: int32
                              type: integer
                            averageValue:
                              pattern: "^[+-]?([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$"
                              x-kubernetes-preserve-unknown-fields: true
                            value:
                              pattern: "^[+-]?([0-9]+(\\.[0-9]*)?|\\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$"
                              x-kubernetes-preserve-unknown-fields: true
                          type: object
                        name:
                          type: string
                      type: object
                    type:
                      type: string
                  type: object
                type: array
              currentReplicas:
                format: int32
                type: integer
              desiredReplicas:
                format: int32
                type: integer
              lastScaleTime:
                format: date-time
                type: string
              observedGeneration:
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
